#include "common/types/nested/array.h"

#include <limits>

#include "common/error.h"
#include "common/types/bytes.h"
#include "common/types/nested/value_bytes.h"
#include "common/types/numeric/numeric.h"

namespace asofdb {
namespace {

constexpr size_t array_header_bytes = 8;

uint32_t slot_width(Type element) {
  return element.layout() == Layout::String ? 0 : static_cast<uint32_t>(element.width());
}

}  // namespace

bool has_array_form(Type type) {
  return type.is_array || type.id == TypeId::Int2Vector || type.id == TypeId::OidVector;
}

Type array_element_type(Type type) {
  return type.element();
}

ArrayReader::ArrayReader(std::string_view bytes, Type element)
    : element_(element), width_(slot_width(element)) {
  if (bytes.empty()) return;
  size_ = unaligned::load<uint32_t>(bytes);
  lower_bound_ = unaligned::load<int32_t>(bytes, sizeof(size_));
  nulls_ = bytes.data() + array_header_bytes;
  slots_ = nulls_ + (size_ + 7) / 8;
}

std::string_view ArrayReader::string_at(uint32_t index) const {
  if (width_ != 0) return {slots_ + size_t{index} * width_, width_};
  const uint32_t begin = index == 0 ? 0 : at<uint32_t>(index - 1);
  return {slots_ + size_t{size_} * sizeof(uint32_t) + begin, at<uint32_t>(index) - begin};
}

Value ArrayReader::value_at(uint32_t index) const {
  return is_null(index) ? Value::null(element_) : value_from_bytes(element_, string_at(index));
}

void ArrayReader::copy_to(VectorBuilder& out, uint32_t row, uint32_t index) const {
  if (is_null(index)) return out.set_null(row);
  const std::string_view bytes = string_at(index);
  if (width_ != 0) {
    std::memcpy(out.values<char>() + size_t{row} * width_, bytes.data(), width_);
  } else if (out.type().is_fixed_numeric()) {
    set_numeric(out, row, decode_numeric(bytes));
  } else {
    out.set_string(row, bytes);
  }
}

Vector ArrayReader::elements(uint32_t begin, uint32_t count) const {
  VectorBuilder out(element_, count);
  for (uint32_t row = 0; row < count; ++row) copy_to(out, row, begin + row);
  return out.finish();
}

ArrayWriter::ArrayWriter(Type element) : width_(slot_width(element.array_of().element())) {}

void ArrayWriter::add(const Vector& values, uint32_t row) {
  if (values.is_null(row)) return add_null();
  if (values.type().is_fixed_numeric()) return add_string(encode_numeric(numeric_at(values, row)));
  add_string(width_ == 0 ? values.string_at(row)
                         : std::string_view(
                               values.values<char>() + size_t{values.slot(row)} * width_, width_));
}

void ArrayWriter::add(const Value& value) {
  if (value.is_null()) return add_null();
  add_string(value.type().is_fixed_numeric() ? encode_numeric(numeric_of(value))
                                             : bytes_of_value(value));
}

void ArrayWriter::add(const ArrayReader& source, uint32_t index) {
  source.is_null(index) ? add_null() : add_string(source.string_at(index));
}

void ArrayWriter::add_rows(const Vector& values, uint32_t begin, uint32_t count) {
  if (width_ == 0 || !values.is_flat() || values.may_have_nulls()) {
    for (uint32_t i = 0; i < count; ++i) add(values, begin + i);
    return;
  }
  check_room(size_t{count} * width_);
  data_.append(values.values<char>() + size_t{begin} * width_, size_t{count} * width_);
  size_ += count;
  nulls_.resize((size_ + 7) / 8);
}

void ArrayWriter::add_null() {
  constexpr char zeros[sizeof(Int128)] = {};
  const uint32_t index = size_;
  add_string({zeros, width_});
  nulls_.back() = static_cast<char>(nulls_.back() | 1 << index % 8);
}

void ArrayWriter::check_room(size_t more_bytes) const {
  if (data_.size() + more_bytes + ends_.size() * sizeof(uint32_t) <= max_value_bytes) return;
  throw SqlError(SqlState::ProgramLimitExceeded, "array size exceeds the maximum allowed ({})",
                 max_value_bytes);
}

void ArrayWriter::add_string(std::string_view bytes) {
  ASOFDB_CHECK(width_ == 0 || bytes.size() == width_);
  check_room(bytes.size());
  if (size_++ % 8 == 0) nulls_ += '\0';
  data_ += bytes;
  if (width_ == 0) ends_.push_back(static_cast<uint32_t>(data_.size()));
}

std::string_view ArrayWriter::finish(int32_t lower_bound) {
  if (int64_t{lower_bound} + size_ > std::numeric_limits<int32_t>::max()) {
    throw SqlError(SqlState::ProgramLimitExceeded, "array lower bound is too large: {}",
                   lower_bound);
  }
  result_.clear();
  result_.reserve(array_header_bytes + nulls_.size() + ends_.size() * sizeof(uint32_t) +
                  data_.size());
  unaligned::append(result_, size_);
  // All empty arrays are the same array.
  unaligned::append(result_, size_ == 0 ? 1 : lower_bound);
  result_ += nulls_;
  for (uint32_t end : ends_) unaligned::append(result_, end);
  result_ += data_;
  size_ = 0;
  nulls_.clear();
  ends_.clear();
  data_.clear();
  return result_;
}

Value array_value(Type type, std::span<const Value> elements) {
  ArrayWriter writer(type.element());
  for (const Value& element : elements) writer.add(element);
  return Value::of_bytes(type, std::string(writer.finish(type.is_array ? 1 : 0)));
}

}  // namespace asofdb

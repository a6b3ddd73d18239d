#include "common/vector/vector.h"

#include <algorithm>

#include "common/memory/buffer.h"
#include "common/memory/unwritten.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

constexpr uint64_t no_valid_slot = 0;

struct ConstantSlot {
  Int128 slot = 0;
  std::byte padding[buffer_padding] = {};
  Buffer bytes;
};

// A bitmap that had to be shifted, for values that stay where they are.
struct ShiftedValidity {
  Buffer words;
  std::shared_ptr<const void> values_owner;
};

// Slots `slots` of `source`, as a flat vector.
Vector gather_slots(const Vector& source, Rows slots) {
  const auto count = static_cast<uint32_t>(slots.size());
  VectorBuilder builder(source.type(), count);
  dispatch_width(source.layout(), [&]<typename T>(T) {
    const T* __restrict from = source.values<T>();
    T* __restrict to = builder.values<T>();
    for (uint32_t i = 0; i < count; ++i) to[i] = from[slots[i]];
  });
  if (const uint64_t* validity = source.validity()) {
    uint64_t* words = builder.validity();
    for (uint32_t begin = 0; begin < count; begin += 64) {
      uint64_t word = 0;
      for (uint32_t i = std::min(count, begin + 64); i-- > begin;) {
        word = word << 1 | static_cast<uint64_t>(bits::get(validity, slots[i]));
      }
      words[begin / 64] = word;
    }
  }
  if (source.layout() == Layout::String) builder.retain(source.owner());
  return builder.finish();
}

}  // namespace

Vector Vector::flat(Type type, uint32_t size, const void* values, const uint64_t* validity,
                    std::shared_ptr<const void> owner) {
  Vector vector;
  vector.type_ = type;
  vector.layout_ = type.layout();
  check_written(values, size * layout_width(vector.layout_));
  vector.size_ = size;
  vector.values_ = values;
  vector.validity_ = validity;
  vector.owner_ = std::move(owner);
  return vector;
}

Vector Vector::constant(const Value& value, uint32_t size) {
  auto storage = std::make_shared<ConstantSlot>();
  if (value.type().layout() == Layout::String) {
    std::string_view text = value.bytes();
    if (text.size() > StringRef::max_inline) {
      storage->bytes = Buffer(text.size());
      std::ranges::copy(text, storage->bytes.as<char>());
      text = {storage->bytes.as<char>(), text.size()};
    }
    *reinterpret_cast<StringRef*>(&storage->slot) = StringRef(text);
  } else {
    storage->slot = value.as<Int128>();
  }
  const void* slot = &storage->slot;
  Vector vector =
      flat(value.type(), 1, slot, value.is_null() ? &no_valid_slot : nullptr, std::move(storage));
  vector.shape_ = Shape::Constant;
  vector.size_ = size;
  return vector;
}

Vector Vector::dictionary(std::shared_ptr<const Vector> entries, uint32_t size,
                          const uint32_t* codes, std::shared_ptr<const void> codes_owner) {
  ASOFDB_CHECK(entries->is_flat());
  Vector vector =
      flat(entries->type_, 0, entries->values_, entries->validity_, std::move(codes_owner));
  check_written(codes, size * sizeof(uint32_t));
  vector.shape_ = Shape::Dictionary;
  vector.size_ = size;
  vector.codes_ = codes;
  vector.entries_ = std::move(entries);
  return vector;
}

Vector Vector::with_entries(std::shared_ptr<const Vector> entries) const {
  ASOFDB_CHECK(is_dictionary() && entries->size() >= entries_->size());
  if (!entries->is_flat()) entries = std::make_shared<const Vector>(entries->flattened());
  return dictionary(std::move(entries), size_, codes_, owner_);
}

Value Vector::value_at(uint32_t row) const {
  if (is_null(row)) return Value::null(type_);
  if (layout_ == Layout::String) return Value::of_bytes(type_, std::string(string_at(row)));
  return dispatch_width(layout_, [&]<typename T>(T) { return Value::of(type_, at<T>(row)); });
}

Vector Vector::flattened() const {
  if (is_flat()) return *this;
  if (is_dictionary()) return gather_slots(*this, {codes_, size_});
  VectorBuilder builder(type_, size_);
  builder.copy(*this, 0);
  return builder.finish();
}

Vector Vector::slice(uint32_t begin, uint32_t count) const {
  ASOFDB_CHECK(begin <= size_ && count <= size_ - begin);
  Vector part = *this;
  part.size_ = count;
  if (is_dictionary()) part.codes_ += begin;
  if (!is_flat()) return part;
  part.values_ = values<std::byte>() + begin * layout_width(layout_);
  if (validity_ == nullptr) return part;
  part.validity_ += begin / 64;
  if (begin % 64 == 0) return part;
  auto shifted = std::make_shared<ShiftedValidity>();
  shifted->words = Buffer(bits::word_count(count) * sizeof(uint64_t));
  shifted->values_owner = owner_;
  bits::extract(validity_, begin, count, shifted->words.as<uint64_t>());
  part.validity_ = shifted->words.as<uint64_t>();
  part.owner_ = std::move(shifted);
  return part;
}

Vector Vector::take(Rows rows) const {
  const auto count = static_cast<uint32_t>(rows.size());
  if (is_flat()) return gather_slots(*this, rows);
  if (is_constant()) return repeated(0, count);
  auto buffer = std::make_shared<Buffer>(count * sizeof(uint32_t));
  auto* codes = buffer->as<uint32_t>();
  for (uint32_t i = 0; i < count; ++i) codes[i] = codes_[rows[i]];
  return dictionary(entries_, count, codes, std::move(buffer));
}

Vector Vector::repeated(uint32_t row, uint32_t count) const {
  Vector vector = flat(type_, 1, values<std::byte>() + slot(row) * layout_width(layout_),
                       is_null(row) ? &no_valid_slot : nullptr, owner());
  vector.shape_ = Shape::Constant;
  vector.size_ = count;
  return vector;
}

Vector Vector::retyped(Type type) const {
  if (type == type_) return *this;
  ASOFDB_CHECK(type.layout() == layout_);
  if (is_dictionary()) return with_entries(std::make_shared<const Vector>(entries_->retyped(type)));
  Vector vector = *this;
  vector.type_ = type;
  return vector;
}

Vector Vector::compacted() const {
  VectorBuilder builder(type_, size_);
  builder.copy(*this, 0);
  builder.own_strings(0, size_);
  return builder.finish();
}

size_t Vector::byte_size() const {
  size_t bytes = size_ * layout_width(layout_) + (validity_ != nullptr ? size_ / 8 : 0);
  if (layout_ != Layout::String) return bytes;
  for (uint32_t row = 0; row < size_; ++row) {
    const auto& text = at<StringRef>(row);
    if (!text.is_inline()) bytes += text.size();
  }
  return bytes;
}

Batch Batch::slice(uint32_t begin, uint32_t count) const {
  Batch part{{}, count};
  part.columns.reserve(columns.size());
  for (const Vector& column : columns) part.columns.push_back(column.slice(begin, count));
  return part;
}

Batch Batch::take(Rows rows) const {
  Batch taken{{}, static_cast<uint32_t>(rows.size())};
  taken.columns.reserve(columns.size());
  for (const Vector& column : columns) taken.columns.push_back(column.take(rows));
  return taken;
}

size_t Batch::byte_size() const {
  size_t bytes = 0;
  for (const Vector& column : columns) bytes += column.byte_size();
  return bytes;
}

}  // namespace asofdb

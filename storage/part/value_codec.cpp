#include "storage/part/value_codec.h"

#include "common/types/nested/well_formed.h"
#include "common/vector/vector_builder.h"
#include "storage/file/file_format.h"

namespace asofdb {
namespace {

SqlError malformed_value() {
  return {SqlState::DataCorrupted, "a stored value is malformed"};
}

std::string_view take_bytes(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) throw malformed_value();
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

}  // namespace

void require_sense(bool condition) {
  if (!condition) throw SqlError(SqlState::DataCorrupted, "a stored record is malformed");
}

std::string encode_value(const Value& value) {
  if (value.type().layout() == Layout::String) return value.bytes();
  std::string bytes;
  append_number(bytes, value.as<Int128>());
  bytes.resize(value.type().width());
  return bytes;
}

Value decode_value(std::string_view bytes, Type type) {
  const bool is_string = type.layout() == Layout::String;
  if (is_string ? !is_well_formed(bytes, type) : bytes.size() != type.width()) {
    throw malformed_value();
  }
  if (is_string) return Value::of_bytes(type, std::string(bytes));
  Int128 raw = 0;
  std::memcpy(&raw, bytes.data(), bytes.size());
  return Value::of(type, raw);
}

std::string encode_vector(const Vector& values) {
  std::string bytes(1, values.may_have_nulls() ? 1 : 0);
  if (values.may_have_nulls()) {
    bytes.resize(1 + (values.size() + 7) / 8);
    for (uint32_t row = 0; row < values.size(); ++row) {
      if (!values.is_null(row)) bytes[1 + row / 8] |= 1 << row % 8;
    }
  }
  const size_t width = layout_width(values.layout());
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    if (values.layout() == Layout::String) {
      append_number(bytes, values.at<StringRef>(row).size());
      bytes += values.string_at(row);
    } else {
      bytes.append(values.values<char>() + values.slot(row) * width, width);
    }
  }
  return bytes;
}

Vector decode_vector(std::string_view bytes, Type type, uint32_t row_count) {
  const bool has_nulls = take_bytes(bytes, 1)[0] != 0;
  const std::string_view validity = take_bytes(bytes, has_nulls ? (row_count + 7) / 8 : 0);
  const bool is_string = type.layout() == Layout::String;
  const size_t width = type.width();
  VectorBuilder builder(type, row_count);
  for (uint32_t row = 0; row < row_count; ++row) {
    if (has_nulls && (validity[row / 8] >> row % 8 & 1) == 0) {
      builder.set_null(row);
    } else if (is_string) {
      const auto size = number_at<uint32_t>(take_bytes(bytes, sizeof(uint32_t)), 0);
      builder.set_string(row, take_bytes(bytes, size));
    } else {
      take_bytes(bytes, width).copy(builder.values<char>() + row * width, width);
    }
  }
  Vector values = builder.finish();
  if (!bytes.empty() || !is_well_formed(values)) throw malformed_value();
  return values;
}

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/vector/vector.h"

// Values and short columns as footers and records hold them. The decoders throw XX001.
namespace asofdb {

// The value is not NULL.
std::string encode_value(const Value& value);
Value decode_value(std::string_view bytes, Type type);

std::string encode_vector(const Vector& values);
Vector decode_vector(std::string_view bytes, Type type, uint32_t row_count);

// A checksum shows only that a record is as it was written. These checks keep a wrong one from
// corrupting memory.
void require_sense(bool condition);

}  // namespace asofdb

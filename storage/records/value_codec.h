#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/vector/vector.h"

// Types, values and short columns as log and manifest records hold them. The decoders throw XX001.
namespace asofdb {

namespace stored {
class Type;
}

void encode_type(Type type, stored::Type& target);
Type decode_type(const stored::Type& source);

// The value is not NULL.
std::string encode_value(const Value& value);
Value decode_value(std::string_view bytes, Type type);

std::string encode_vector(const Vector& values);
Vector decode_vector(std::string_view bytes, Type type, uint32_t row_count);

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/type.h"

// Booleans, integers and floats as text. The readers throw 22P02 or 22003.
namespace asofdb {

[[noreturn]] void throw_invalid_input(std::string_view text, Type type);

bool parse_bool(std::string_view text);
// For int16_t, int32_t and int64_t.
template <typename T>
T parse_integer(std::string_view text);
// A negative number wraps around.
Oid parse_oid(std::string_view text);
// For float and double.
template <typename T>
T parse_float(std::string_view text);

void append_integer(int64_t value, std::string& out);
// The shortest digits that read back as the same value, or fewer if `extra_digits` is not positive.
template <typename T>
void append_float(T value, int extra_digits, std::string& out);

}  // namespace asofdb

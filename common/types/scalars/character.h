#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/vector/vector_builder.h"

// The rules of the character types. All text here is valid UTF-8.
namespace asofdb {

constexpr size_t max_name_bytes = 63;

// What to do with text longer than a varchar(n) or char(n). Surplus blanks are always dropped.
enum class Overlong : uint8_t { Fail, Truncate };

// Sets a text, varchar, char or name as its type demands: padded, cut, or refused with 22001.
void set_characters(VectorBuilder& out, uint32_t row, std::string_view text, Overlong overlong);

// What counts of a char(n).
inline std::string_view without_trailing_blanks(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// "char" is one byte, written in octal if it is not ASCII.
int8_t parse_internal_char(std::string_view text);
void append_internal_char(int8_t value, std::string& out);

}  // namespace asofdb

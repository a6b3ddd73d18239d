#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Counting and cutting valid UTF-8, and building results.
namespace asofdb {

constexpr char32_t max_code_point = 0x10ffff;

inline bool is_ascii(char byte) {
  return (byte & 0x80) == 0;
}
bool is_ascii(std::string_view text);

inline bool continues_character(char byte) {
  return (byte & 0xc0) == 0x80;
}

size_t count_characters(std::string_view text);
// The size in bytes of the first `count` characters, or of all if there are fewer.
size_t bytes_of_characters(std::string_view text, int64_t count);

// Removes and returns the first character of text that is not empty.
inline std::string_view take_character(std::string_view& text) {
  size_t size = 1;
  while (size < text.size() && continues_character(text[size])) ++size;
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(size);
  return character;
}

// The same, decoded.
inline char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = std::clamp<size_t>(std::countl_one(lead), 1, text.size());
  char32_t code_point = size == 1 ? lead : lead & (0x7f >> size);
  for (size_t i = 1; i < size; ++i) code_point = code_point << 6 | (text[i] & 0x3f);
  text.remove_prefix(size);
  return code_point;
}
// Of at most max_code_point.
void append_code_point(std::string& out, char32_t code_point);

// Like string_view::find, in linear time.
size_t find_bytes(std::string_view text, std::string_view wanted, size_t from = 0);

// An empty buffer of this thread's, in which a row function builds the string that it returns a
// view of. The next call empties it again.
std::string& result_buffer();
// Throws 54000 past max_value_bytes.
void check_result_size(size_t bytes);
inline void append_checked(std::string& out, std::string_view text) {
  check_result_size(out.size() + text.size());
  out += text;
}

}  // namespace asofdb

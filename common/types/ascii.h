#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Character classes of the C locale, for reading values.
namespace asofdb::ascii {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}
constexpr char to_upper(char c) {
  return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c;
}
constexpr bool is_letter(char c) {
  return to_lower(c) >= 'a' && to_lower(c) <= 'z';
}
constexpr bool is_alphanumeric(char c) {
  return is_digit(c) || is_letter(c);
}
// -1 for any other character.
constexpr int hex_value(char c) {
  if (is_digit(c)) return c - '0';
  return to_lower(c) >= 'a' && to_lower(c) <= 'f' ? to_lower(c) - 'a' + 10 : -1;
}

inline std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_lower(c);
  return result;
}
inline std::string uppered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_upper(c);
  return result;
}
constexpr bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_lower(x) == to_lower(y); });
}
constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// These consume the front of `text`.
constexpr bool take(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}
template <typename Predicate>
constexpr std::string_view take_while(std::string_view& text, Predicate matches) {
  size_t size = 0;
  while (size < text.size() && matches(text[size])) ++size;
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}
constexpr std::string_view take_digits(std::string_view& text) {
  return take_while(text, is_digit);
}
// Takes a sign if there is one, and returns whether it was a minus.
constexpr bool take_sign(std::string_view& text) {
  return !take(text, '+') && take(text, '-');
}

// The number that some digits spell, or `limit` if it is greater.
constexpr long saturated_number(std::string_view digits, long limit = 1'000'000'000) {
  long value = 0;
  for (char c : digits) value = std::min(value * 10 + (c - '0'), limit);
  return value;
}

}  // namespace asofdb::ascii

#include "functions/formatting/picture_text.h"

#include <utility>

#include "common/types/ascii.h"

namespace asofdb {

std::string_view take_character(std::string_view& text) {
  bool is_first = true;
  return ascii::take_while(
      text, [&](char byte) { return std::exchange(is_first, false) || (byte & 0xc0) == 0x80; });
}

std::string take_literal(std::string_view& picture) {
  if (!ascii::take(picture, '"')) {
    if (picture.starts_with("\\\"")) picture.remove_prefix(1);
    return std::string(take_character(picture));
  }
  std::string text;
  while (!picture.empty() && !ascii::take(picture, '"')) {
    if (picture.size() > 1) ascii::take(picture, '\\');
    text += take_character(picture);
  }
  return text;
}

std::string_view ordinal_suffix(std::string_view digits, bool upper_case) {
  const int last = digits.empty() ? 0 : digits.back() - '0';
  const bool is_teen = digits.size() > 1 && digits[digits.size() - 2] == '1';
  const std::string_view suffixes = upper_case ? "THSTNDRD" : "thstndrd";
  return suffixes.substr(is_teen || last < 0 || last > 3 ? 0 : 2 * last, 2);
}

std::string roman_numeral(int number, bool upper_case) {
  constexpr std::pair<int, std::string_view> symbols[] = {
      {1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"}, {50, "L"},
      {40, "XL"},  {10, "X"},   {9, "IX"},  {5, "V"},    {4, "IV"},  {1, "I"}};
  std::string numeral;
  for (const auto& [value, symbol] : symbols) {
    for (; number >= value; number -= value) numeral += symbol;
  }
  return upper_case ? numeral : ascii::lowered(numeral);
}

}  // namespace asofdb

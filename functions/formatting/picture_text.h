#pragma once

#include <string>
#include <string_view>

// What the pictures of numbers and of times share.
namespace asofdb {

// Consumes one UTF-8 character, if there is any.
std::string_view take_character(std::string_view& text);

// Consumes text that stands for itself: a quoted string, an escaped quote or one character.
std::string take_literal(std::string_view& picture);

// "st", "nd", "rd" or "th", for a number written in digits.
std::string_view ordinal_suffix(std::string_view digits, bool upper_case);

// For 1 to 3999.
std::string roman_numeral(int number, bool upper_case);

}  // namespace asofdb

#pragma once

#include <string_view>

#include "common/error.h"

// Why a pattern is refused, in PostgreSQL's words.
namespace asofdb::regex {

namespace problem {
constexpr std::string_view back_reference = "invalid backreference number";
constexpr std::string_view braces = "braces {} not balanced";
constexpr std::string_view brackets = "brackets [] not balanced";
constexpr std::string_view character_class = "invalid character class";
constexpr std::string_view collating_element = "invalid collating element";
constexpr std::string_view count = "invalid repetition count(s)";
constexpr std::string_view escape = "invalid escape \\ sequence";
constexpr std::string_view flags = "invalid argument to regex function";
constexpr std::string_view option = "invalid embedded option";
constexpr std::string_view parentheses = "parentheses () not balanced";
constexpr std::string_view quantifier = "quantifier operand invalid";
constexpr std::string_view range = "invalid character range";
constexpr std::string_view too_complex = "regular expression is too complex";
}  // namespace problem

inline SqlError invalid_pattern(std::string_view reason) {
  return {SqlState::InvalidRegularExpression, "invalid regular expression: {}", reason};
}

}  // namespace asofdb::regex

#include "functions/regex/pattern_reader.h"

#include <algorithm>
#include <charconv>

#include "common/types/ascii.h"
#include "functions/regex/errors.h"
#include "functions/strings/characters.h"

namespace asofdb::regex {
namespace {

constexpr int max_escape_digits = 255;
constexpr char32_t max_escaped_character = 0x7ffffffe;

}  // namespace

PatternReader::PatternReader(std::string_view pattern, RegexFlags flags)
    : rest_(pattern), flags_(flags) {
  if (is(RegexFlags::Flavor::Literal)) {
    if (flags.ignores_white_space || flags.dot_excludes_newline || flags.anchors_at_newline) {
      throw invalid_pattern(problem::flags);
    }
    return;
  }
  read_director();
  if (is(RegexFlags::Flavor::Advanced)) read_embedded_options();
  if (is(RegexFlags::Flavor::Literal)) flags_.ignores_white_space = false;
}

void PatternReader::read_director() {
  if (take("***=")) {
    flags_.flavor = RegexFlags::Flavor::Literal;
  } else if (take("***:")) {
    flags_.flavor = RegexFlags::Flavor::Advanced;
  } else if (sees("***") && rest_.size() > 3) {
    throw invalid_pattern(problem::quantifier);
  }
}

void PatternReader::read_embedded_options() {
  if (!sees("(?") || rest_.size() < 3 || !ascii::is_letter(rest_[2])) return;
  rest_.remove_prefix(2);
  for (const char letter : take_until(")", problem::option)) {
    if (!flags_.set(letter)) throw invalid_pattern(problem::option);
  }
}

bool PatternReader::sees_digit() const {
  return !at_end() && ascii::is_digit(rest_[0]);
}

bool PatternReader::take(std::string_view text) {
  if (!sees(text)) return false;
  rest_.remove_prefix(text.size());
  return true;
}

char32_t PatternReader::take_character() {
  return take_code_point(rest_);
}

std::string_view PatternReader::take_until(std::string_view end, std::string_view reason) {
  const size_t size = rest_.find(end);
  if (size == std::string_view::npos) throw invalid_pattern(reason);
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size + end.size());
  return taken;
}

char32_t PatternReader::take_number(int base, int min_digits, int max_digits) {
  char32_t number = 0;
  int digits = 0;
  for (; digits < max_digits && !at_end(); ++digits, rest_.remove_prefix(1)) {
    uint32_t digit = 0;
    if (std::from_chars(&rest_[0], &rest_[0] + 1, digit, base).ec != std::errc()) break;
    number = number * base + digit;
  }
  if (digits < min_digits || number > max_escaped_character) throw invalid_pattern(problem::escape);
  return number;
}

// One digit is a back reference, and so are more if there is such a group. Others are octal.
Escape PatternReader::take_numeric_escape(size_t group_count) {
  const std::string_view start = rest_;
  if (!sees("0")) {
    const uint32_t number = take_number(10, 1, max_escape_digits);
    if (start.size() - rest_.size() == 1 || number <= group_count) return GroupNumber{number};
    rest_ = start;
  }
  return take_number(8, 1, start[0] > '3' ? 2 : 3);
}

Escape PatternReader::take_escape(size_t group_count) {
  using Class = CharacterSet::Class;
  if (at_end()) throw invalid_pattern(problem::escape);
  if (sees_digit()) return take_numeric_escape(group_count);
  if (!ascii::is_letter(rest_[0])) return take_character();
  switch (const char32_t letter = take_character()) {
    case 'a': return U'\a';
    case 'b': return U'\b';
    case 'B': return U'\\';
    case 'e': return U'\033';
    case 'f': return U'\f';
    case 'n': return U'\n';
    case 'r': return U'\r';
    case 't': return U'\t';
    case 'v': return U'\v';
    case 'c':
      if (at_end()) break;
      return static_cast<char32_t>(take_character() & 0x1f);
    case 'u': return take_number(16, 4, 4);
    case 'U': return take_number(16, 8, 8);
    case 'x': return take_number(16, 1, max_escape_digits);
    case 'd':
    case 'D': return Class{CharacterClass::Digit, letter == 'D'};
    case 's':
    case 'S': return Class{CharacterClass::Space, letter == 'S'};
    case 'w':
    case 'W': return Class{CharacterClass::Word, letter == 'W'};
    case 'A': return Assertion::TextStart;
    case 'Z': return Assertion::TextEnd;
    case 'm': return Assertion::WordStart;
    case 'M': return Assertion::WordEnd;
    case 'y': return Assertion::WordBoundary;
    case 'Y': return Assertion::NotWordBoundary;
    default: break;
  }
  throw invalid_pattern(problem::escape);
}

void PatternReader::skip_space() {
  while (flags_.ignores_white_space && !at_end()) {
    std::string_view after = rest_;
    const char32_t character = take_code_point(after);
    if (character == '#') {
      after.remove_prefix(std::min(after.find('\n'), after.size()));
    } else if (!is_in_class(character, CharacterClass::Space, flags_.ctype)) {
      return;
    }
    rest_ = after;
  }
}

void PatternReader::skip_space_and_comments() {
  for (skip_space(); is(RegexFlags::Flavor::Advanced) && take("(?#"); skip_space()) {
    rest_.remove_prefix(std::min(rest_.find(')'), rest_.size()));
    take(")");
  }
}

}  // namespace asofdb::regex

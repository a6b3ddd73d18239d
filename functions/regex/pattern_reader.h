#pragma once

#include <string_view>
#include <variant>

#include "functions/regex/regex_flags.h"
#include "functions/regex/syntax_tree.h"

namespace asofdb::regex {

struct GroupNumber {
  uint32_t value;
};

// What a backslash and the characters after it stand for.
using Escape = std::variant<char32_t, CharacterSet::Class, Assertion, GroupNumber>;

// A cursor in a pattern, which reads its smallest pieces. Errors are 2201B.
class PatternReader {
 public:
  // Reads the options at the pattern's start, which amend `flags`.
  PatternReader(std::string_view pattern, RegexFlags flags);

  const RegexFlags& flags() const { return flags_; }
  bool is(RegexFlags::Flavor flavor) const { return flags_.flavor == flavor; }

  bool at_end() const { return rest_.empty(); }
  bool sees(std::string_view text) const { return rest_.starts_with(text); }
  bool sees_digit() const;
  // Takes the text if it comes next.
  bool take(std::string_view text);
  // Not at the end.
  char32_t take_character();
  // Returns what precedes the next `end`, and moves past both. Throws `reason` if there is none.
  std::string_view take_until(std::string_view end, std::string_view reason);
  // After a backslash in an advanced pattern, in which `group_count` groups have been opened.
  Escape take_escape(size_t group_count);

  // Skips white space and # comments, in expanded syntax only.
  void skip_space();
  // The same, and (?#comments).
  void skip_space_and_comments();

 private:
  void read_director();
  void read_embedded_options();
  char32_t take_number(int base, int min_digits, int max_digits);
  Escape take_numeric_escape(size_t group_count);

  std::string_view rest_;
  RegexFlags flags_;
};

}  // namespace asofdb::regex

#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "functions/strings/character_classes.h"

namespace asofdb::regex {

// What one position of a pattern matches: a literal, a dot, a class or a bracket expression.
// Classes and cases are not expanded into ranges, since a text has few distinct characters to test.
struct CharacterSet {
  struct Range {
    char32_t first;
    char32_t last;
    // Also holds the lower and the upper case of each of its characters.
    bool has_all_cases = false;

    bool contains(char32_t character) const { return character >= first && character <= last; }
    friend auto operator<=>(const Range&, const Range&) = default;
  };

  struct Class {
    CharacterClass id;
    bool is_complemented = false;

    friend auto operator<=>(const Class&, const Class&) = default;
  };

  void add(char32_t character) { ranges.push_back({character, character}); }
  bool contains(char32_t character, Ctype ctype) const;
  std::optional<char32_t> only_character() const;

  friend auto operator<=>(const CharacterSet&, const CharacterSet&) = default;

  std::vector<Range> ranges;
  std::vector<Class> classes;
  bool is_negated = false;
};

}  // namespace asofdb::regex

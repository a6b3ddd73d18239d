#include "functions/regex/character_set.h"

#include <algorithm>

namespace asofdb::regex {

bool CharacterSet::contains(char32_t character, Ctype ctype) const {
  const auto is_in_range = [&](const Range& range) {
    if (range.contains(character)) return true;
    return range.has_all_cases &&
           std::ranges::any_of(case_mappings_to(character, ctype),
                               [&](CaseMapping mapping) { return range.contains(mapping.from); });
  };
  const auto is_member = [&](Class named) {
    return is_in_class(character, named.id, ctype) != named.is_complemented;
  };
  return (std::ranges::any_of(ranges, is_in_range) || std::ranges::any_of(classes, is_member)) !=
         is_negated;
}

std::optional<char32_t> CharacterSet::only_character() const {
  if (is_negated || !classes.empty() || ranges.size() != 1) return std::nullopt;
  const Range& range = ranges[0];
  if (range.first != range.last || range.has_all_cases) return std::nullopt;
  return range.first;
}

}  // namespace asofdb::regex

#pragma once

#include "functions/regex/character_set.h"
#include "functions/regex/pattern_reader.h"

namespace asofdb::regex {

// Reads a bracket expression, from just after its `[`. Throws 2201B.
CharacterSet read_bracket_expression(PatternReader& reader, size_t group_count);

// Adds what a character of the pattern matches: itself, or its two cases.
void add_literal(CharacterSet& set, char32_t character, const RegexFlags& flags);

}  // namespace asofdb::regex

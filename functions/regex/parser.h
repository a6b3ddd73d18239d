#pragma once

#include <cstddef>
#include <string_view>

#include "functions/regex/regex_flags.h"
#include "functions/regex/syntax_tree.h"

namespace asofdb::regex {

constexpr size_t max_pattern_bytes = size_t{1} << 20;
constexpr int max_pattern_depth = 1000;

// `pattern` is valid UTF-8. Throws 2201B, also past the limits above.
SyntaxTree parse_pattern(std::string_view pattern, RegexFlags flags);

}  // namespace asofdb::regex

#pragma once

#include <cstdint>

#include "functions/locale/character_type.h"

namespace asofdb {

// How to read a pattern: what a `flags` argument, or (?flags) at the pattern's start, can set.
struct RegexFlags {
  enum class Flavor : uint8_t { Advanced, Extended, Basic, Literal };

  Ctype ctype = Ctype::Ascii;
  Flavor flavor = Flavor::Advanced;
  bool ignores_case = false;
  bool dot_excludes_newline = false;
  bool anchors_at_newline = false;
  bool ignores_white_space = false;

  // Returns false for a letter that is no flag.
  bool set(char letter);
  friend bool operator==(const RegexFlags&, const RegexFlags&) = default;
};

}  // namespace asofdb

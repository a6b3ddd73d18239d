#pragma once

#include <string_view>

#include "functions/regex/regex_flags.h"
#include "functions/scalar_function.h"

namespace asofdb {

// What the `flags` argument of a function says.
struct RegexOptions {
  // Throws 22023 for an unknown letter.
  explicit RegexOptions(const ScalarCall& call, std::string_view letters = {});

  RegexFlags flags;
  bool is_global = false;
};

}  // namespace asofdb

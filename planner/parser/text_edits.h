#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"

namespace asofdb {

// Replaces [begin, end) of a text.
struct TextEdit {
  SourceOffset begin;
  SourceOffset end;
  std::string replacement;
};

// Applies edits that are in order and do not overlap, keeping only [begin, end) of the text.
std::string apply_edits(std::string_view text, SourceOffset begin, SourceOffset end,
                        const std::vector<TextEdit>& edits);

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "executor/formats/copy_from.h"

// Guesses at the option that would have made COPY FROM accept a line. Each is empty if there is
// no good guess.
namespace asofdb {

struct BadLine {
  uint64_t number;
  std::string_view text;
};

// For a line that is not UTF-8.
std::string hint_for_bytes(std::string_view line);
// For a line that does not divide into the target's columns.
std::string hint_for_record(const CopyTarget& target, BadLine line);
// For a value that its type refuses.
std::string hint_for_value(const CopyTarget& target, BadLine line, Type type,
                           std::string_view value);

}  // namespace asofdb

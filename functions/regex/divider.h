#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "functions/regex/scanner.h"

namespace asofdb::regex {

// Byte offsets into the text.
struct Extent {
  size_t begin;
  size_t end;
};

// Divides a match among the parts of the pattern by PostgreSQL's rule: from left to right, each
// part takes the longest or shortest share that it prefers and that leaves a match for the rest.
// Only back references can make that fail, and so cause backtracking.
class Divider {
 public:
  // Both must outlive this.
  Divider(const Program& program, Scanner& scanner);

  // `match` is one that the NFA accepts. Returns whether its back references hold.
  bool divide(Extent match);
  // Tries the ends that the NFA accepts for a match from `begin`, in order of preference, and
  // returns the first that can be divided.
  std::optional<size_t> divide_from(size_t begin);

  // From 1 on. Empty for a group that took no part in the last division.
  std::optional<Extent> group(size_t number) const { return groups_[number]; }

 private:
  using Positions = std::vector<uint32_t>;
  struct Iteration;

  // On failure, no group within the part is set.
  bool divide(const Part& part, Extent share);
  bool divide_sequence(std::span<const Part> parts, Extent share);
  bool backtrack_in_sequence(std::span<const Part> parts, Extent share);
  bool divide_iteration(const Part& part, Extent share);
  std::optional<size_t> next_round_end(const Iteration& iteration, std::optional<size_t> tried);
  void forget_groups(const Part& part);

  bool accepts(const Part& part, Extent share);
  // Ascending.
  void find_ends(const Part& part, Extent room, Positions& ends);
  void keep_ends_that_rest_follows(const Part& part, size_t limit, Positions& ends);
  void find_reference_ends(const Part& reference, Extent room, Positions& ends) const;
  // Where a copy of the captured text that starts the room ends.
  std::optional<size_t> end_of_copy(Extent captured, Extent room) const;

  const Program& program_;
  Scanner& scanner_;
  std::vector<std::optional<Extent>> groups_;
  Positions scratch_;
};

}  // namespace asofdb::regex

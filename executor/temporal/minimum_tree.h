#pragma once

#include <algorithm>
#include <vector>

#include "executor/temporal/time_order.h"

namespace asofdb {

// Finds the next value at or below a limit in logarithmic time. Each level has the least of every
// 16 values of the level below. Immutable.
class MinimumTree {
 public:
  MinimumTree(PodArray<Ordinal> values, MemoryPool& memory) {
    levels_.push_back(std::move(values));
    while (levels_.back().size() > fanout) {
      const std::span<const Ordinal> below = levels_.back();
      PodArray<Ordinal> level(&memory);
      for (size_t first = 0; first < below.size(); first += fanout) {
        level.push_back(
            std::ranges::min(below.subspan(first, std::min(fanout, below.size() - first))));
      }
      levels_.push_back(std::move(level));
    }
  }

  Ordinal operator[](uint32_t position) const { return levels_[0][position]; }

  // The first such position in [begin, end), or else `end`.
  uint32_t first_at_most(Ordinal limit, uint32_t begin, uint32_t end) const {
    size_t level = 0;
    for (size_t index = begin; (index << (level * fanout_bits)) < end;) {
      if (levels_[level][index] > limit) {
        for (++index; index % fanout == 0 && level + 1 < levels_.size(); ++level) index /= fanout;
      } else if (level == 0) {
        return static_cast<uint32_t>(index);
      } else {
        --level;
        index *= fanout;
      }
    }
    return end;
  }

 private:
  static constexpr size_t fanout_bits = 4;
  static constexpr size_t fanout = size_t{1} << fanout_bits;

  std::vector<PodArray<Ordinal>> levels_;
};

}  // namespace asofdb

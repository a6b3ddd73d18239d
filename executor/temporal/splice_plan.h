#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "executor/temporal/timed_segment.h"

namespace asofdb {

// Sorts rows of which only a few strays are out of place, without looking at the others. Rows are
// named by their positions, and `precedes` compares two of those.
class SplicePlan {
 public:
  // `runs` are consecutive, and each is in order. Nothing if it would move more than `max_strays`.
  template <typename Precedes>
  static std::optional<SplicePlan> make(std::span<const RowSpan> runs, size_t max_strays,
                                        Precedes precedes) {
    std::vector<RowSpan> kept;
    std::vector<uint32_t> strays;
    for (RowSpan run : runs) {
      // One of two rows that are out of order is a stray. Taking both saves finding out which.
      while (!run.empty() && !kept.empty() && precedes(run.begin, kept.back().end - 1)) {
        if (strays.size() + 2 > max_strays) return std::nullopt;
        strays.insert(strays.end(), {run.begin++, --kept.back().end});
        if (kept.back().empty()) kept.pop_back();
      }
      if (!run.empty()) kept.push_back(run);
    }
    std::ranges::sort(strays, precedes);
    SplicePlan plan;
    auto stray = strays.begin();
    for (RowSpan rest : kept) {
      for (; stray != strays.end() && precedes(*stray, rest.end - 1); ++stray) {
        const uint32_t place =
            *std::ranges::partition_point(std::views::iota(rest.begin, rest.end),
                                          [&](uint32_t row) { return precedes(row, *stray); });
        plan.add({std::exchange(rest.begin, place), place}, plan.kept_);
        plan.add({*stray, *stray + 1}, plan.strays_);
      }
      plan.add(rest, plan.kept_);
    }
    for (; stray != strays.end(); ++stray) plan.add({*stray, *stray + 1}, plan.strays_);
    return plan;
  }

  // The old positions, in their new order.
  std::span<const RowSpan> stretches() const { return stretches_; }

  // Moves each value once, in place.
  template <typename T>
  void apply(T* values) const {
    std::vector<T> saved;
    for (const Move& move : strays_) saved.push_back(values[move.from.begin]);
    const auto run = [values](const Move& move) {
      std::memmove(values + move.to, values + move.from.begin, move.from.size() * sizeof(T));
    };
    for (const Move& move : kept_) {
      if (move.to < move.from.begin) run(move);
    }
    for (size_t i = kept_.size(); i-- > 0;) {
      if (kept_[i].to > kept_[i].from.begin) run(kept_[i]);
    }
    for (size_t i = 0; i < saved.size(); ++i) values[strays_[i].to] = saved[i];
  }

 private:
  struct Move {
    RowSpan from;
    uint32_t to;
  };

  void add(RowSpan rows, std::vector<Move>& moves) {
    if (rows.empty()) return;
    moves.push_back({rows, size_});
    size_ += rows.size();
    if (!stretches_.empty() && stretches_.back().end == rows.begin) {
      stretches_.back().end = rows.end;
    } else {
      stretches_.push_back(rows);
    }
  }

  std::vector<Move> kept_;
  std::vector<Move> strays_;
  std::vector<RowSpan> stretches_;
  uint32_t size_ = 0;
};

}  // namespace asofdb

#pragma once

#include <optional>
#include <vector>

#include "executor/operators/asof/history_cache.h"
#include "executor/operators/asof/join_shape.h"
#include "executor/operators/asof/sliced_join.h"
#include "executor/rows/batch_list.h"

namespace asofdb {

// Some left rows, of one slice, and their whole payload.
struct WalkingRows {
  size_t slice = 0;
  std::span<const Ordinal> times;
  std::span<const KeyId> keys;
  Batch payload;
};

// Finds the matches of left rows in one search. Each row tries its key's right rows from the
// closest on, a slice at a time, until it has all that it wants. One for each worker and search.
class Walker {
 public:
  // A row's matches are added closest first.
  struct Match {
    uint32_t left_row;
    uint32_t right_row;  // among all the rows of `found`
  };

  Walker(const AsofJoin& node, SlicedJoin& join, Search search, const TimeSlices& right_slices,
         HistoryCache& histories);

  // Adds the matched rows' payloads to `found`. Returns the matches, which last until the next run.
  Task<std::span<const Match>> run(const WalkingRows& left, BatchList& found);

 private:
  struct Walk {
    uint32_t left_row;
    uint32_t next;
    uint32_t end;
  };

  void start(const WalkingRows& left);
  void set_limits(const JoinShape::Bound& bound, PodArray<Ordinal>& limits);
  void drop_finished_rows();
  void give_up_beyond_reach(size_t slice);
  Task<std::shared_ptr<const SliceHistory>> history_of(size_t slice);
  Task<void> visit(const SliceHistory& history, BatchList& found);
  Walk walk_from(uint32_t row, SliceHistory::Range range, const SliceHistory& history) const;
  bool skip_rejected(Walk& walk, const SliceHistory& history);
  void test_next_candidates(const SliceHistory& history, BatchList& found);

  Ordinal time_of(uint32_t row) const { return oriented(left_->times[row], search_.is_forward); }

  const AsofJoin& node_;
  SlicedJoin& join_;
  Search search_;
  const TimeSlices& right_slices_;
  HistoryCache& histories_;
  std::unique_ptr<SideReader> reader_;
  SliceRows right_;
  std::optional<PairFilter> filter_;

  const WalkingRows* left_ = nullptr;
  // By left row: how many more candidates must pass, and for each bound the highest value that
  // does.
  PodArray<uint32_t> wanted_;
  std::vector<PodArray<Ordinal>> limits_;
  // The rows that want more, by key, and their distinct keys.
  PodArray<uint32_t> waiting_;
  PodArray<KeyId> waiting_keys_;
  PodArray<Match> matches_;

  std::vector<Walk> walks_;
  uint32_t stride_ = 1;
  std::vector<uint32_t> pair_left_;
  std::vector<uint32_t> pair_right_;
  std::vector<uint32_t> taken_;
};

}  // namespace asofdb

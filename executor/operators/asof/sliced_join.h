#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "common/async/wait_list.h"
#include "executor/operators/asof/carry.h"
#include "executor/operators/asof/key_runs.h"
#include "executor/operators/asof/match_chooser.h"
#include "executor/operators/asof/side.h"
#include "executor/operators/asof/slice_payload.h"
#include "executor/operators/asof/sweep.h"

namespace asofdb {

// An ASOF join of two sides, run a slice of time at a time. Workers sweep slices side by side, and
// take turns only to complete, from the carries, the rows that had no match within their slice.
struct SlicedJoin {
  SlicedJoin(const AsofJoin& node, std::vector<KeyColumn> key_columns, const OpenContext& open);

  void add_samples(std::vector<TimeSample>& samples) const;
  bool looks_back() const;
  // Runs once, after the sides are set and before any worker. The slices outlive the join.
  Task<void> divide(const TimeSlices& slices, Travel travel);

  // Slices by the order in which they must be started, and the other way round.
  size_t slice_of_turn(size_t turn) const {
    return travel == Travel::WithTime ? turn : slice_count - 1 - turn;
  }
  bool looks_ahead(Look look) const { return look.is_forward == (travel == Travel::WithTime); }

  KeySpace keys;
  JoinContext context;
  JoinShape shape;
  std::unique_ptr<Side> left;
  std::unique_ptr<Side> right;

  size_t slice_count = 0;
  Travel travel = Travel::WithTime;
  std::vector<std::unique_ptr<Carry>> carries;  // for each look
  std::atomic<size_t> current_turn = 0;
  WaitList turn_changed;
};

// One worker of a SlicedJoin. Between them, workers must start every slice in the order of travel.
class SliceJoiner {
 public:
  explicit SliceJoiner(SlicedJoin& join);

  Task<void> start(size_t slice);
  // The slice's left rows in input order, with their matches.
  std::optional<Batch> next();

  // For the first pass, which gives the carry what this slice offers to looks ahead.
  Task<void> foresee(size_t slice, size_t look);

 private:
  // One direction's view of the slice.
  struct Candidates {
    explicit Candidates(MemoryPool& memory);

    PodArray<uint32_t> matches;  // for each left row
    PodArray<uint32_t> missing_rows;
    PodArray<KeyId> missing_keys;
    PodArray<KeyId> outer_keys;
    PodArray<uint32_t> outer_rows;
  };

  void order_rows();
  void sweep(size_t look);
  void list_missing(Candidates& candidates) const;
  void decode_payload();
  void exchange_with_carries(size_t turn);
  void borrow(const Carry& carry, Candidates& candidates);

  SlicedJoin& join_;
  std::unique_ptr<SideReader> left_reader_;
  std::unique_ptr<SideReader> right_reader_;
  SliceRows left_;
  SliceRows right_;
  SortedRows left_order_;
  SortedRows right_order_;
  Sweep sweep_;
  KeyRuns key_runs_;
  bool has_key_runs_ = false;  // which then stand in for the sorts and the sweep
  std::vector<Candidates> candidates_;
  PodArray<uint32_t> scratch_;
  SlicePayload payload_builder_;
  Batch payload_;
  MatchChooser chooser_;

  size_t piece_ = 0;
  uint32_t next_row_ = 0;
};

}  // namespace asofdb

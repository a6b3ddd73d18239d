#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <vector>

#include "executor/operators/asof/carry.h"
#include "executor/operators/asof/key_runs.h"
#include "executor/operators/asof/match_chooser.h"
#include "executor/operators/asof/striped_rows.h"
#include "executor/operators/asof/sweep.h"
#include "executor/operators/asof/tie_order.h"
#include "executor/operators/asof/turns.h"
#include "executor/temporal/side.h"
#include "executor/temporal/slice_payload.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// An ASOF join of two sides, run a slice of time at a time. Workers sweep slices side by side, and
// take turns only to complete, from the carries, the rows that had no match within their slice.
struct SlicedJoin {
  SlicedJoin(const AsofJoin& node, std::vector<KeyColumn> key_columns, const OpenContext& open);

  void add_samples(std::vector<TimeSample>& samples) const;
  bool searches_backward() const;
  // Fewer than usual where a slice for each worker would not fit in a query's least share of
  // memory.
  uint64_t rows_per_slice() const;
  // A worker takes the memory for a whole slice in one step, so the query queues beforehand.
  Task<void> await_memory(const TimeSlices& slices) const;
  // Runs once, after the sides are set and before any worker. The slices outlive the join.
  Task<void> divide(const TimeSlices& slices, SliceOrder slice_order);

  size_t count_of(const TimeSlices& slices) const {
    return key_slice_count.value_or(slices.count());
  }
  // Above the numbers that the keys have within a stripe.
  KeyId keys_per_stripe() const { return (keys.size() >> keys.stripe_bits()) + 1; }

  // Slices by the order in which they must be started, and the other way round.
  size_t slice_of_turn(size_t turn) const {
    return slice_order == SliceOrder::Ascending ? turn : slice_count - 1 - turn;
  }
  bool needs_first_pass(Search search) const {
    return search.is_forward == (slice_order == SliceOrder::Ascending);
  }

  KeySpace keys;
  JoinContext context;
  JoinShape shape;
  // Set if the sides are sliced by key. They then read these tables.
  std::optional<size_t> key_slice_count;
  std::array<std::unique_ptr<Side>, 2> key_sliced_tables;
  std::unique_ptr<Side> left;
  std::unique_ptr<Side> right;
  bool has_few_left_rows = false;

  size_t slice_count = 0;
  SliceOrder slice_order = SliceOrder::Ascending;
  // A slice takes its turn at each stripe of the keys, one after another, so as many workers as
  // there are stripes can be at the carries together.
  struct Stripe {
    explicit Stripe(const QueryContext& query) : turns(query) {}
    Turns turns;
    std::deque<Carry> carries;  // for each search
  };
  std::deque<Stripe> stripes;
};

// One worker of a SlicedJoin. Between them, workers must start every slice in `slice_order`.
class SliceJoiner {
 public:
  explicit SliceJoiner(SlicedJoin& join);

  Task<void> start(size_t slice);
  // The slice's left rows in input order, with their matches.
  std::optional<Batch> next();

  // For the first pass, which gives the carry what this slice offers to those before it.
  Task<void> offer_to_carry(size_t slice, size_t search);

 private:
  // One direction's view of the slice.
  struct Candidates {
    explicit Candidates(MemoryPool& memory);

    PodArray<uint32_t> matches;  // for each left row
    StripedRows missing;         // the left rows that have none within the slice
    StripedRows outer;           // each key's right row that other slices may match
  };

  void order_rows();
  void match(size_t search);
  void sweep(size_t search);
  void list_missing(Candidates& candidates) const;
  void decode_payload();
  Task<void> exchange_with_carries(size_t turn);
  void borrow(const Carry& carry, size_t stripe, Candidates& candidates);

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
  TiePicker ties_;
  std::vector<Candidates> candidates_;
  PodArray<uint32_t> scratch_;
  SlicePayload payload_builder_;
  Batch payload_;
  MatchChooser chooser_;

  size_t piece_ = 0;
  uint32_t next_row_ = 0;
};

}  // namespace asofdb

#pragma once

#include "executor/operators/window_join/frame_results.h"
#include "executor/operators/window_join/slice_totals.h"
#include "executor/operators/window_join/window_pieces.h"

namespace asofdb {

// Aggregates the windows of a run of left rows. It sweeps the right rows that they hold in time
// order, adds each to the state of its piece, and slides over those states. So it neither stores
// the right rows nor arranges them by key, and its memory follows the run alone. One for each
// worker.
class WindowSweep {
 public:
  WindowSweep(const WindowJoin& node, Side& right, const TimeSlices& slices, TotalsCache& totals,
              const RangeSetup& setup);

  // Only the run's payload stays valid.
  Task<void> aggregate(LeftRun& run);
  // A column for each call, for these rows of the run.
  Batch results(uint32_t first, uint32_t count) const {
    return results_.take(pieces_.frame_of_row().subspan(first, count));
  }

 private:
  Task<void> add_node(SliceNode node);
  Task<void> add_slice(size_t slice, bool has_edges);
  void add_totals(const KeyTotals& totals);

  const TimeSlices& slices_;
  const JoinContext& join_;
  WindowPieces pieces_;
  CallStates states_;  // by piece
  SliceFeed feed_;
  TotalsMaker totals_;
  PodArray<uint32_t> piece_of_row_;
  FrameResults frames_;
  Batch results_;  // by frame
};

}  // namespace asofdb

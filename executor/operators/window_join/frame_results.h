#pragma once

#include <span>
#include <vector>

#include "executor/operators/window/sliding_states.h"
#include "executor/operators/window/state_tree.h"
#include "executor/operators/window_join/call_states.h"

namespace asofdb {

// Computes the calls' results for frames of pieces, as a window function does for frames of rows.
// One for each worker.
class FrameResults {
 public:
  FrameResults(std::span<const AggregateCall> calls, const OperatorContext& context);

  // A column for each call, and a row for each frame. The begins ascend. `pieces` has a group for
  // each piece and no others, and may gain more.
  Task<Batch> compute(CallStates& pieces, uint32_t piece_count, Rows begins, Rows ends);

 private:
  void plan(Rows begins, Rows ends, CallStates& pieces, uint32_t piece_count);
  void list_pieces(size_t total);
  void build_tree(CallStates& pieces, uint32_t piece_count);
  Vector finalize(size_t call, const CallStates& pieces, uint32_t count);

  std::span<const AggregateCall> calls_;
  OperatorContext context_;
  SlidingStates sliding_;
  StateMerges from_pieces_;
  StateTree tree_;  // over the pieces, once some frames have been found not to slide
  PodArray<std::byte> states_;
};

}  // namespace asofdb

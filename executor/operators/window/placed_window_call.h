#pragma once

#include <optional>
#include <vector>

#include "executor/operators/window/frames.h"

namespace asofdb {

// A WindowCall, in positions of the stored rows.
struct PlacedWindowCall {
  PlacedWindowCall(const WindowCall& call, const Window& window, InputColumns& columns,
                   const FunctionContext& functions);

  bool needs_peer_groups() const;
  // Whether it aggregates from the start of the partition, so that one state can stand for the
  // rows that no later frame could end in.
  bool is_running_aggregate() const { return aggregate && frames.starts_with_partition(); }
  // The places [first, second) that the result at `place` depends on, itself among them.
  std::pair<int64_t, int64_t> reach(const WindowRows& rows, uint32_t place) const;

  WindowFunction function;
  AggregateFunctionPtr aggregate;
  std::vector<Operand> args;
  std::optional<Operand> filter;
  FrameFinder frames;
};

// What has been dropped of the first partition of some rows, which began in an earlier slab.
struct DroppedRows {
  uint64_t rows = 0;
  uint64_t peer_groups = 0;
};

// For any function but an aggregate.
Vector evaluate_window_function(const PlacedWindowCall& call, const WindowRows& rows,
                                const PlaceContext& places, DroppedRows dropped);

}  // namespace asofdb

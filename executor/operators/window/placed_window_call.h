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
  bool uses_frame() const;
  bool is_quantile() const { return aggregate && aggregate->is_quantile(); }
  // Whether a row's result comes from the first argument at one place, which is its source.
  bool has_source() const;
  // Whether a column says where that is, so that neighbouring rows' sources may lie far apart.
  bool has_scattered_sources() const;

  WindowFunction function;
  AggregateFunctionPtr aggregate;
  std::vector<Operand> args;
  std::optional<Operand> filter;
  FrameFinder frames;
  bool ignores_nulls;
};

}  // namespace asofdb

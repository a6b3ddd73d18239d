#include "executor/operators/window/placed_window_call.h"

namespace asofdb {

PlacedWindowCall::PlacedWindowCall(const WindowCall& call, const Window& window,
                                   InputColumns& columns, const FunctionContext& functions)
    : function(call.function),
      aggregate(call.aggregate),
      frames(call.frame, window.order, columns, functions),
      ignores_nulls(call.ignores_nulls) {
  for (const ExprPtr& arg : call.args) {
    // A row that FILTER leaves out still asks for a fraction.
    const bool is_fraction = is_quantile() && args.empty();
    args.emplace_back(is_fraction ? arg : only_where(call.filter, arg), columns, functions);
  }
  if (call.filter) filter.emplace(call.filter, columns, functions);
}

bool PlacedWindowCall::needs_peer_groups() const {
  switch (function) {
    case WindowFunction::RowNumber:
    case WindowFunction::Ntile:
    case WindowFunction::Lag:
    case WindowFunction::Lead: return false;
    case WindowFunction::Rank:
    case WindowFunction::DenseRank:
    case WindowFunction::PercentRank:
    case WindowFunction::CumeDist: return true;
    default: return frames.needs_peer_groups();
  }
}

bool PlacedWindowCall::uses_frame() const {
  return function == WindowFunction::Aggregate || function == WindowFunction::FirstValue ||
         function == WindowFunction::LastValue || function == WindowFunction::NthValue;
}

bool PlacedWindowCall::has_source() const {
  return function != WindowFunction::Aggregate && !args.empty();
}

bool PlacedWindowCall::has_scattered_sources() const {
  return has_source() && args.size() > 1 && !args[0].constant && !args[1].constant;
}

}  // namespace asofdb

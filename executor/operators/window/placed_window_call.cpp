#include "executor/operators/window/placed_window_call.h"

#include <algorithm>

namespace asofdb {

PlacedWindowCall::PlacedWindowCall(const WindowCall& call, const Window& window,
                                   InputColumns& columns, const FunctionContext& functions)
    : function(call.function),
      aggregate(call.aggregate),
      frames(call.frame, window.order, columns, functions) {
  for (const ExprPtr& arg : call.args) {
    args.emplace_back(only_where(call.filter, arg), columns, functions);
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

bool PlacedWindowCall::needs_totals() const {
  return is_total() || function == WindowFunction::PercentRank ||
         function == WindowFunction::CumeDist || function == WindowFunction::Ntile;
}

std::pair<int64_t, int64_t> PlacedWindowCall::reach(const WindowRows& rows, uint32_t place) const {
  const PlaceContext places = rows.context_of(place, 1);
  const std::pair<int64_t, int64_t> partition(places.partition_begin[0], places.partition_end[0]);
  const auto with_place = [place](int64_t begin, int64_t end) {
    return std::pair(std::min<int64_t>(begin, place), std::max<int64_t>(end, place + 1));
  };
  switch (function) {
    case WindowFunction::RowNumber:
    case WindowFunction::Rank:
    case WindowFunction::DenseRank:
    case WindowFunction::PercentRank: return with_place(place, place);
    case WindowFunction::CumeDist: return {place, rows.start_of_group(places.peer_group[0] + 1)};
    case WindowFunction::Ntile: return args[0].constant ? with_place(place, place) : partition;
    case WindowFunction::Lag:
    case WindowFunction::Lead: {
      const std::optional<Value>& offset = args[1].constant;
      if (!offset || offset->is_null()) return partition;
      const int64_t sign = function == WindowFunction::Lag ? -1 : 1;
      const int64_t other = place + sign * offset->as<int32_t>();
      return with_place(other, other + 1);
    }
    default: {
      if (is_total()) return with_place(place, place);
      const PlaceRanges frame = frames.find(rows, places);
      return with_place(is_running_aggregate() ? frame.end[0] : frame.begin[0], frame.end[0]);
    }
  }
}

}  // namespace asofdb

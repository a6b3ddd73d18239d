#include "executor/operators/window_join/window_sweep.h"

#include "executor/operators/window_join/piece_kernels.h"

namespace asofdb {

WindowSweep::WindowSweep(const WindowJoin& node, Side& right, const TimeSlices& slices,
                         TotalsCache& totals, const RangeSetup& setup)
    : slices_(slices),
      join_(setup.context),
      pieces_(join_.memory()),
      states_(node.calls, join_),
      feed_(node, right, setup),
      totals_(node, slices, totals, feed_, join_),
      piece_of_row_(&join_.memory()),
      frames_(node.calls, join_) {}

Task<void> WindowSweep::aggregate(LeftRun& run) {
  results_ = {};
  pieces_.cut(run, join_.keys.size());
  states_.clear();
  states_.add_groups(pieces_.piece_count());
  co_await add_node(SliceNode::root(slices_.count()));
  results_ = co_await frames_.compute(states_, pieces_.piece_count(), pieces_.frame_begins(),
                                      pieces_.frame_ends());
}

Task<void> WindowSweep::add_node(SliceNode node) {
  const OrdinalRange times{slices_.range(node.first_slice()).first,
                           slices_.range(node.end_slice(slices_.count()) - 1).last};
  if (!pieces_.has_window_in(times)) co_return;
  pieces_.advance_to(times.first);
  const bool has_edges = pieces_.has_edge_until(times.last);
  if (node.level == 0) co_return co_await add_slice(node.index, has_edges);
  if (!has_edges) {
    if (const KeyTotalsPtr totals = co_await totals_.totals_of(node)) co_return add_totals(*totals);
  }
  for (const SliceNode child : node.children(slices_.count())) co_await add_node(child);
}

Task<void> WindowSweep::add_slice(size_t slice, bool has_edges) {
  co_await feed_.read(slice);
  const SliceRows& rows = feed_.rows();
  if (rows.size() == 0) co_return;
  if (has_edges) {
    feed_.sort();
    pieces_.sweep(rows, join_.keys.size(), piece_of_row_);
  } else {
    pieces_.find_current(rows.keys, join_.keys.size(), piece_of_row_);
  }
  feed_.feed(piece_of_row_, states_);
}

void WindowSweep::add_totals(const KeyTotals& totals) {
  StateMerges merges{PodArray<uint32_t>(&join_.memory()),
                     PodArray<uint32_t>(&join_.memory(), totals.keys.size())};
  pieces_.find_current(totals.keys, join_.keys.size(), merges.targets);
  merges.resize(keep_rows_with_pieces(merges.targets, merges.sources.data()));
  for (uint32_t& index : merges.sources) ++index;
  states_.merge(merges, totals.states);
}

}  // namespace asofdb

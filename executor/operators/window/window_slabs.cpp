#include "executor/operators/window/window_slabs.h"

#include <algorithm>

namespace asofdb {

WindowSlabs::WindowSlabs(WindowLayout layout, std::shared_ptr<SortedSlabs> sorted,
                         OperatorContext context)
    : layout_(std::move(layout)),
      sorted_(std::move(sorted)),
      context_(context),
      carried_(context.memory()),
      totals_(count() + 1) {}

Task<void> WindowSlabs::find_totals() {
  WindowLayout counting{layout_.types, layout_.partition_keys};
  if (count() == 1 || std::ranges::none_of(layout_.calls, &PlacedWindowCall::needs_totals))
    co_return;
  std::ranges::copy_if(layout_.calls, std::back_inserter(counting.calls),
                       &PlacedWindowCall::is_total);
  WindowSlabs pass(std::move(counting), sorted_, context_);
  // The first slab that began in the middle of the partition now being read.
  size_t unsettled = 1;
  for (size_t i = 0; i < count(); ++i) {
    const bool continues = pass.carried_.rows() > 0;
    const std::unique_ptr<WindowSlab> slab = co_await pass.next();
    if (!continues) {
      unsettled = i + 1;
      continue;
    }
    const uint32_t end = slab->rows.context_of(0, 1).partition_end[0];
    if (end == slab->rows.size() && i + 1 < count()) continue;
    std::fill(&totals_[unsettled], &totals_[i + 1], co_await total_first_partition(*slab, end));
    unsettled = i + 1;
  }
  sorted_->rewind();
}

// The slab has only the calls that are totals.
Task<std::shared_ptr<const PartitionTotals>> WindowSlabs::total_first_partition(
    const WindowSlab& slab, uint32_t end) {
  auto totals = std::make_shared<PartitionTotals>(slab.past.dropped.rows + end);
  Arena arena(&context_.memory());
  AggregateContext aggregate{arena, context_.query.functions};
  size_t in_slab = 0;
  for (const PlacedWindowCall& call : layout_.calls) {
    Value& result = totals->results.emplace_back();
    if (!call.is_total()) continue;
    const auto state = co_await state_after(slab, in_slab++, call, 0, end, aggregate);
    result = call.aggregate->finalize(state->states(), 0, 1, aggregate).value_at(0);
  }
  co_return totals;
}

// A new state for places [begin, end) of one partition and for what was dropped before them.
Task<std::shared_ptr<const StateArray>> WindowSlabs::state_after(
    const WindowSlab& slab, size_t index, const PlacedWindowCall& call, uint32_t begin,
    uint32_t end, AggregateContext& aggregate) const {
  auto state = std::make_shared<StateArray>(*call.aggregate, context_.memory());
  const uint32_t only[] = {state->add(1)};
  if (begin == 0 && !slab.past.states.empty()) {
    call.aggregate->combine(state->states(), only, slab.past.states[index]->states(), only,
                            aggregate);
  }
  co_await context_.in_steps(end - begin, context_.task_rows(), [&](uint32_t from, uint32_t to) {
    const RangeAggregator::Range range{only[0], begin + from, begin + to};
    slab.aggregators[index]->add_rows({&range, 1}, state->states(), aggregate);
  });
  co_return state;
}

Task<std::unique_ptr<WindowSlab>> WindowSlabs::next() {
  auto slab = std::make_unique<WindowSlab>();
  slab->rows = co_await WindowRows::make(co_await after_carried(co_await sorted_->next()),
                                         layout_.partition_keys, layout_.peer_keys, context_);
  slab->begin = carried_and_done_;
  slab->end = slab->rows.size();
  slab->past = past_;
  slab->outer = {past_.dropped, totals_[slabs_made_], totals_[slabs_made_ + 1]};
  slab->aggregators.resize(layout_.calls.size());
  for (size_t i = 0; i < layout_.calls.size(); ++i) {
    if (!layout_.calls[i].aggregate) continue;
    co_await slab->aggregators[i]
        .emplace(layout_.calls[i], slab->rows, context_.memory())
        .build_tree(context_);
  }
  if (++slabs_made_ < count() && slab->rows.size() > 0) co_await carry_over(*slab);
  co_return slab;
}

Task<void> WindowSlabs::copy_rows(const SortedBatch& rows, uint32_t begin,
                                  BatchList& copies) const {
  const Positions all = first_positions(layout_.types.size());
  std::vector<Batch> batches(divide_up(rows.size() - begin, context_.task_rows()));
  co_await context_.for_ranges(
      rows.size() - begin, context_.task_rows(), [&](size_t from, size_t to) {
        batches[from / context_.task_rows()] = rows.read(all, begin + from, to - from);
      });
  for (Batch& batch : batches) copies.add(std::move(batch));
}

Task<SortedBatch> WindowSlabs::after_carried(SortedBatch rows) {
  if (carried_.rows() == 0) co_return rows;
  co_await copy_rows(rows, 0, carried_);
  rows = {};
  co_return co_await sort_rows(carried_.take(), layout_.types, {}, context_);
}

// The first place, from `begin` in the last partition, whose result may depend on rows to come.
uint32_t WindowSlabs::first_incomplete(const WindowRows& rows, uint32_t begin) const {
  const auto is_complete = [&](uint32_t place) {
    return std::ranges::all_of(layout_.calls, [&](const PlacedWindowCall& call) {
      return call.reach(rows, place).second < rows.size();
    });
  };
  uint32_t end = rows.size() - 1;
  while (begin < end) {
    const uint32_t middle = begin + (end - begin) / 2;
    if (is_complete(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

Task<void> WindowSlabs::carry_over(WindowSlab& slab) {
  const WindowRows& rows = slab.rows;
  const uint32_t partition = rows.context_of(rows.size() - 1, 1).partition_begin[0];
  slab.end = first_incomplete(rows, std::max(partition, slab.begin));
  int64_t needed = slab.end;
  for (const PlacedWindowCall& call : layout_.calls) {
    needed = std::min(needed, call.reach(rows, slab.end).first);
  }
  uint32_t kept = std::max<int64_t>(needed, partition);
  if (partition > 0) past_ = {};
  if (layout_.peer_keys) {
    // Whole peer groups are kept, so that ranks are offset by a constant.
    const PlaceContext place = rows.context_of(kept, 1);
    kept = rows.start_of_group(place.peer_group[0]);
    past_.dropped.peer_groups += place.peer_group[0] - place.partition_first_group[0];
  }
  if (kept > partition) co_await drop_rows(slab, partition, kept);
  carried_and_done_ = slab.end - kept;
  co_await copy_rows(rows.sorted(), kept, carried_);
}

Task<void> WindowSlabs::drop_rows(const WindowSlab& slab, uint32_t begin, uint32_t end) {
  past_.dropped.rows += end - begin;
  past_.states.resize(layout_.calls.size());
  if (!past_.arena) past_.arena = std::make_shared<Arena>(&context_.memory());
  AggregateContext aggregate{*past_.arena, context_.query.functions};
  for (size_t i = 0; i < layout_.calls.size(); ++i) {
    const PlacedWindowCall& call = layout_.calls[i];
    if (!call.is_running_aggregate()) continue;
    past_.states[i] = co_await state_after(slab, i, call, begin, end, aggregate);
  }
}

}  // namespace asofdb

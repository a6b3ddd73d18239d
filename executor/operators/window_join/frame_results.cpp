#include "executor/operators/window_join/frame_results.h"

#include <algorithm>

#include "common/memory/heap.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

FrameResults::FrameResults(std::span<const AggregateCall> calls, const OperatorContext& context)
    : calls_(calls),
      context_(context),
      from_pieces_{PodArray<uint32_t>(&context.memory()), PodArray<uint32_t>(&context.memory())},
      states_(&context.memory()) {}

Task<Batch> FrameResults::compute(CallStates& pieces, uint32_t piece_count, Rows begins,
                                  Rows ends) {
  const auto size = static_cast<uint32_t>(begins.size());
  std::vector<VectorBuilder> columns;
  for (const AggregateCall& call : calls_) {
    columns.emplace_back(call.function->result_type(), size, &context_.memory());
  }
  tree_ = {};
  for (uint32_t first = 0, count = 0; first < size; first += count) {
    context_.query.cancellation.check();
    co_await YieldPoint{context_.query.scheduler};
    // Each step merges its first frame's pieces anew, so it takes enough frames to pay for that.
    count =
        std::min(std::max(context_.query.batch_rows(), ends[first] - begins[first]), size - first);
    plan(begins.subspan(first, count), ends.subspan(first, count), pieces, piece_count);
    for (size_t call = 0; call < calls_.size(); ++call) {
      columns[call].copy(finalize(call, pieces, count), first);
      if (columns[call].type().layout() == Layout::String) columns[call].own_strings(first, count);
    }
  }
  Batch results{{}, size};
  for (VectorBuilder& column : columns) results.columns.push_back(column.finish());
  co_return results;
}

void FrameResults::plan(Rows begins, Rows ends, CallStates& pieces, uint32_t piece_count) {
  sliding_.plan(begins, ends, 0);
  size_t total = 0;
  for (const StateRange& range : sliding_.ranges()) total += range.end - range.begin;
  // Frames that slide use no piece more than twice.
  const size_t spanned = std::ranges::max(ends) - begins[0];
  if (total <= 2 * spanned + 2 * StateTree::fanout * begins.size()) return list_pieces(total);
  if (tree_.level_count() == 0) build_tree(pieces, piece_count);
  from_pieces_.resize(0);
  for (const StateRange& range : sliding_.ranges()) tree_.add_leaves(range, from_pieces_);
}

// Most ranges have a few pieces. Writing past their ends spares a mispredicted branch for each.
void FrameResults::list_pieces(size_t total) {
  constexpr uint32_t step = 8;
  from_pieces_.resize(total + step);
  uint32_t* __restrict targets = from_pieces_.targets.data();
  uint32_t* __restrict sources = from_pieces_.sources.data();
  for (const auto [state, begin, end] : sliding_.ranges()) {
    uint32_t done = 0;
#pragma clang loop vectorize(disable) unroll(disable)
    do {
      for (size_t i = 0; i < step; ++i) (targets + done)[i] = state;
      for (uint32_t i = 0; i < step; ++i) (sources + done)[i] = begin + done + i;
      done += step;
    } while (done < end - begin);
    targets += end - begin;
    sources += end - begin;
  }
  from_pieces_.resize(total);
}

void FrameResults::build_tree(CallStates& pieces, uint32_t piece_count) {
  tree_.add_level(0);
  for (size_t count = piece_count / StateTree::fanout; count > 0; count /= StateTree::fanout) {
    tree_.add_level(pieces.add_groups(count));
    from_pieces_.resize(0);
    tree_.add_children(0, count, from_pieces_);
    pieces.merge(from_pieces_, pieces);
  }
}

Vector FrameResults::finalize(size_t call, const CallStates& pieces, uint32_t count) {
  const HeapWatch watch;
  const AggregateFunction& function = *calls_[call].function;
  states_.clear();
  states_.resize(SlidingStates::states_per_frame * count * function.state_size(), std::byte{0});
  const AggregateStates states{states_.data(), function.state_size()};
  Arena arena(&context_.memory());
  AggregateContext aggregate{arena, context_.query.functions};
  from_pieces_.apply(function, states, pieces.of(call), aggregate);
  sliding_.merges().apply(function, states, states, aggregate);
  return function.finalize(states, 0, count, aggregate);
}

}  // namespace asofdb

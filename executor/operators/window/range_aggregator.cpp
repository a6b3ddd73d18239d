#include "executor/operators/window/range_aggregator.h"

#include <algorithm>

#include "functions/expr/truth.h"

namespace asofdb {
namespace {

constexpr uint32_t tree_block_rows = 32;

}  // namespace

Task<void> RangeAggregator::build_tree(uint32_t largest_partition, OperatorContext context) {
  const size_t longest =
      std::min<size_t>(largest_partition, call_.frames.max_rows().value_or(rows_.size()));
  if (longest <= context.query.batch_rows()) co_return;
  const size_t step = context.query.batch_rows();
  for (size_t span = tree_block_rows; span <= longest; span *= StateTree::fanout) {
    const size_t count = rows_.size() / span;
    tree_.add_level(nodes_.add(count));
    std::vector<Arena>& arenas = arenas_.emplace_back(divide_up(count, step));
    co_await context.for_ranges(count, step, [&](size_t begin, size_t end) {
      AggregateContext aggregate{arenas[begin / step] = Arena(&context.memory()),
                                 context.query.functions};
      if (tree_.level_count() > 1) {
        StateMerges children;
        tree_.add_children(begin, end, children);
        return children.apply(*call_.aggregate, nodes_.states(), nodes_.states(), aggregate);
      }
      std::vector<StateRange> blocks;
      for (uint32_t node = begin; node < end; ++node) {
        blocks.push_back({node, node * tree_block_rows, (node + 1) * tree_block_rows});
      }
      add_rows(blocks, nodes_.states(), aggregate);
    });
  }
}

void RangeAggregator::add(std::span<const StateRange> ranges, AggregateStates states,
                          AggregateContext& context) const {
  if (tree_.level_count() == 0) return add_rows(ranges, states, context);
  std::vector<StateRange> heads(ranges.begin(), ranges.end());
  std::vector<StateRange> tails;
  StateMerges middles;
  for (StateRange& range : heads) {
    if (range.end - range.begin < 2 * tree_block_rows) continue;
    const uint32_t first_block = divide_up(range.begin, tree_block_rows);
    const uint32_t end_block = range.end / tree_block_rows;
    tree_.add_leaves({range.state, first_block, end_block}, middles);
    tails.push_back({range.state, end_block * tree_block_rows, range.end});
    range.end = first_block * tree_block_rows;
  }
  add_rows(heads, states, context);
  middles.apply(*call_.aggregate, states, nodes_.states(), context);
  add_rows(tails, states, context);
}

void RangeAggregator::add_rows(std::span<const StateRange> ranges, AggregateStates states,
                               AggregateContext& context) const {
  size_t count = 0;
  for (const StateRange& range : ranges) count += range.end - range.begin;
  if (count == 0) return;
  PodArray<uint32_t> rows(nullptr, count);
  PodArray<uint32_t> targets(nullptr, count);
  const uint32_t* order = rows_.order.data();
  uint32_t* next_row = rows.data();
  uint32_t* next_target = targets.data();
  for (const StateRange range : ranges) {
#pragma clang loop vectorize(disable) unroll(disable)  // most ranges have one row
    for (uint32_t place = range.begin; place < range.end; ++place) {
      *next_row++ = order[place];
      *next_target++ = range.state;
    }
  }
  const auto read = [&](const Operand& operand) {
    if (operand.constant) return Vector::constant(*operand.constant, count);
    return rows_.stored.batch.columns[operand.position].take({rows.data(), count});
  };
  if (call_.filter) {
    const PodArray<uint32_t> passed(nullptr, count);
    count = true_rows(read(*call_.filter), passed.data());
    for (size_t i = 0; i < count; ++i) {
      rows[i] = rows[passed[i]];
      targets[i] = targets[passed[i]];
    }
    if (count == 0) return;
  }
  std::vector<Vector> args;
  for (const Operand& arg : call_.args) args.push_back(read(arg));
  call_.aggregate->update(states, {targets.data(), count}, args, context);
}

}  // namespace asofdb

#include "executor/operators/window/range_aggregator.h"

#include <algorithm>

#include "functions/expr/truth.h"

namespace asofdb {
namespace {

constexpr uint32_t tree_block_rows = 32;
constexpr size_t tree_fanout = 8;

}  // namespace

Task<void> RangeAggregator::build_tree(uint32_t largest_partition, OperatorContext context) {
  const size_t longest =
      std::min<size_t>(largest_partition, call_.frames.max_rows().value_or(rows_.size()));
  if (longest <= context.query.batch_rows()) co_return;
  const size_t step = context.query.batch_rows();
  for (size_t span = tree_block_rows; span <= longest; span *= tree_fanout) {
    const size_t count = rows_.size() / span;
    const uint32_t first = tree_.add(count);
    std::vector<Arena>& arenas = arenas_.emplace_back(divide_up(count, step));
    co_await context.for_ranges(count, step, [&](size_t begin, size_t end) {
      AggregateContext aggregate{arenas[begin / step] = Arena(&context.memory()),
                                 context.query.functions};
      std::vector<Range> blocks;
      StateMerges children;
      for (uint32_t node = begin; node < end; ++node) {
        if (level_starts_.empty()) {
          blocks.push_back({node, node * tree_block_rows, (node + 1) * tree_block_rows});
          continue;
        }
        for (size_t child = 0; child < tree_fanout; ++child) {
          children.add(first + node, level_starts_.back() + node * tree_fanout + child);
        }
      }
      add_rows(blocks, tree_.states(), aggregate);
      children.apply(*call_.aggregate, tree_.states(), tree_.states(), aggregate);
    });
    level_starts_.push_back(first);
  }
}

void RangeAggregator::add_nodes(uint32_t state, size_t level, size_t begin, size_t end,
                                StateMerges& merges) const {
  const auto add_run = [&](size_t from, size_t to) {
    for (size_t node = from; node < to; ++node) merges.add(state, level_starts_[level] + node);
  };
  const size_t parents_begin = divide_up(begin, tree_fanout);
  const size_t parents_end = end / tree_fanout;
  if (level + 1 == level_starts_.size() || parents_begin >= parents_end) return add_run(begin, end);
  add_run(begin, parents_begin * tree_fanout);
  add_nodes(state, level + 1, parents_begin, parents_end, merges);
  add_run(parents_end * tree_fanout, end);
}

void RangeAggregator::add(std::span<const Range> ranges, AggregateStates states,
                          AggregateContext& context) const {
  if (level_starts_.empty()) return add_rows(ranges, states, context);
  std::vector<Range> heads(ranges.begin(), ranges.end());
  std::vector<Range> tails;
  StateMerges middles;
  for (Range& range : heads) {
    if (range.end - range.begin < 2 * tree_block_rows) continue;
    const uint32_t first_block = divide_up(range.begin, tree_block_rows);
    const uint32_t end_block = range.end / tree_block_rows;
    add_nodes(range.state, 0, first_block, end_block, middles);
    tails.push_back({range.state, end_block * tree_block_rows, range.end});
    range.end = first_block * tree_block_rows;
  }
  add_rows(heads, states, context);
  middles.apply(*call_.aggregate, states, tree_.states(), context);
  add_rows(tails, states, context);
}

void RangeAggregator::add_rows(std::span<const Range> ranges, AggregateStates states,
                               AggregateContext& context) const {
  size_t count = 0;
  for (const Range& range : ranges) count += range.end - range.begin;
  if (count == 0) return;
  PodArray<uint32_t> rows(nullptr, count);
  PodArray<uint32_t> targets(nullptr, count);
  const uint32_t* order = rows_.order.data();
  uint32_t* next_row = rows.data();
  uint32_t* next_target = targets.data();
  for (const Range range : ranges) {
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

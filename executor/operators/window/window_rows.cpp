#include "executor/operators/window/window_rows.h"

#include <algorithm>

#include "common/vector/vector_builder.h"
#include "executor/rows/key_changes.h"
#include "executor/rows/select_rows.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

bool are_keys_equal(const SortedBatch& sorted, const Positions& keys, uint32_t a, uint32_t b) {
  const uint32_t rows[] = {sorted.order[a], sorted.order[b]};
  uint8_t differs = 0;
  for (const uint32_t key : keys)
    mark_changes(sorted.stored.batch.columns[key].take(rows), &differs);
  return differs == 0;
}

// Adds the places in (first, last] whose keys differ from the place before.
void add_key_changes(const SortedBatch& sorted, const Positions& keys, uint32_t first,
                     uint32_t last, PodArray<uint32_t>& starts) {
  if (are_keys_equal(sorted, keys, first, last)) return;
  const uint32_t count = last - first;
  std::vector<uint8_t> changes(count);
  for (const uint32_t key : keys) mark_changes(sorted.read(key, first, count + 1), changes.data());
  uint32_t* added = starts.extend(count);
  const uint32_t found = select_rows(count, added, [&](size_t i) { return changes[i] != 0; });
  for (uint32_t& start : std::span(added, found)) start += first + 1;
  starts.resize(starts.size() - count + found);
}

// Where each run of equal keys starts, and then the number of rows.
Task<PodArray<uint32_t>> find_run_starts(const SortedBatch& sorted, Positions keys,
                                         OperatorContext context) {
  const size_t step = context.task_rows();
  const size_t batch_rows = context.query.batch_rows();
  const size_t pairs = std::max(sorted.size(), 1U) - 1;
  std::vector<PodArray<uint32_t>> parts(divide_up(pairs, step));
  co_await context.for_ranges(pairs, step, [&](size_t begin, size_t end) {
    PodArray<uint32_t> starts(&context.memory());
    for (size_t first = begin; first < end; first += batch_rows) {
      add_key_changes(sorted, keys, first, std::min(end, first + batch_rows), starts);
    }
    parts[begin / step] = std::move(starts);
  });
  std::vector<size_t> offsets{1};
  for (const auto& part : parts) offsets.push_back(offsets.back() + part.size());
  PodArray<uint32_t> starts(&context.memory(), offsets.back() + 1);
  starts[0] = 0;
  starts.back() = sorted.size();
  co_await context.for_each(parts.size(),
                            [&](size_t i) { std::ranges::copy(parts[i], &starts[offsets[i]]); });
  co_return starts;
}

uint32_t run_at(const PodArray<uint32_t>& starts, uint32_t place) {
  return std::upper_bound(starts.begin(), starts.end(), place) - starts.begin() - 1;
}

}  // namespace

Operand::Operand(const ExprPtr& expr, InputColumns& columns, const FunctionContext& functions) {
  if (columns_of(*expr).empty() && !is_volatile(*expr) && !can_fail(*expr)) {
    constant = evaluate_constant(expr, functions);
  } else {
    position = columns.add(expr);
  }
}

Task<WindowRows> WindowRows::make(SortedBatch sorted, Positions partition_keys,
                                  std::optional<Positions> order_keys, OperatorContext context) {
  WindowRows rows;
  rows.sorted_ = std::move(sorted);
  rows.partition_starts_ = co_await find_run_starts(rows.sorted_, partition_keys, context);
  if (order_keys) {
    std::ranges::copy(*order_keys, std::back_inserter(partition_keys));
    rows.group_starts_ = co_await find_run_starts(rows.sorted_, partition_keys, context);
  }
  co_return rows;
}

uint32_t WindowRows::largest_partition() const {
  uint32_t largest = 0;
  for (size_t i = 1; i < partition_starts_.size(); ++i) {
    largest = std::max(largest, partition_starts_[i] - partition_starts_[i - 1]);
  }
  return largest;
}

PlaceContext WindowRows::context_of(uint32_t first, uint32_t count) const {
  PlaceContext context{first, count};
  for (const uint32_t* start = &partition_starts_[run_at(partition_starts_, first)];
       context.partition_begin.size() < count; ++start) {
    const uint32_t filled = std::min(start[1] - first, count);
    context.partition_begin.resize(filled, start[0]);
    context.partition_end.resize(filled, start[1]);
  }
  if (group_starts_.empty()) return context;
  context.group_starts = group_starts_.data();
  context.peer_group.resize(count);
  context.partition_first_group.resize(count);
  uint32_t group = run_at(group_starts_, first);
  uint32_t first_group = run_at(group_starts_, context.partition_begin[0]);
  for (uint32_t i = 0; i < count; ++i) {
    group += group_starts_[group + 1] == first + i ? 1 : 0;
    if (context.partition_begin[i] == first + i) first_group = group;
    context.peer_group[i] = group;
    context.partition_first_group[i] = first_group;
  }
  return context;
}

Vector WindowRows::gather(const Operand& operand, std::span<uint32_t> places) const {
  const uint32_t* order = sorted_.order.data();
  for (uint32_t& place : places) place = place == null_row ? null_row : order[place];
  return take_or_null(operand.constant
                          ? Vector::constant(*operand.constant, sorted_.stored.batch.size)
                          : sorted_.stored.batch.columns[operand.position],
                      places);
}

}  // namespace asofdb

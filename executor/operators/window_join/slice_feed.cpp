#include "executor/operators/window_join/slice_feed.h"

#include <algorithm>
#include <utility>

#include "common/memory/heap.h"
#include "common/vector/indexed_loop.h"
#include "executor/operators/input_columns.h"
#include "executor/operators/window_join/piece_kernels.h"
#include "functions/expr/expr_analysis.h"
#include "functions/expr/truth.h"

namespace asofdb {
namespace {

ExprList call_operands(const WindowJoin& node) {
  ExprList operands;
  for (const AggregateCall& call : node.calls) {
    for (const ExprPtr& arg : call.args) operands.push_back(only_where(call.filter, arg));
    if (call.filter) operands.push_back(call.filter);
  }
  return operands;
}

}  // namespace

ColumnList aggregated_columns(const WindowJoin& node) {
  ColumnSet columns = columns_of(*make_and(node.extra_conjuncts));
  for (const ExprPtr& operand : call_operands(node)) add_columns_of(*operand, columns);
  return {columns.begin(), columns.end()};
}

SliceFeed::SliceFeed(const WindowJoin& node, Side& right, const RangeSetup& setup)
    : node_(node),
      join_(setup.context),
      reader_(right.open()),
      needs_time_order_(std::ranges::any_of(node.calls, &AggregateFunction::is_order_sensitive,
                                            &AggregateCall::function)),
      rows_(join_.memory()),
      sorted_(join_.memory()),
      payload_(setup.shape.right.payload_types(), join_),
      stored_groups_(&join_.memory()),
      conjuncts_(node.extra_conjuncts, aggregated_columns(node), join_.query.functions),
      operands_(call_operands(node), aggregated_columns(node), join_.query.functions),
      listed_rows_(nullptr, join_.query.batch_rows()),
      filtered_groups_(nullptr, join_.query.batch_rows()) {}

Task<void> SliceFeed::read(size_t slice) {
  join_.query.check_in();
  co_await YieldPoint{join_.query.scheduler};
  co_await reader_->read(slice, rows_);
  rows_.keys.resize(rows_.size(), first_matching_key);
  is_sorted_ = false;
  if (needs_time_order_) sort();
}

void SliceFeed::sort() {
  if (!std::exchange(is_sorted_, true)) sorted_.sort(rows_);
}

void SliceFeed::feed(std::span<uint32_t> groups, CallStates& states) {
  const HeapWatch watch;
  const uint32_t* order = is_sorted_ ? sorted_.order() : nullptr;
  if (order == nullptr) return feed_as_stored(groups, states);
  if (needs_time_order_) return feed_in_time_order(groups, states);
  stored_groups_.resize(groups.size());
  for_each_index({order, groups.size()}, [groups, stored = stored_groups_.data()](
                                             size_t i, uint32_t row) { stored[row] = groups[i]; });
  feed_as_stored(stored_groups_, states);
}

void SliceFeed::feed_in_time_order(std::span<uint32_t> groups, CallStates& states) {
  payload_.decode_all(*reader_, rows_, 0);
  const Batch payload = payload_.finish();
  for (uint32_t first = 0; first < groups.size(); first += join_.query.batch_rows()) {
    join_.query.cancellation.check();
    const uint32_t count = std::min(join_.query.batch_rows(), rows_.size() - first);
    const std::span rows(listed_rows_.data(),
                         keep_rows_with_pieces(groups.subspan(first, count), listed_rows_.data()));
    for (uint32_t& row : rows) row = sorted_.order()[first + row];
    if (!rows.empty()) feed_batch(payload.take(rows), &groups[first], states);
  }
}

void SliceFeed::feed_as_stored(std::span<uint32_t> groups, CallStates& states) {
  uint32_t piece_begin = 0;
  for (size_t piece = 0; piece < rows_.piece_ends.size(); ++piece) {
    const uint32_t piece_end = rows_.piece_ends[piece];
    for (uint32_t row = piece_begin; row < piece_end; row += join_.query.batch_rows()) {
      join_.query.cancellation.check();
      const uint32_t count = std::min(join_.query.batch_rows(), piece_end - row);
      const uint32_t kept = keep_rows_with_pieces(groups.subspan(row, count), listed_rows_.data());
      if (kept == 0) continue;
      feed_batch(read_payload(piece, {row - piece_begin, count}, kept), &groups[row], states);
    }
    piece_begin = piece_end;
  }
}

// The first `kept` of `listed_rows_`, which count from the start of the batch.
Batch SliceFeed::read_payload(size_t piece, Selection batch, uint32_t kept) {
  if (kept == batch.count) return reader_->payload(piece, batch);
  const std::span rows(listed_rows_.data(), kept);
  // Decoding in bulk is several times as fast as picking rows.
  if (kept * 8 >= batch.count) return reader_->payload(piece, batch).take(rows);
  for (uint32_t& row : rows) row += batch.begin;
  return reader_->payload(piece, {0, kept, rows.data()});
}

// Writes the groups of the first `count` of `listed_rows_`, and returns those rows.
Rows SliceFeed::select(uint32_t count, const uint32_t* groups, uint32_t* selected_groups) const {
  for (uint32_t i = 0; i < count; ++i) selected_groups[i] = groups[listed_rows_[i]];
  return {listed_rows_.data(), count};
}

void SliceFeed::feed_batch(Batch rows, uint32_t* groups, CallStates& states) {
  if (!node_.extra_conjuncts.empty()) {
    const uint32_t count = conjuncts_.select(rows, listed_rows_.data());
    if (count == 0) return;
    if (count < rows.size) rows = rows.take(select(count, groups, groups));
  }
  std::vector<Vector> operands = operands_.evaluate(rows);
  AggregateContext context = states.context();
  auto next = operands.begin();
  for (size_t index = 0; index < node_.calls.size(); ++index) {
    const AggregateCall& call = node_.calls[index];
    const std::span args(next, call.args.size());
    next += static_cast<ptrdiff_t>(args.size());
    Rows targets(groups, rows.size);
    if (call.filter) {
      const Rows passed =
          select(true_rows(*next++, listed_rows_.data()), groups, filtered_groups_.data());
      if (passed.empty()) continue;
      for (Vector& arg : args) arg = arg.take(passed);
      targets = {filtered_groups_.data(), passed.size()};
    }
    call.function->update(states.of(index), targets, args, context);
  }
}

}  // namespace asofdb

#include "executor/operators/window/window.h"

#include <algorithm>

#include "executor/operators/window/sorted_window.h"

namespace asofdb {
namespace {

// A filter on a partition key drops whole partitions, which changes no other row's result.
OpenContext context_for_window_input(const Window& window, const OpenContext& context) {
  OpenContext input = context.for_input({});
  for (const ExprPtr& key : window.partition_keys) {
    if (key->is(ExprKind::Column))
      forward_filters(context.filters, key->column, *key, input.filters);
  }
  return input;
}

// Whether the conjunct passes no value of the column above 1.
bool caps_at_one(const Expr& conjunct, ColumnId column) {
  if (!conjunct.is(ExprKind::Compare)) return false;
  const Expr& left = *conjunct.args[0];
  const Expr& right = *conjunct.args[1];
  if (!left.is(ExprKind::Column) || left.column != column) return false;
  if (!right.is(ExprKind::Constant) || right.value.is_null()) return false;
  if (conjunct.op == CompareOp::Less) return right.value.as_integer() <= 2;
  return (conjunct.op == CompareOp::Equal || conjunct.op == CompareOp::LessEqual) &&
         right.value.as_integer() <= 1;
}

bool needs_only_first_rows(const Window& window, const ExprList& conjuncts) {
  const auto ranks = [](const WindowCall& call) {
    return call.function == WindowFunction::RowNumber || call.function == WindowFunction::Rank ||
           call.function == WindowFunction::DenseRank;
  };
  const auto is_capped = [&](const WindowCall& call) {
    return std::ranges::any_of(
        conjuncts, [&](const ExprPtr& conjunct) { return caps_at_one(*conjunct, call.column); });
  };
  return !window.order.empty() && std::ranges::all_of(window.calls, ranks) &&
         std::ranges::any_of(window.calls, is_capped);
}

}  // namespace

Task<Stream> open_window(const Window& window, OpenContext context) {
  co_return co_await open_filtered_window(window, {}, std::move(context));
}

Task<Stream> open_filtered_window(const Window& window, const ExprList& conjuncts,
                                  OpenContext context) {
  const OperatorContext work(context.query, window);
  InputColumns columns(context.query);
  ColumnSet passed_on = context.needed;
  for (const WindowCall& call : window.calls) passed_on.remove(call.column);
  Stream stream{{}, {passed_on.begin(), passed_on.end()}};

  WindowLayout layout;
  layout.output = columns.add_all(stream.columns);
  layout.partition_keys = columns.add_all_comparable(window.partition_keys);
  std::vector<SortBy> keys;
  for (const uint32_t position : layout.partition_keys) keys.push_back({position});
  Positions order_keys;
  for (const SortBy& key : add_sort_keys(columns, window.order)) {
    keys.push_back(key);
    order_keys.push_back(key.position);
  }
  for (const WindowCall& call : window.calls) {
    if (!context.needed.contains(call.column)) continue;
    layout.calls.emplace_back(call, window, columns, context.query.functions);
    if (layout.calls.back().needs_peer_groups()) layout.peer_keys = order_keys;
    stream.columns.push_back(call.column);
  }
  layout.types = columns.types();

  Stream input =
      co_await columns.open(window.input(), context_for_window_input(window, context), work.stats);
  SortSpec spec{layout.types, std::move(keys)};
  if (needs_only_first_rows(window, conjuncts)) spec.first_of_groups = window.partition_keys.size();
  auto sorted = co_await sort_stream(std::move(input), std::move(spec), work);
  stream.append_rows_of(evaluate_window(std::move(layout), std::move(sorted), work));
  co_return stream;
}

}  // namespace asofdb

#include "executor/operators/window/window.h"

#include <algorithm>
#include <optional>

#include "executor/operators/window/running_window.h"
#include "executor/operators/window/sorted_window.h"
#include "planner/properties/ranked_rows.h"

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
  for (const SortBy& key : add_sort_keys(columns, window.tie_breakers)) keys.push_back(key);
  const std::vector<SortBy> keys_in_partition(keys.begin() + layout.partition_keys.size(),
                                              keys.end());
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
  if (const std::optional<uint32_t> rows = ranked_rows_needed(window, conjuncts)) {
    spec.first_of_groups = window.partition_keys.size();
    spec.rows_per_group = *rows;
  }
  auto sorted = co_await sort_stream(std::move(input), std::move(spec), work);
  std::optional<Stream> results;
  if (BatchList* rows = window.may_keep_input_order ? sorted->rows_to_sort() : nullptr) {
    results = co_await try_running_window(layout, keys_in_partition, *rows, work);
  }
  stream.append_rows_of(results ? *std::move(results)
                                : evaluate_window(std::move(layout), std::move(sorted), work));
  co_return stream;
}

}  // namespace asofdb

#include "executor/operators/view/read_view.h"

#include <algorithm>
#include <utility>

#include "executor/operators/input_columns.h"
#include "executor/operators/view/change_finder.h"
#include "executor/rows/positions.h"
#include "executor/scan/scan_filters.h"
#include "planner/optimizer.h"
#include "planner/plan/plan_edit.h"
#include "planner/views/view_plans.h"

namespace asofdb {
namespace {

using ViewSnapshots = std::vector<std::shared_ptr<const TableSnapshot>>;

// The plan by which one scan reads its view, and what that runs in.
struct ViewRead {
  ViewRead(const IncrementalView& view, const QueryContext& outer, ViewSnapshots seen)
      : snapshots(std::move(seen)),
        functions(view.context_within(outer.functions)),
        query{outer.scheduler, outer.cancellation, functions,         plan.columns,
              outer.memory,    outer.stats,        outer.spill_space, {outer.transaction.rows},
              outer.is_timed,  outer.ticket} {}

  ViewSnapshots snapshots;
  FunctionContext functions;
  Plan plan;
  QueryContext query;
};

TimeSpans times_failing(const ColumnFilter& filter) {
  if (filter.kind == ColumnFilter::Kind::IsNull) return TimeSpans({}, true).complement();
  const auto time_of = [](const Value& value) { return static_cast<int64_t>(value.as_integer()); };
  std::vector<TimeBounds> passing;
  for (const Value& value : filter.values) passing.push_back({time_of(value), time_of(value)});
  if (filter.kind != ColumnFilter::Kind::In) {
    TimeBounds& span = passing.emplace_back(TimeBounds{earliest_time, latest_time});
    if (filter.lower) span.first = time_of(filter.lower->value);
    if (filter.upper) span.last = time_of(filter.upper->value);
    if (filter.lower && !filter.lower->inclusive && span.first < latest_time) ++span.first;
    if (filter.upper && !filter.upper->inclusive && span.last > earliest_time) --span.last;
  }
  TimeSpans times(std::move(passing));
  times.close_gaps(max_changed_spans);
  return times.complement();
}

TimeSpans unwanted_times(const FunctionScan& scan, const IncrementalView& view,
                         const ExprList& tests) {
  const auto time = std::ranges::find(scan.columns, view.time_position, &ScanColumn::index);
  TimeSpans unwanted;
  for (const ExprPtr& test : tests) {
    const auto [column, filter] = *as_column_filter(*test);
    if (time != scan.columns.end() && column == time->id) unwanted.add(times_failing(filter));
  }
  return unwanted;
}

// Leaves the plan with the scan's columns, in the scan's order.
void fit_to_scan(Plan& plan, const FunctionScan& scan, ExprList tests) {
  const std::vector<ResultColumn> all = std::exchange(plan.result, {});
  ColumnMap renamed;
  for (const auto& [id, index] : scan.columns) {
    plan.result.push_back(all[index]);
    renamed[id] = all[index].column;
  }
  for (ExprPtr& test : tests) test = rename_columns(test, renamed);
  plan.root = make_filter(std::move(plan.root), std::move(tests));
}

Task<void> plan_read(ViewRead& read, const FunctionScan& scan, const IncrementalView& view,
                     ExprList tests, QueryContext& outer) {
  const ScannedRows& rows = outer.transaction.rows;
  // Its queries run within this one's memory, and so under its place in the memory queue.
  const QueryEnvironment environment{outer.scheduler, outer.memory, outer.spill_space, {rows}};
  ChangeFinder finder(environment, outer.functions);
  TimeSpans changed = co_await finder.changed_times(view);
  const TimeSpans stored = changed.complement();
  changed.remove(unwanted_times(scan, view, tests));
  read.plan = plan_view_rows(view, stored, changed, read.functions, rows);
  fit_to_scan(read.plan, scan, std::move(tests));
  optimize(read.plan, {view.functions, read.functions, rows});
  outer.stats.of(scan).set_strategy(fmt::format(
      "changed spans: {}",
      changed.spans().size() + (changed.has_null() && !changed.is_everything() ? 1 : 0)));
}

}  // namespace

Task<Stream> open_view(const FunctionScan& scan, ExprList hints, OpenContext context) {
  const IncrementalView& view = *IncrementalView::read_by(scan);
  OperatorStats& stats = context.query.stats.of(scan);
  ViewSnapshots snapshots;
  for_each_scanned_table(view, [&](const TablePtr& table) {
    snapshots.push_back(context.query.transaction.rows.of(*table));
  });
  // A scan opens again in each round of a recursion, and with other rows in each attempt at a
  // write.
  auto read = std::static_pointer_cast<ViewRead>(stats.subplan);
  if (!read || read->snapshots != snapshots) {
    read = std::make_shared<ViewRead>(view, context.query, std::move(snapshots));
    std::erase_if(hints, [](const ExprPtr& hint) { return !as_column_filter(*hint); });
    co_await plan_read(*read, scan, view, std::move(hints), context.query);
    stats.subplan = read;
  }

  ColumnList inner;
  RuntimeFilters filters;
  for (size_t i = 0; i < scan.columns.size(); ++i) {
    inner.push_back(read->plan.result[i].column);
    forward_filters(context.filters, scan.columns[i].id, *read->plan.columns.ref(inner.back()),
                    filters);
  }
  Stream stream = co_await open_stream(*read->plan.root,
                                       {read->query, ColumnSet(inner), std::move(filters), {}});
  select_columns(stream, positions_of(inner, stream.columns), ids_of(scan.columns), &stats);
  co_return stream;
}

}  // namespace asofdb

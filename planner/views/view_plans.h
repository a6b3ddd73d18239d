#pragma once

#include <optional>
#include <vector>

#include "planner/plan/incremental_view.h"
#include "planner/plan/scanned_rows.h"

// The plans that read and store incremental views. They are copies of parts of a view's own query
// with filters on its time, and not yet optimized. Each `context` has the view's settings.
namespace asofdb {

// The view's stored rows at some times and its query's at others, in the columns of its table. Rows
// of one time come in written order, so that their ties are the same once they are stored.
Plan plan_view_rows(const IncrementalView& view, const TimeSpans& stored, const TimeSpans& computed,
                    const FunctionContext& context, const ScannedRows& rows);

// Together they delete the stored rows at these times.
std::vector<Plan> plan_stored_deletes(const IncrementalView& view, const TimeSpans& times);

// A history table's rows (see view_history.h): `inserted`, which has these columns, after the
// horizon and the view's rows before it. `result` are the columns that the plan is to have.
PlanPtr plan_history_rows(const IncrementalView& view, const Value& horizon, PlanPtr inserted,
                          ColumnList inserted_columns, ColumnList result, ColumnTable& columns);
// Of the rows that have been inserted into a history table, one row: the greatest horizon, the
// least and the greatest time, the number of rows that give no horizon, and how many of those have
// a time.
Plan plan_inserted_history_summary(const IncrementalView& view, const TablePtr& history,
                                   const FunctionContext& context);
// Those that give no horizon, in the view's columns.
Plan plan_inserted_history(const IncrementalView& view, const TablePtr& history,
                           const FunctionContext& context);

// For right rows that have changed in a span of their source's time: how far beyond it, later or
// earlier, each key that they have or had has another row. The one result row has the farthest of
// those right times, the number of keys, and the number that have such a row. Nothing if a removed
// key cannot be computed. The link is bounded by keys.
std::optional<Plan> plan_next_rows_of_keys(const IncrementalView& view, const AsofLink& link,
                                           const RowChanges& changes, TimeBounds span,
                                           int64_t right_time, bool is_later,
                                           const FunctionContext& context);

// Its one row has the greatest left time, among the rows of `left` in a span of its source's time,
// whose match has a right time up to the given one.
Plan plan_last_left_time(const IncrementalView& view, const TimePath& left, const AsofLink& link,
                         TimeBounds span, int64_t right_time, const FunctionContext& context);

}  // namespace asofdb

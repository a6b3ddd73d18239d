#pragma once

#include <optional>
#include <vector>

#include "planner/plan/incremental_view.h"
#include "planner/plan/scanned_rows.h"
#include "storage/journal/view_state.h"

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
// bounds of the view's history and its rows there. `result` are the columns that the plan is to
// have. The state has a horizon.
PlanPtr plan_history_rows(const IncrementalView& view, const ViewState& state, PlanPtr inserted,
                          ColumnList inserted_columns, ColumnList result, ColumnTable& columns);
// Of the rows that have been inserted into a history table, those that give bounds: the first time
// of each span, or NULL for the one before the horizon, and its end.
Plan plan_inserted_history_bounds(const IncrementalView& view, const TablePtr& history,
                                  const FunctionContext& context);
// Of the others, one row: the least time, their number, and how many of them are at these times.
Plan plan_inserted_history_summary(const IncrementalView& view, const TablePtr& history,
                                   const TimeSpans& times, const FunctionContext& context);
// Those others, in the view's columns.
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

// The left time of each row of `left`, in a span of its source's time, whose match has one of these
// right times.
Plan plan_matching_left_times(const IncrementalView& view, const TimePath& left,
                              const AsofLink& link, TimeBounds span, const TimeSpans& right_times,
                              const FunctionContext& context);

}  // namespace asofdb

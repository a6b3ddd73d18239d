#pragma once

#include <functional>
#include <map>
#include <vector>

#include "executor/query.h"
#include "planner/plan/incremental_view.h"

namespace asofdb {

// Each takes a branch of a plan.
constexpr size_t max_changed_spans = 128;

// Works out at which times the stored rows of incremental views may differ from their queries, in
// the snapshot of the environment's rows. It takes what the journals say of each source, and
// follows that along the view's path. Times are the view's own. One coroutine at a time may use it.
class ChangeFinder {
 public:
  // Both must outlive it. Queries tell how far a change to an ASOF join's right side reaches.
  // Without `runs_queries` it takes that to have no end, and never suspends if the transaction
  // wrote nothing.
  ChangeFinder(const QueryEnvironment& environment, const FunctionContext& statement,
               bool runs_queries = true)
      : environment_(environment), statement_(statement), runs_queries_(runs_queries) {}

  // The times whose stored rows may be out of date. The view's history is never among them.
  Task<TimeSpans> changed_times(const IncrementalView& view);
  // The part of those that journals will not tell of later: see ViewState.
  Task<TimeSpans> unsettled_times(const IncrementalView& view);

  // The times at which the view's query may give other rows without the table's rows before the
  // cut. The view's paths reach the table only by the column of the cut.
  Task<TimeSpans> times_made_from(const IncrementalView& view, Oid table, int64_t cut);

 private:
  enum class Changes : uint8_t { All, Unsettled };
  struct Walk;

  Task<TimeSpans> times_of(const IncrementalView& view, Changes which);
  Task<RowChanges> changes_to(const ViewSource& source, const Walk& walk);
  // These give times of the path's source.
  Task<RowChanges> changes_along(const TimePath& path, const Walk& walk);
  Task<TimeSpans> expiring_along(const TimePath& path, Oid table, int64_t cut, const Walk& walk);
  // These give left times.
  Task<TimeSpans> reach_of(const AsofLink& link, const RowChanges& changes, const Walk& walk);
  Task<int64_t> reach_beyond(const AsofLink& link, const RowChanges& changes, TimeBounds span,
                             int64_t right_time, bool is_later, const Walk& walk);
  // Of the rows that match one of the expiring right rows, which have these right times.
  Task<TimeSpans> matching_left_times(const TimePath& path, const AsofLink& link,
                                      const RowChanges& expiring, const TimeSpans& right_times,
                                      const Walk& walk);

  const QueryEnvironment& environment_;
  const FunctionContext& statement_;
  bool runs_queries_;
  std::map<Oid, TimeSpans> changed_;  // by view
};

// Optimizes and runs a plan over the environment's rows.
Task<void> for_each_batch_of(Plan plan, const FunctionRegistry& registry,
                             const FunctionContext& functions, QueryEnvironment environment,
                             std::function<void(const Batch&)> visit);
// The same for a plan that has one row.
Task<std::vector<Value>> only_row_of(Plan plan, const FunctionRegistry& registry,
                                     const FunctionContext& functions,
                                     QueryEnvironment environment);

}  // namespace asofdb

#include "executor/operators/view/change_finder.h"

#include <algorithm>
#include <optional>

#include "functions/asof/asof_distance.h"
#include "planner/optimizer.h"
#include "planner/views/definitions_hash.h"
#include "planner/views/time_map.h"
#include "planner/views/view_plans.h"
#include "storage/journal/snapshot_changes.h"
#include "storage/journal/view_state.h"
#include "storage/table/partitions.h"

namespace asofdb {
namespace {

// Reading this many more rows costs about as much as planning another span.
constexpr uint64_t rows_worth_a_span = 4096;

// The time in which the table has that many rows, or a small part of its rows if that is less.
uint64_t negligible_gap(const TableSnapshot& rows, uint32_t column) {
  const MergedStats all = rows.stats(column);
  if (all.stats.min.is_null()) return 0;
  const TimeBounds bounds = time_bounds(all.stats);
  uint64_t extent = all.stats.spans.empty() ? time_between(bounds.first, bounds.last) : 0;
  for (const ComparableSpan span : all.stats.spans) extent += span.extent();
  return extent / std::max<uint64_t>(all.row_count / rows_worth_a_span, 2 * max_changed_spans);
}

bool has_rows_beyond(const TableSnapshot& rows, uint32_t column, TimeBounds span, bool is_later) {
  const ColumnStats stats = rows.stats(column).stats;
  if (stats.min.is_null()) return false;
  return is_later ? time_bounds(stats).last > span.last : time_bounds(stats).first < span.first;
}

int64_t clamped_time(Int128 time) {
  return static_cast<int64_t>(std::clamp<Int128>(time, earliest_time, latest_time));
}

int64_t integer_in(const Value& time) {
  return static_cast<int64_t>(time.as_integer());
}

TimeSpans without_history(TimeSpans times, const ViewState& state) {
  times.close_gaps(max_changed_spans);
  times.remove(state.history());
  return times;
}

}  // namespace

struct ChangeFinder::Walk {
  Walk(const IncrementalView& walked, const ChangeFinder& finder, Changes changes)
      : view(walked),
        rows(finder.environment_.transaction.rows),
        state(*rows.of(*view.table)->view_state()),
        functions(view.context_within(finder.statement_)),
        which(changes) {}

  TimeMap map(const ExprPtr& time, const TimePath& path) const {
    return {time, path.column, functions};
  }

  const IncrementalView& view;
  const ScannedRows& rows;
  const ViewState& state;
  FunctionContext functions;
  Changes which;
};

Task<TimeSpans> ChangeFinder::changed_times(const IncrementalView& view) {
  if (const auto known = changed_.find(view.table->oid); known != changed_.end()) {
    co_return known->second;
  }
  TimeSpans times = co_await times_of(view, Changes::All);
  co_return changed_[view.table->oid] = std::move(times);
}

Task<TimeSpans> ChangeFinder::unsettled_times(const IncrementalView& view) {
  return times_of(view, Changes::Unsettled);
}

Task<TimeSpans> ChangeFinder::times_of(const IncrementalView& view, Changes which) {
  const Walk walk(view, *this, which);
  TimeSpans times = which == Changes::All ? walk.state.unsettled : TimeSpans();
  if (which == Changes::All && walk.state.definitions_hash != definitions_hash(view)) {
    times = TimeSpans::everything();
  }
  for (const ViewSource& small : view.small_tables) {
    if (!(co_await changes_to(small, walk)).times.empty()) times = TimeSpans::everything();
  }
  if (!times.is_everything()) {
    const RowChanges changes = co_await changes_along(view.path, walk);
    times.add(walk.map(view.path.time, view.path).image(changes.times));
  }
  co_return without_history(std::move(times), walk.state);
}

Task<RowChanges> ChangeFinder::changes_to(const ViewSource& source, const Walk& walk) {
  const TableSnapshot& rows = *walk.rows.of(*source.table);
  const int64_t may_expire_before = walk.state.may_expire_before(source.table->storage_id);
  RowChanges changes = co_await uncommitted_changes(rows, source.subject, may_expire_before);
  if (walk.which == Changes::All) {
    changes.add(committed_changes(rows, source.subject, walk.state.commit, may_expire_before));
  }
  if (source.view) changes.times.add(co_await changed_times(*source.view));
  co_return changes;
}

Task<RowChanges> ChangeFinder::changes_along(const TimePath& path, const Walk& walk) {
  RowChanges changes = co_await changes_to(path.source, walk);
  for (const AsofLink& link : path.joins) {
    const RowChanges right = co_await changes_along(link.right, walk);
    const TimeSpans left_times = co_await reach_of(link, right, walk);
    changes.times.add(walk.map(link.left_time, path).preimage(left_times));
  }
  if (changes.times.spans().size() > 1) {
    changes.times.close_gaps(max_changed_spans,
                             negligible_gap(*walk.rows.of(*path.source.table), path.position));
  }
  co_return changes;
}

// The left times whose match may differ because of these changes to the join's right side. A right
// row with a NULL time matches nothing, and so affects none.
Task<TimeSpans> ChangeFinder::reach_of(const AsofLink& link, const RowChanges& changes,
                                       const Walk& walk) {
  std::vector<TimeBounds> reached;
  TimeMap to_join = walk.map(link.right.time, link.right);
  for (const TimeBounds span : changes.times.spans()) {
    const TimeSpans in_join = to_join.image(TimeSpans({span}, false));
    if (in_join.empty()) continue;
    TimeBounds times = in_join.spans()[0];
    if (link.join->direction != AsofDirection::Backward) {
      times.first = co_await reach_beyond(link, changes, span, times.first, false, walk);
    }
    const bool reaches_later = link.join->direction != AsofDirection::Forward;
    if (reaches_later)
      times.last = co_await reach_beyond(link, changes, span, times.last, true, walk);
    reached.push_back(times);
  }
  co_return TimeSpans(std::move(reached));
}

// How far later or earlier than `right_time` a left row can still match a changed right row: up to
// the tolerance, or to the next right row with the same key.
Task<int64_t> ChangeFinder::reach_beyond(const AsofLink& link, const RowChanges& changes,
                                         TimeBounds span, int64_t right_time, bool is_later,
                                         const Walk& walk) {
  const AsofJoin& join = *link.join;
  const int64_t endless = is_later ? latest_time : earliest_time;
  if (right_time == endless) co_return endless;
  if (join.tolerance) {
    const std::optional<Int128> reach =
        tolerance_reach(join.right_time->type, join.tolerance, walk.functions);
    if (reach) co_return clamped_time(is_later ? right_time + *reach : right_time - *reach);
  }
  if (!runs_queries_ || !link.is_bounded_by_keys ||
      (changes.has_unlisted_keys && !link.keys.empty()) ||
      !has_rows_beyond(*walk.rows.of(*link.right.source.table), link.right.position, span,
                       is_later)) {
    co_return endless;
  }
  std::optional<Plan> plan =
      plan_next_rows_of_keys(walk.view, link, changes, span, right_time, is_later, walk.functions);
  if (!plan) co_return endless;
  const std::vector<Value> found =
      co_await only_row_of(*std::move(plan), walk.view.functions, walk.functions, environment_);
  if (found[1] != found[2]) co_return endless;
  co_return found[0].is_null() ? right_time : integer_in(found[0]);
}

Task<TimeSpans> ChangeFinder::times_made_from(const IncrementalView& view, Oid table, int64_t cut) {
  const Walk walk(view, *this, Changes::All);
  const TimeSpans in_source = co_await expiring_along(view.path, table, cut, walk);
  co_return walk.map(view.path.time, view.path).image(in_source);
}

Task<TimeSpans> ChangeFinder::expiring_along(const TimePath& path, Oid table, int64_t cut,
                                             const Walk& walk) {
  TimeSpans times = path.source.table->oid == table ? TimeSpans::before(cut) : TimeSpans();
  for (const AsofLink& link : path.joins) {
    const RowChanges right{co_await expiring_along(link.right, table, cut, walk)};
    const TimeSpans in_join = walk.map(link.right.time, link.right).image(right.times);
    if (in_join.empty()) continue;
    TimeSpans left_times = co_await matching_left_times(path, link, right, in_join, walk);
    left_times.add(TimeSpans({{earliest_time, in_join.spans()[0].last}}, false));
    times.add(walk.map(link.left_time, path).preimage(left_times));
  }
  co_return times;
}

// Rows that are dated in the future are left out. One from a bad clock would make history of the
// present.
Task<TimeSpans> ChangeFinder::matching_left_times(const TimePath& path, const AsofLink& link,
                                                  const RowChanges& expiring,
                                                  const TimeSpans& right_times, const Walk& walk) {
  TimeSpans candidates = co_await reach_of(link, expiring, walk);
  candidates.remove(TimeSpans({{earliest_time, right_times.spans()[0].last}}, false));
  if (const Type type = link.left_time->type; !type.is_integer()) {
    candidates.remove(
        TimeSpans({{time_of_timestamp(statement_.transaction_start, type), latest_time}}, false));
  }
  candidates = walk.map(link.left_time, path).preimage(candidates);
  TimeSpans found;
  if (candidates.empty()) co_return found;
  const auto add_times = [&](const Batch& batch) {
    std::vector<TimeBounds> instants;
    for (const int64_t time : times_in(batch.columns[0])) instants.push_back({time, time});
    found.add(TimeSpans(std::move(instants)));
    found.close_gaps(max_kept_spans);
  };
  const TimeBounds span{candidates.spans().front().first, candidates.spans().back().last};
  co_await for_each_batch_of(
      plan_matching_left_times(walk.view, path, link, span, right_times, walk.functions),
      walk.view.functions, walk.functions, environment_, add_times);
  co_return found;
}

Task<void> for_each_batch_of(Plan plan, const FunctionRegistry& registry,
                             const FunctionContext& functions, QueryEnvironment environment,
                             std::function<void(const Batch&)> visit) {
  environment.transaction = {environment.transaction.rows};
  optimize(plan, {registry, functions, environment.transaction.rows});
  Query query(std::make_shared<const Plan>(std::move(plan)), functions, environment);
  while (const std::optional<ResultChunk> chunk = co_await query.next(functions.cancellation)) {
    visit(chunk->batch);
  }
}

Task<std::vector<Value>> only_row_of(Plan plan, const FunctionRegistry& registry,
                                     const FunctionContext& functions,
                                     QueryEnvironment environment) {
  std::vector<Value> row;
  const auto take_row = [&](const Batch& batch) {
    for (const Vector& column : batch.columns) row.push_back(column.value_at(0));
  };
  co_await for_each_batch_of(std::move(plan), registry, functions, std::move(environment),
                             take_row);
  co_return row;
}

}  // namespace asofdb

// A view is kept by time. From a result column, the trace goes down the plan to the column of one
// source that it follows from. Each node on the way must keep the rows of different times apart:
//
//   Filter, Project, Sort   do so row for row
//   Aggregate               if the time is a key, and a bucket
//   ASOF join               on its left, if it joins on that same column. Its right time is traced
//                           in turn, since a right row changes the left rows near it.
//   Join                    on a side whose rows it never makes up. The other side is small tables.

#include "planner/views/view_shape.h"

#include <algorithm>
#include <optional>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/time_zone.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/simplify/order_preserving.h"
#include "planner/simplify/simplify.h"
#include "planner/views/repeatable_query.h"
#include "storage/table/partitioning.h"

namespace asofdb {
namespace {

// Null unless the call puts a time into buckets that are the same for every row.
const ExprPtr* bucketed_time(const Expr& call) {
  if (!call.is(ExprKind::Call) || call.args.size() < 2) return nullptr;
  const std::string& name = call.function->name;
  if (name != "time_bucket" && name != "date_trunc" && name != "date_bin") return nullptr;
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (i != 1 && !columns_of(*call.args[i]).empty()) return nullptr;
  }
  return &call.args[1];
}

// Local time goes back when daylight saving ends, but the date stays.
bool is_local_date(const Expr& expr) {
  return expr.is(ExprKind::Cast) && expr.type.is(TypeId::Date) &&
         expr.args[0]->type.is_timestamptz();
}

// Whether the zone's local date ever goes backwards, as it does in a few. It checks from 1970, when
// the zones' rules become reliable, to 2040.
bool has_date_that_returns(const TimeZone& zone) {
  constexpr int64_t year = 365 * micros_per_day;
  const auto day_at = [&](int64_t instant) {
    return floor_div(zone.to_local(instant), micros_per_day);
  };
  for (int64_t change = zone.span_at(-30 * year).end; change < 40 * year;
       change = zone.span_at(change).end) {
    if (day_at(change) < day_at(change - 1)) return true;
  }
  return false;
}

// Null unless the expression goes by the date that a zone's clock shows.
TimeZonePtr zone_of_shown_date(const Expr& expr, const Settings& settings) {
  if (is_local_date(expr)) return settings.time_zone;
  if (!bucketed_time(expr) || expr.function->name != "date_trunc" || !expr.type.is_timestamptz())
    return nullptr;
  if (expr.args.size() == 2) return settings.time_zone;
  const Expr& name = *expr.args[2];
  return name.is(ExprKind::Constant) && !name.value.is_null()
             ? time_zone_for_conversion(name.value.bytes())
             : nullptr;
}

bool has_bucket(const Expr& time) {
  return any_part(time, [](const Expr& part) { return bucketed_time(part) != nullptr; });
}

const Assignment& assignment_of(const std::vector<Assignment>& assignments, ColumnId column) {
  return *std::ranges::find(assignments, column, &Assignment::column);
}

std::string_view clause_of(const PlanNode& node) {
  const PlanKind kind = node.kind;
  if (kind == PlanKind::Window) return "a window function";
  if (kind == PlanKind::Limit) return "LIMIT or OFFSET";
  if (kind == PlanKind::DistinctOn) return "DISTINCT ON";
  if (kind == PlanKind::UnionAll) return "UNION, INTERSECT or EXCEPT";
  if (kind == PlanKind::ExpandSets) return "a set-returning function";
  if (kind == PlanKind::Values) return "rows that come from no table";
  if (kind == PlanKind::WithCte || kind == PlanKind::CteScan) return "WITH";
  return "a step that mixes the rows of different times";
}

ViewSource source_of(const PlanNode& leaf) {
  if (const auto* scan = leaf.as<Scan>()) return {scan->table};
  const std::shared_ptr<const IncrementalView> view = IncrementalView::read_by(leaf);
  return {view->table, view};
}

bool is_source(const PlanNode& node) {
  return node.kind == PlanKind::Scan || node.kind == PlanKind::FunctionScan;
}

const std::vector<ScanColumn>& columns_of_source(const PlanNode& leaf) {
  return leaf.kind == PlanKind::Scan ? leaf.as<Scan>()->columns : leaf.as<FunctionScan>()->columns;
}

// The keys of a plain right side are expressions of its table's columns.
void trace_keys(AsofLink& link) {
  const AsofJoin& join = *link.join;
  if (!join.extra_conjuncts.empty()) return;
  ExprList keys;
  for (const TimeJoinKey& key : join.keys) keys.push_back(key.right);
  const PlanNode* node = &join.right();
  for (; node->kind == PlanKind::Filter || node->kind == PlanKind::Project; node = &node->input()) {
    if (node->kind != PlanKind::Project) continue;
    Substitution below;
    for (const auto& [column, expr] : node->as<Project>()->assignments) below[column] = expr;
    for (ExprPtr& key : keys) key = substitute(key, below);
  }
  const auto* scan = node->as<Scan>();
  if (!scan) return;
  ColumnSet read;
  for (const ExprPtr& key : keys) add_columns_of(*key, read);
  if (read.empty() != keys.empty()) return;
  for (const auto& [id, position] : scan->columns) {
    if (!read.contains(id)) continue;
    link.key_columns.push_back(id);
    link.right.source.subject.keys.push_back(scan->table->columns[position].number);
  }
  link.is_bounded_by_keys = true;
  link.keys = std::move(keys);
}

class TimeTracer {
 public:
  struct Trace {
    TimePath path;
    std::vector<ViewSource> small_tables;
    bool is_grouped = false;
  };

  // Without `links_joins`, a path lacks its ASOF joins.
  TimeTracer(const ResolveContext& resolve, bool links_joins)
      : resolve_(resolve), links_joins_(links_joins) {}

  // `expr` reads the node's columns.
  std::optional<Trace> trace(const PlanNode& node, const ExprPtr& expr) {
    const ExprPtr time = simplify_value(expr, resolve_);
    const Expr* column = ordering_column(*time);
    std::optional<Trace> found = column ? trace_column(node, column->column) : std::nullopt;
    if (found) found->path.time = substitute(time, {{column->column, found->path.time}});
    return found;
  }

  // Empty unless a trace has failed for more than its column being no time.
  const std::string& obstacle() const { return obstacle_; }

 private:
  std::nullopt_t stop(std::string reason) {
    if (obstacle_.empty()) obstacle_ = std::move(reason);
    return std::nullopt;
  }

  // The column with which the expression never falls, or null.
  const Expr* ordering_column(const Expr& expr) {
    if (!can_be_time_column(expr.type)) return nullptr;
    if (expr.is(ExprKind::Column)) return &expr;
    const TimeZonePtr zone = zone_of_shown_date(expr, resolve_.function_context.settings);
    if (zone && has_date_that_returns(*zone)) {
      stop(
          fmt::format("The clock of {} has been set back across midnight, where only time_bucket "
                      "keeps days apart.",
                      zone->name()));
      return nullptr;
    }
    if (const ExprPtr* time = bucketed_time(expr)) return ordering_column(**time);
    if (is_local_date(expr)) return ordering_column(*expr.args[0]);
    const auto inner = ordered_operand(expr, resolve_.function_context.settings);
    return inner ? ordering_column(*inner->operand) : nullptr;
  }

  std::optional<Trace> trace_column(const PlanNode& node, ColumnId column) {
    if (is_source(node)) return trace_source(node, column);
    if (node.kind == PlanKind::Filter || node.kind == PlanKind::Sort) {
      return trace_column(node.input(), column);
    }
    if (const auto* project = node.as<Project>()) {
      return trace(node.input(), assignment_of(project->assignments, column).expr);
    }
    if (const auto* aggregate = node.as<Aggregate>()) return trace_groups(*aggregate, column);
    if (const auto* join = node.as<AsofJoin>()) return trace_asof_join(*join, column);
    if (const auto* join = node.as<Join>()) return trace_join(*join, column);
    return stop(fmt::format("It has {}.", clause_of(node)));
  }

  std::optional<Trace> trace_source(const PlanNode& leaf, ColumnId column) {
    ViewSource source = source_of(leaf);
    const std::vector<ScanColumn>& columns = columns_of_source(leaf);
    const auto found = std::ranges::find(columns, column, &ScanColumn::id);
    if (found == columns.end() || (source.view && found->index != source.view->time_position)) {
      return std::nullopt;
    }
    const ColumnDefinition& definition = source.table->columns[found->index];
    source.subject.time = definition.number;
    return Trace{{std::move(source), column, found->index, make_column(column, definition.type)}};
  }

  std::optional<Trace> trace_groups(const Aggregate& aggregate, ColumnId column) {
    if (!aggregate.grouping_sets.empty()) return stop("It has GROUPING SETS, ROLLUP or CUBE.");
    const auto key = std::ranges::find(aggregate.keys, column, &Assignment::column);
    if (key == aggregate.keys.end()) return std::nullopt;
    std::optional<Trace> found = trace(aggregate.input(), key->expr);
    if (!found || !(has_bucket(*found->path.time) || found->path.source.view)) return std::nullopt;
    found->is_grouped = true;
    return found;
  }

  std::optional<Trace> trace_asof_join(const AsofJoin& join, ColumnId column) {
    if (!output_set(join.left()).contains(column)) return std::nullopt;
    std::optional<Trace> found = trace_column(join.left(), column);
    if (!links_joins_) return found;
    const std::optional<Trace> left =
        TimeTracer(resolve_, false).trace(join.left(), join.left_time);
    std::optional<Trace> right = trace(join.right(), join.right_time);
    if (!found) return std::nullopt;
    if (!left || !right) {
      return stop(
          "A time of its ASOF join is no column of timestamps, dates or integers, or is computed "
          "in a way that may change their order.");
    }
    if (left->path.column != found->path.column) return std::nullopt;
    std::ranges::move(right->small_tables, std::back_inserter(found->small_tables));
    found->path.joins.push_back({&join, left->path.time, std::move(right->path)});
    trace_keys(found->path.joins.back());
    return found;
  }

  std::optional<Trace> trace_join(const Join& join, ColumnId column) {
    if (join.type == JoinType::Full) return stop("It has a FULL JOIN.");
    if (join.type == JoinType::Right)
      return stop("It has a RIGHT JOIN, which can be written as a LEFT JOIN.");
    const bool is_left = output_set(join.left()).contains(column);
    if (!is_left && (join.type != JoinType::Inner || join.is_dependent)) return std::nullopt;
    std::optional<Trace> found = trace_column(is_left ? join.left() : join.right(), column);
    if (!found) return std::nullopt;
    for_each_node(is_left ? join.right() : join.left(), [&](const PlanNode& node) {
      if (is_source(node)) found->small_tables.push_back(source_of(node));
    });
    return found;
  }

  const ResolveContext& resolve_;
  bool links_joins_;
  std::string obstacle_;
};

bool has_timed_source(const TimePath& path, Oid table) {
  return path.source.table->oid == table ||
         std::ranges::any_of(
             path.joins, [&](const AsofLink& link) { return has_timed_source(link.right, table); });
}

// Refuses a view that reads its time series a second time as a small table. It would be correct,
// but each write would make all of it out of date.
void refuse_timed_small_tables(const IncrementalView& view) {
  for (const ViewSource& small : view.small_tables) {
    if (!has_timed_source(view.path, small.table->oid)) continue;
    throw cannot_be_incremental(
        *view.table, fmt::format("A subquery or a join other than ASOF reads \"{}\" again, so a "
                                 "change to one of its rows could change every row of the view.",
                                 small.table->name));
  }
}

// A bucket whose width or zone is NULL.
bool is_always_null(const TimePath& path, const ResolveContext& resolve) {
  const Value zero = Value::of_integer(path.source.table->columns[path.position].type, 0);
  const std::optional<Value> time =
      try_evaluate(substitute(path.time, {{path.column, make_constant(zero)}}), resolve);
  return time && time->is_null();
}

std::string missing_time(const PlanNode& root) {
  const auto has = [&](PlanKind kind) {
    return any_node(root, [&](const PlanNode& node) { return node.kind == kind; });
  };
  if (has(PlanKind::Aggregate) && has(PlanKind::TimeJoin)) {
    return "None of its columns is a GROUP BY key that puts the left time of its ASOF join into "
           "buckets.";
  }
  if (has(PlanKind::Aggregate)) {
    return "None of its columns is a GROUP BY key that puts a time column into buckets.";
  }
  return has(PlanKind::TimeJoin) ? "None of its columns is the left time of its ASOF join."
                                 : "It neither groups by a time bucket nor has an ASOF join.";
}

}  // namespace

SqlError cannot_be_incremental(const TableDefinition& view, std::string reason) {
  return SqlError(SqlState::FeatureNotSupported, "materialized view \"{}\" cannot be incremental",
                  view.name)
      .with_detail(std::move(reason));
}

void recognize_shape(IncrementalView& view, const FunctionContext& context) {
  require_repeatable_query(view);
  const ResolveContext resolve{view.functions, context};
  TimeTracer tracer(resolve, true);
  const Plan& query = view.query;
  for (size_t i = 0; i < view.table->columns.size(); ++i) {
    std::optional<TimeTracer::Trace> found =
        tracer.trace(*query.root, query.columns.ref(query.result[i].column));
    if (!found || is_always_null(found->path, resolve)) continue;
    if (!found->is_grouped && found->path.joins.empty() && !found->path.source.view) continue;
    view.time_position = i;
    view.path = std::move(found->path);
    view.small_tables = std::move(found->small_tables);
    return refuse_timed_small_tables(view);
  }
  throw cannot_be_incremental(
      *view.table, tracer.obstacle().empty() ? missing_time(*query.root) : tracer.obstacle())
      .with_hint(
          "An incremental view groups by time_bucket, date_trunc or date_bin of a column, or is an "
          "ASOF join, and has that time among its columns. Put the rest into the queries that read "
          "it.");
}

}  // namespace asofdb

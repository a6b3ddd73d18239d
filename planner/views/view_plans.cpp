#include "planner/views/view_plans.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "functions/expr/expr_analysis.h"
#include "functions/resolve.h"
#include "planner/estimate/estimator.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/rules/ties/written_order.h"
#include "planner/simplify/simplify.h"
#include "planner/views/time_map.h"

namespace asofdb {
namespace {

// Times that one scan can pick out by its statistics.
struct TimeSelection {
  std::optional<TimeBounds> span;
  bool has_null = false;  // with a span, only if that is all of time

  ExprList test(const ExprPtr& time) const {
    if (!span) return {make_is_null(time)};
    return has_null ? ExprList() : TimeDomain(time->type).test(time, *span);
  }
};

std::vector<TimeSelection> selections_of(const TimeSpans& times) {
  if (times.is_everything()) return {{times.spans()[0], true}};
  std::vector<TimeSelection> selections;
  for (const TimeBounds span : times.spans()) selections.push_back({span});
  if (times.has_null()) selections.push_back({std::nullopt, true});
  return selections;
}

// There is at least one span.
ExprPtr is_within(const ExprPtr& time, const TimeSpans& times) {
  const TimeDomain domain(time->type);
  ExprList tests;
  for (const TimeBounds span : times.spans()) tests.push_back(make_and(domain.test(time, span)));
  return make_or(std::move(tests));
}

// Filters the rows of the source that defines the column, right where they are read.
void filter_source(PlanPtr& node, ColumnId column, const ExprList& conjuncts) {
  for (PlanPtr& input : node->inputs) filter_source(input, column, conjuncts);
  if (node->inputs.empty() && output_set(*node).contains(column)) {
    node = make_filter(std::move(node), conjuncts);
  }
}

struct ViewRelation {
  PlanPtr plan;
  ColumnList columns;
};

ViewRelation scan_whole_table(const TablePtr& table, ColumnTable& columns) {
  auto scan = make_node<Scan>();
  scan->table = table;
  scan->name = scan->alias = table->name;
  ColumnList ids;
  for (const ColumnDefinition& column : table->columns) {
    ids.push_back(columns.add(column.type, column.name, scan->alias,
                              DerivedCollation::of_column(column.collation)));
    scan->columns.push_back({ids.back(), static_cast<uint32_t>(scan->columns.size())});
  }
  return {std::move(scan), ids};
}

ViewRelation scan_stored_rows(const IncrementalView& view, const TimeSelection& times,
                              ColumnTable& columns) {
  auto [scan, ids] = scan_whole_table(view.table, columns);
  return {make_filter(std::move(scan), times.test(columns.ref(ids[view.time_position]))), ids};
}

// Without the rows that give bounds, and their column.
ViewRelation scan_inserted_history(const TablePtr& history, ColumnTable& columns) {
  auto [scan, ids] = scan_whole_table(history, columns);
  scan = make_filter(std::move(scan), {make_is_null(columns.ref(ids.back()))});
  ids.pop_back();
  return {std::move(scan), ids};
}

class ViewPlanBuilder {
 public:
  ViewPlanBuilder(const IncrementalView& view, const FunctionContext& context)
      : view_(view), resolve_{view.functions, context}, plan_{nullptr, view.query.columns} {}

  ColumnTable& columns() { return plan_.columns; }
  const ResolveContext& resolve() const { return resolve_; }

  // A copy of a part of the query, which reads the path's source only at those of its times.
  PlanPtr copy_at(const PlanNode& part, const TimePath& path, const TimeSelection& times,
                  ColumnMap& renamed) {
    PlanPtr copy = clone_plan(part, columns(), renamed);
    const ColumnId column = renamed.at(path.column);
    filter_source(copy, column, times.test(columns().ref(column)));
    return copy;
  }

  ViewRelation compute_rows(const TimeSelection& source_times, const ScannedRows& rows) {
    ColumnMap renamed;
    PlanPtr query = copy_at(*view_.query.root, view_.path, source_times, renamed);
    ExprList values;
    for (size_t i = 0; i < view_.table->columns.size(); ++i) {
      values.push_back(coerce(columns().ref(renamed.at(view_.query.result[i].column)),
                              view_.table->columns[i].type, Coercion::Assignment, resolve_));
    }
    sort_by_time(query, values[view_.time_position], rows);
    return project(std::move(query), values);
  }

  ViewRelation project(PlanPtr input, const ExprList& values) {
    ViewRelation result;
    std::vector<Assignment> assignments;
    for (const ExprPtr& value : values) {
      result.columns.push_back(columns().add(value->type, "value"));
      assignments.push_back({result.columns.back(), value});
    }
    result.plan = make_project(std::move(input), std::move(assignments));
    return result;
  }

  ViewRelation unite(std::vector<ViewRelation> branches) {
    if (branches.size() == 1) return std::move(branches[0]);
    auto all = make_node<UnionAll>();
    for (const ColumnId id : branches[0].columns)
      all->columns.push_back(add_column_like(id, columns()));
    for (ViewRelation& branch : branches) {
      all->inputs.push_back(std::move(branch.plan));
      all->input_columns.push_back(std::move(branch.columns));
    }
    const ColumnList ids = all->columns;
    return {std::move(all), ids};
  }

  // Each call is a name and its arguments.
  Plan aggregate(PlanPtr input, const std::vector<std::pair<std::string, ExprList>>& calls) {
    auto node = make_node<Aggregate>(std::move(input));
    ColumnList ids;
    for (const auto& [name, args] : calls) {
      ResolvedAggregate resolved = resolve_aggregate(name, args, resolve_);
      ids.push_back(columns().add(resolved.function->result_type(), name));
      node->calls.push_back({ids.back(), std::move(resolved.function), std::move(resolved.args)});
    }
    return finish({std::move(node), ids});
  }

  Plan finish(ViewRelation result) {
    plan_.root = std::move(result.plan);
    for (const ColumnId id : result.columns) plan_.result.push_back({id, columns()[id].name});
    return std::move(plan_);
  }

 private:
  void sort_by_time(PlanPtr& query, const ExprPtr& time, const ScannedRows& rows) {
    std::vector<SortKey> keys{{time}};
    Estimator estimator(resolve_, rows, false);
    RuleContext rule_context{plan_, columns(), resolve_, estimator};
    const PositionColumns positions =
        WrittenOrder(rule_context).add_positions(query, columns_of(*time));
    std::ranges::move(positions.sort_keys(columns()), std::back_inserter(keys));
    query = make_sort(std::move(query), std::move(keys));
  }

  const IncrementalView& view_;
  ResolveContext resolve_;
  Plan plan_;
};

// The join's keys for the right rows that have been removed.
std::optional<ViewRelation> list_removed_keys(ViewPlanBuilder& builder, const AsofLink& link,
                                              const RowChanges& changes) {
  auto values = make_node<Values>();
  for (const ExprPtr& key : link.keys)
    values->columns.push_back(builder.columns().add(key->type, "key"));
  for (const auto& [hash, removed] : changes.removed_keys) {
    Substitution row;
    for (size_t i = 0; i < removed.size(); ++i)
      row[link.key_columns[i]] = make_constant(removed[i]);
    values->rows.emplace_back();
    for (const ExprPtr& key : link.keys) {
      std::optional<Value> value = try_evaluate(substitute(key, row), builder.resolve());
      if (!value) return std::nullopt;
      values->rows.back().push_back(make_constant(*std::move(value)));
    }
  }
  const ColumnList ids = values->columns;
  return ViewRelation{std::move(values), ids};
}

// Each once, without those that match nothing.
std::optional<ViewRelation> list_changed_keys(ViewPlanBuilder& builder, const AsofLink& link,
                                              const RowChanges& changes, TimeBounds span) {
  const AsofJoin& join = *link.join;
  if (join.keys.empty()) return ViewRelation{make_one_row(), {}};
  ColumnMap renamed;
  PlanPtr present = builder.copy_at(join.right(), link.right, {span}, renamed);
  ExprList keys;
  for (const TimeJoinKey& key : join.keys) keys.push_back(rename_columns(key.right, renamed));
  std::vector<ViewRelation> branches;
  branches.push_back(builder.project(std::move(present), keys));
  if (!changes.removed_keys.empty()) {
    std::optional<ViewRelation> removed = list_removed_keys(builder, link, changes);
    if (!removed) return std::nullopt;
    branches.push_back(*std::move(removed));
  }
  ViewRelation all = builder.unite(std::move(branches));
  ExprList can_match;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (join.keys[i].matches_nulls) continue;
    can_match.push_back(make_is_not_null(builder.columns().ref(all.columns[i])));
  }
  auto distinct = make_node<Aggregate>(make_filter(std::move(all.plan), std::move(can_match)));
  distinct->keys = pass_through(all.columns, builder.columns());
  return ViewRelation{std::move(distinct), all.columns};
}

}  // namespace

Plan plan_view_rows(const IncrementalView& view, const TimeSpans& stored, const TimeSpans& computed,
                    const FunctionContext& context, const ScannedRows& rows) {
  ViewPlanBuilder builder(view, context);
  TimeMap to_view(view.path.time, view.path.column, context);
  // So that rows come roughly in order of time, with NULL last.
  std::multimap<Int128, ViewRelation> in_order;
  const auto place_of = [](const TimeSelection& times) {
    return times.span ? Int128{times.span->first} : Int128{latest_time} + 1;
  };
  for (const TimeSelection& times : selections_of(stored)) {
    in_order.emplace(place_of(times), scan_stored_rows(view, times, builder.columns()));
  }
  for (TimeSelection times : selections_of(computed)) {
    const Int128 place = place_of(times);
    if (times.span) {
      const TimeSpans in_source = to_view.preimage(TimeSpans({*times.span}, false));
      if (in_source.empty()) continue;
      times.span = in_source.spans()[0];
    }
    in_order.emplace(place, builder.compute_rows(times, rows));
  }
  std::vector<ViewRelation> branches;
  for (auto& [place, branch] : in_order) branches.push_back(std::move(branch));
  if (branches.empty()) {
    branches.push_back(scan_stored_rows(view, {}, builder.columns()));
    branches[0].plan = make_empty(branches[0].columns);
  }
  return builder.finish(builder.unite(std::move(branches)));
}

std::vector<Plan> plan_stored_deletes(const IncrementalView& view, const TimeSpans& times) {
  std::vector<Plan> plans;
  for (const TimeSelection& some : selections_of(times)) {
    Plan& plan = plans.emplace_back();
    auto modify = make_node<Modify>(scan_stored_rows(view, some, plan.columns).plan);
    modify->action = ModifyAction::Delete;
    modify->table = view.table;
    modify->row_address = plan.columns.add(TypeId::Int8, "row_address");
    edit_each_node(*modify, [&](PlanNode& node) {
      if (auto* scan = node.as<Scan>()) scan->row_address = modify->row_address;
    });
    plan.root = std::move(modify);
  }
  return plans;
}

PlanPtr plan_history_rows(const IncrementalView& view, const ViewState& state, PlanPtr inserted,
                          ColumnList inserted_columns, ColumnList result, ColumnTable& columns) {
  auto first = make_node<Values>();
  ExprList nulls;
  for (const ColumnId id : result) {
    first->columns.push_back(add_column_like(id, columns));
    nulls.push_back(make_constant(Value::null(columns[id].type)));
  }
  const TimeDomain domain(view.time_type());
  const Value horizon = domain.value_from(*state.horizon);
  first->rows.emplace_back(nulls).back() = make_constant(horizon);

  auto [stored, ids] = scan_whole_table(view.table, columns);
  const ExprPtr time = columns.ref(ids[view.time_position]);
  ExprList is_history{make_compare(CompareOp::Less, time, make_constant(horizon))};
  for (const TimeBounds span : state.kept.spans()) {
    const ExprPtr from = make_constant(domain.value_from(span.first));
    const ExprPtr end = make_constant(domain.value_from(std::min(span.last, latest_time - 1) + 1));
    ExprList& bounds = first->rows.emplace_back(nulls);
    bounds[view.time_position] = from;
    bounds.back() = end;
    is_history.push_back(make_and({make_compare(CompareOp::GreaterEqual, time, from),
                                   make_compare(CompareOp::Less, time, end)}));
  }
  stored = make_filter(std::move(stored), {make_or(std::move(is_history))});
  ids.push_back(add_column_like(result.back(), columns));
  stored = extend_with(std::move(stored),
                       {{ids.back(), make_constant(Value::null(horizon.type()))}}, columns);

  std::vector<ColumnList> input_columns = {first->columns, ids, std::move(inserted_columns)};
  auto all = make_node<UnionAll>(std::move(first), std::move(stored), std::move(inserted));
  all->input_columns = std::move(input_columns);
  all->columns = std::move(result);
  return all;
}

Plan plan_inserted_history_bounds(const IncrementalView& view, const TablePtr& history,
                                  const FunctionContext& context) {
  ViewPlanBuilder builder(view, context);
  auto [scan, ids] = scan_whole_table(history, builder.columns());
  const ExprPtr end = builder.columns().ref(ids.back());
  return builder.finish(builder.project(make_filter(std::move(scan), {make_is_not_null(end)}),
                                        {builder.columns().ref(ids[view.time_position]), end}));
}

Plan plan_inserted_history_summary(const IncrementalView& view, const TablePtr& history,
                                   const TimeSpans& times, const FunctionContext& context) {
  ViewPlanBuilder builder(view, context);
  auto [rows, ids] = scan_inserted_history(history, builder.columns());
  const ExprPtr time = builder.columns().ref(ids[view.time_position]);
  const ExprPtr within =
      make_case({is_within(time, times), time, make_constant(Value::null(time->type))});
  return builder.aggregate(std::move(rows), {{"min", {time}}, {"count", {}}, {"count", {within}}});
}

Plan plan_inserted_history(const IncrementalView& view, const TablePtr& history,
                           const FunctionContext& context) {
  ViewPlanBuilder builder(view, context);
  return builder.finish(scan_inserted_history(history, builder.columns()));
}

std::optional<Plan> plan_next_rows_of_keys(const IncrementalView& view, const AsofLink& link,
                                           const RowChanges& changes, TimeBounds span,
                                           int64_t right_time, bool is_later,
                                           const FunctionContext& context) {
  ViewPlanBuilder builder(view, context);
  ColumnTable& columns = builder.columns();
  std::optional<ViewRelation> keys = list_changed_keys(builder, link, changes, span);
  if (!keys) return std::nullopt;
  const Type type = link.join->right_time->type;
  const ColumnId from = columns.add(type, "time");
  ColumnMap renamed;
  auto next = make_node<AsofJoin>(
      extend_with(std::move(keys->plan),
                  {{from, make_constant(Value::of_integer(type, right_time))}}, columns),
      clone_plan(link.join->right(), columns, renamed));
  for (size_t i = 0; i < keys->columns.size(); ++i) {
    const TimeJoinKey& key = link.join->keys[i];
    next->keys.push_back(
        {columns.ref(keys->columns[i]), rename_columns(key.right, renamed), key.matches_nulls});
  }
  const ExprPtr found = rename_columns(link.join->right_time, renamed);
  next->left_time = columns.ref(from);
  next->right_time = found;
  next->direction = is_later ? AsofDirection::Forward : AsofDirection::Backward;
  next->is_strict = true;
  return builder.aggregate(
      std::move(next), {{is_later ? "max" : "min", {found}}, {"count", {}}, {"count", {found}}});
}

Plan plan_matching_left_times(const IncrementalView& view, const TimePath& left,
                              const AsofLink& link, TimeBounds span, const TimeSpans& right_times,
                              const FunctionContext& context) {
  ViewPlanBuilder builder(view, context);
  ColumnMap renamed;
  PlanPtr join = builder.copy_at(*link.join, left, {span}, renamed);
  const ExprPtr matched = rename_columns(link.join->right_time, renamed);
  // Above the join, since removing a right row would let another match.
  join = make_filter(std::move(join), {is_within(matched, right_times)});
  return builder.finish(
      builder.project(std::move(join), {rename_columns(link.join->left_time, renamed)}));
}

}  // namespace asofdb

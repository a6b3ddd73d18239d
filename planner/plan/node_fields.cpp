#include "planner/plan/node_fields.h"

#include <utility>

#include "planner/plan/join_graph_node.h"
#include "planner/plan/lock_rows_node.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/plan/window_node.h"

namespace asofdb {
namespace {

// Looks into lists and optional fields, and leaves every other field to `Walker`.
template <typename Walker>
struct FieldWalker {
  template <typename... Fields>
  void operator()(Fields&... fields) const {
    (static_cast<const Walker&>(*this).walk(fields), ...);
  }

  template <typename T>
  void walk(std::vector<T>& items) const {
    for (T& item : items) (*this)(item);
  }
  template <typename T>
  void walk(std::optional<T>& item) const {
    if (item) (*this)(*item);
  }
};

// Calls `visit` on every expression in the fields given.
struct ExprFields : FieldWalker<ExprFields> {
  const std::function<void(ExprPtr&)>& visit;

  using FieldWalker::walk;
  void walk(ExprPtr& expr) const {
    if (expr) visit(expr);
  }
  void walk(TableSample& sample) const { (*this)(sample.percent, sample.seed); }
  void walk(Assignment& assignment) const { walk(assignment.expr); }
  void walk(SetCall& call) const { walk(call.args); }
  void walk(SortKey& key) const { walk(key.expr); }
  void walk(AggregateCall& call) const { (*this)(call.args, call.filter, call.order); }
  void walk(WindowCall& call) const {
    (*this)(call.args, call.filter, call.frame.start.offset, call.frame.end.offset);
  }
  void walk(TimeJoinKey& key) const { (*this)(key.left, key.right); }
  void walk(TimeBound& bound) const { (*this)(bound.left, bound.right); }
  void walk(TimeRange& range) const { (*this)(range.bounds, range.fallible_conjuncts); }
  void walk(GraphRelation& relation) const { (*this)(relation.conjuncts, relation.mark_test); }
  void walk(BoundCheck& check) const { walk(check.test); }
  void walk(OnConflict& conflict) const { (*this)(conflict.updated_row, conflict.condition); }
};

// Calls `visit` on every column id in the fields given.
struct IdFields : FieldWalker<IdFields> {
  const IdVisitor& visit;

  using FieldWalker::walk;
  void walk(ColumnId& id) const { visit(id); }
  void walk(LockedTable& table) const { visit(table.row_address); }
  void walk(ScanColumn& column) const { visit(column.id); }
  void walk(Assignment& assignment) const { visit(assignment.column); }
  void walk(SetCall& call) const { walk(call.columns); }
  void walk(AggregateCall& call) const { visit(call.column); }
  void walk(WindowCall& call) const { visit(call.column); }
  void walk(GraphRelation& relation) const {
    if (relation.type == JoinType::Mark) visit(relation.mark);
  }
  void walk(OnConflict& conflict) const {
    (*this)(conflict.existing_columns, conflict.excluded_columns);
  }
};

template <typename Node>
PlanPtr copy_as(const PlanNode& node) {
  return std::make_unique<Node>(*node.as<Node>());
}

void walk_time_join(TimeJoin& join, const ExprFields& fields) {
  fields(join.keys, join.left_conjuncts, join.extra_conjuncts);
  switch (join.form) {
    case TimeJoinForm::Asof: {
      AsofJoin& asof = *join.as<AsofJoin>();
      return fields(asof.left_time, asof.right_time, asof.exact_left_time, asof.tolerance,
                    asof.tie_order, asof.match_conjuncts);
    }
    case TimeJoinForm::Window:
      return fields(join.as<WindowJoin>()->range, join.as<WindowJoin>()->calls);
    case TimeJoinForm::Range: return fields(join.as<RangeJoin>()->range);
  }
}

PlanPtr copy_time_join(const TimeJoin& join) {
  switch (join.form) {
    case TimeJoinForm::Asof: return copy_as<AsofJoin>(join);
    case TimeJoinForm::Range: return copy_as<RangeJoin>(join);
    case TimeJoinForm::Window: return copy_as<WindowJoin>(join);
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace

void rewrite_exprs(PlanNode& node, const std::function<void(ExprPtr&)>& rewrite) {
  const ExprFields fields{{}, rewrite};
  switch (node.kind) {
    case PlanKind::Scan: return fields(node.as<Scan>()->filters, node.as<Scan>()->sample);
    case PlanKind::Values: return fields(node.as<Values>()->rows);
    case PlanKind::Filter: return fields(node.as<Filter>()->conjuncts);
    case PlanKind::Project: return fields(node.as<Project>()->assignments);
    case PlanKind::ExpandSets: return fields(node.as<ExpandSets>()->calls);
    case PlanKind::Aggregate:
      return fields(node.as<Aggregate>()->keys, node.as<Aggregate>()->calls);
    case PlanKind::Window: {
      Window& window = *node.as<Window>();
      return fields(window.partition_keys, window.order, window.tie_breakers, window.calls);
    }
    case PlanKind::Sort: return fields(node.as<Sort>()->keys);
    case PlanKind::Limit: {
      Limit& limit = *node.as<Limit>();
      return fields(limit.count, limit.offset, limit.tie_keys);
    }
    case PlanKind::LockRows:
      return fields(node.as<LockRows>()->group, node.as<LockRows>()->rows_in_group);
    case PlanKind::DistinctOn: return fields(node.as<DistinctOn>()->keys);
    case PlanKind::Join: return fields(node.as<Join>()->conjuncts, node.as<Join>()->mark_test);
    case PlanKind::TimeJoin: return walk_time_join(*node.as<TimeJoin>(), fields);
    case PlanKind::JoinGraph:
      return fields(node.as<JoinGraph>()->relations, node.as<JoinGraph>()->conjuncts);
    case PlanKind::Modify: {
      Modify& modify = *node.as<Modify>();
      return fields(modify.row_action, modify.new_row, modify.old_row, modify.checks,
                    modify.generated, modify.on_conflict, modify.returning);
    }
    case PlanKind::FunctionScan:
    case PlanKind::AssignUniqueId:
    case PlanKind::UnionAll:
    case PlanKind::WithCte:
    case PlanKind::CteScan:
    case PlanKind::RecursiveUnion: return;
  }
}

void visit_assigned_ids(PlanNode& node, const IdVisitor& visit) {
  const IdFields fields{{}, visit};
  switch (node.kind) {
    case PlanKind::Scan: {
      Scan& scan = *node.as<Scan>();
      return fields(scan.columns, scan.row_id, scan.row_address, scan.filter_columns);
    }
    case PlanKind::FunctionScan: return fields(node.as<FunctionScan>()->columns);
    case PlanKind::Values: return fields(node.as<Values>()->columns);
    case PlanKind::Project: return fields(node.as<Project>()->assignments);
    case PlanKind::ExpandSets:
      return fields(node.as<ExpandSets>()->calls, node.as<ExpandSets>()->ordinality);
    case PlanKind::AssignUniqueId: return fields(node.as<AssignUniqueId>()->column);
    case PlanKind::Aggregate: {
      Aggregate& aggregate = *node.as<Aggregate>();
      return fields(aggregate.keys, aggregate.grouping_set, aggregate.calls);
    }
    case PlanKind::Window: return fields(node.as<Window>()->calls);
    case PlanKind::Join:
      if (node.as<Join>()->type == JoinType::Mark) fields(node.as<Join>()->mark);
      return;
    case PlanKind::TimeJoin:
      if (node.as<TimeJoin>()->type == JoinType::Mark) fields(node.as<RangeJoin>()->mark);
      if (auto* join = node.as<WindowJoin>()) fields(join->calls);
      return;
    case PlanKind::JoinGraph: return fields(node.as<JoinGraph>()->relations);
    case PlanKind::UnionAll: return fields(node.as<UnionAll>()->columns);
    case PlanKind::CteScan: return fields(node.as<CteScan>()->columns);
    case PlanKind::RecursiveUnion: return fields(node.as<RecursiveUnion>()->columns);
    case PlanKind::Modify: {
      Modify& modify = *node.as<Modify>();
      return fields(modify.written_columns, modify.on_conflict, modify.returning);
    }
    case PlanKind::Filter:
    case PlanKind::Sort:
    case PlanKind::Limit:
    case PlanKind::LockRows:
    case PlanKind::DistinctOn:
    case PlanKind::WithCte: return;
  }
}

void visit_input_ids(PlanNode& node, const IdVisitor& visit) {
  const IdFields fields{{}, visit};
  if (auto* all = node.as<UnionAll>()) fields(all->input_columns);
  if (auto* recursion = node.as<RecursiveUnion>()) fields(recursion->input_columns);
  if (auto* with = node.as<WithCte>()) fields(with->stored_columns);
  if (auto* locking = node.as<LockRows>()) fields(locking->tables);
  if (auto* modify = node.as<Modify>()) {
    fields(modify->row_address);
    if (modify->on_conflict) fields(modify->on_conflict->subquery_columns);
  }
}

PlanPtr copy_node(const PlanNode& node) {
  switch (node.kind) {
    case PlanKind::Scan: return copy_as<Scan>(node);
    case PlanKind::FunctionScan: return copy_as<FunctionScan>(node);
    case PlanKind::Values: return copy_as<Values>(node);
    case PlanKind::Filter: return copy_as<Filter>(node);
    case PlanKind::Project: return copy_as<Project>(node);
    case PlanKind::ExpandSets: return copy_as<ExpandSets>(node);
    case PlanKind::AssignUniqueId: return copy_as<AssignUniqueId>(node);
    case PlanKind::Aggregate: return copy_as<Aggregate>(node);
    case PlanKind::Window: return copy_as<Window>(node);
    case PlanKind::Sort: return copy_as<Sort>(node);
    case PlanKind::Limit: return copy_as<Limit>(node);
    case PlanKind::DistinctOn: return copy_as<DistinctOn>(node);
    case PlanKind::Join: return copy_as<Join>(node);
    case PlanKind::TimeJoin: return copy_time_join(*node.as<TimeJoin>());
    case PlanKind::JoinGraph: return copy_as<JoinGraph>(node);
    case PlanKind::UnionAll: return copy_as<UnionAll>(node);
    case PlanKind::WithCte: return copy_as<WithCte>(node);
    case PlanKind::CteScan: return copy_as<CteScan>(node);
    case PlanKind::RecursiveUnion: return copy_as<RecursiveUnion>(node);
    case PlanKind::LockRows: return copy_as<LockRows>(node);
    case PlanKind::Modify: return copy_as<Modify>(node);
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace asofdb

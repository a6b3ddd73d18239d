#include "planner/properties/keys.h"

#include <algorithm>

#include "catalog/schema/definitions.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

bool any_rejects_null(const ExprList& conjuncts, ColumnId column) {
  return std::ranges::any_of(conjuncts, [&](const ExprPtr& conjunct) {
    const bool is_strict =
        conjunct->is(ExprKind::IsNotNull) || conjunct->is(ExprKind::In) ||
        (conjunct->is(ExprKind::Compare) && conjunct->op != CompareOp::Distinct &&
         conjunct->op != CompareOp::NotDistinct);
    return is_strict && std::ranges::any_of(conjunct->args, [&](const ExprPtr& arg) {
             return arg->is(ExprKind::Column) && arg->column == column;
           });
  });
}

bool assigns_no_null(const std::vector<Assignment>& assignments, ColumnId column,
                     const PlanNode& input) {
  const auto found = std::ranges::find(assignments, column, &Assignment::column);
  return found != assignments.end() && is_never_null(*found->expr, input);
}

bool column_is_never_null(ColumnId column, const PlanNode& node) {
  switch (node.kind) {
    case PlanKind::Scan: {
      const Scan& scan = *node.as<Scan>();
      const auto found = std::ranges::find(scan.columns, column, &ScanColumn::id);
      return found != scan.columns.end() &&
             (any_rejects_null(scan.filters, column) || scan.table->columns[found->index].not_null);
    }
    case PlanKind::Filter:
      return any_rejects_null(node.as<Filter>()->conjuncts, column) ||
             column_is_never_null(column, node.input());
    case PlanKind::Project:
      return assigns_no_null(node.as<Project>()->assignments, column, node.input());
    case PlanKind::Aggregate: {
      const Aggregate& aggregate = *node.as<Aggregate>();
      return aggregate.grouping_sets.empty() &&
             assigns_no_null(aggregate.keys, column, node.input());
    }
    case PlanKind::Join: {
      const Join& join = *node.as<Join>();
      if (join.type == JoinType::Full || join.type == JoinType::Right) return false;
      return column_is_never_null(column, node.left()) ||
             (join.type == JoinType::Inner && (any_rejects_null(join.conjuncts, column) ||
                                               column_is_never_null(column, node.right())));
    }
    case PlanKind::WithCte: return column_is_never_null(column, node.right());
    case PlanKind::TimeJoin:
      return !node.as<RangeJoin>() && column_is_never_null(column, node.left());
    case PlanKind::ExpandSets:
    case PlanKind::AssignUniqueId:
    case PlanKind::Window:
    case PlanKind::Sort:
    case PlanKind::Limit:
    case PlanKind::LockRows:
    case PlanKind::DistinctOn: return column_is_never_null(column, node.input());
    case PlanKind::FunctionScan:
    case PlanKind::Values:
    case PlanKind::JoinGraph:
    case PlanKind::UnionAll:
    case PlanKind::CteScan:
    case PlanKind::RecursiveUnion:
    case PlanKind::Modify: return false;
  }
  ASOFDB_UNREACHABLE();
}

const Expr& without_widening(const Expr& expr) {
  return is_widening_cast(expr) ? without_widening(*expr.args[0]) : expr;
}

// `columns`, and those that the conjuncts equate with a constant.
ColumnSet with_constant_columns(ColumnSet columns, const ExprList& conjuncts) {
  for (const ExprPtr& conjunct : conjuncts) {
    const ExprPtr tested = is_equality(*conjunct) ? tested_expr(*conjunct) : nullptr;
    if (tested && tested->is(ExprKind::Column)) columns.add(tested->column);
  }
  return columns;
}

bool covers_table_key(const Scan& scan, const ColumnSet& given, NullKeys nulls) {
  const ColumnSet columns = with_constant_columns(given, scan.filters);
  const auto is_covered = [&](const IndexKey& key) {
    const size_t position = scan.table->position_of(key.column);
    const auto is_given = [&](const ScanColumn& column) {
      return column.index == position && columns.contains(column.id);
    };
    return (std::ranges::any_of(scan.columns, is_given) ||
            std::ranges::any_of(scan.filter_columns, is_given)) &&
           (nulls == NullKeys::NeverMatch || scan.table->columns[position].not_null);
  };
  return std::ranges::any_of(scan.table->indexes, [&](const IndexDefinition& index) {
    return index.is_unique_on_columns() && std::ranges::all_of(index.keys, is_covered);
  });
}

ColumnSet sources_of(const std::vector<Assignment>& assignments, const ColumnSet& columns) {
  ColumnSet sources;
  for (const auto& [column, expr] : assignments) {
    const Expr& source = without_widening(*expr);
    if (columns.contains(column) && source.is(ExprKind::Column)) sources.add(source.column);
  }
  return sources;
}

bool join_is_unique_on(const Join& join, const ColumnSet& columns, NullKeys nulls) {
  switch (join.type) {
    case JoinType::Semi:
    case JoinType::Anti:
    case JoinType::Mark:
    case JoinType::Single: return is_unique_on(join.left(), columns, nulls);
    case JoinType::Inner:
    case JoinType::Left:
      // Only the left is followed, which keeps this linear in a long chain of joins.
      return matches_at_most_once(join.right(), join.conjuncts) &&
             is_unique_on(join.left(), columns, nulls);
    default: return false;
  }
}

bool limits_to_one_row(const Limit& limit) {
  return limit.count && limit.count->is(ExprKind::Constant) && !limit.count->value.is_null() &&
         limit.count->value.as_integer() <= 1 && limit.tie_keys.empty();
}

}  // namespace

bool is_never_null(const Expr& expr, const PlanNode& node) {
  const auto has_value = [&](const ExprPtr& arg) { return is_never_null(*arg, node); };
  switch (expr.kind) {
    case ExprKind::Column: return column_is_never_null(expr.column, node);
    case ExprKind::Constant: return !expr.value.is_null();
    case ExprKind::IsNull:
    case ExprKind::IsNotNull: return true;
    case ExprKind::Coalesce: return std::ranges::any_of(expr.args, has_value);
    case ExprKind::Cast: return is_widening_cast(expr) && has_value(expr.args[0]);
    default: return false;
  }
}

bool is_unique_on(const PlanNode& node, const ColumnSet& columns, NullKeys nulls) {
  switch (node.kind) {
    case PlanKind::Scan: return covers_table_key(*node.as<Scan>(), columns, nulls);
    case PlanKind::Values: return node.as<Values>()->rows.size() <= 1;
    case PlanKind::Filter:
      return is_unique_on(node.input(),
                          with_constant_columns(columns, node.as<Filter>()->conjuncts), nulls);
    case PlanKind::Project:
      return is_unique_on(node.input(), sources_of(node.as<Project>()->assignments, columns),
                          nulls);
    case PlanKind::Aggregate: {
      const Aggregate& aggregate = *node.as<Aggregate>();
      const auto is_given = [&](const Assignment& key) { return columns.contains(key.column); };
      return aggregate.grouping_sets.empty() && std::ranges::all_of(aggregate.keys, is_given);
    }
    case PlanKind::AssignUniqueId:
      return columns.contains(node.as<AssignUniqueId>()->column) ||
             is_unique_on(node.input(), columns, nulls);
    case PlanKind::Limit:
      return limits_to_one_row(*node.as<Limit>()) || is_unique_on(node.input(), columns, nulls);
    case PlanKind::Join: return join_is_unique_on(*node.as<Join>(), columns, nulls);
    case PlanKind::TimeJoin:
      return !repeats_left_rows(*node.as<TimeJoin>()) && is_unique_on(node.left(), columns, nulls);
    case PlanKind::WithCte: return is_unique_on(node.right(), columns, nulls);
    case PlanKind::Window:
    case PlanKind::Sort:
    case PlanKind::LockRows:
    case PlanKind::DistinctOn: return is_unique_on(node.input(), columns, nulls);
    case PlanKind::FunctionScan:
    case PlanKind::ExpandSets:
    case PlanKind::JoinGraph:
    case PlanKind::UnionAll:
    case PlanKind::CteScan:
    case PlanKind::RecursiveUnion:
    case PlanKind::Modify: return false;
  }
  ASOFDB_UNREACHABLE();
}

bool matches_at_most_once(const PlanNode& side, const ExprList& conjuncts) {
  const ColumnSet outputs = output_set(side);
  ColumnSet keys;
  NullKeys nulls = NullKeys::NeverMatch;
  for (const ExprPtr& conjunct : conjuncts) {
    const auto sides = split_equality(*conjunct, outputs);
    if (!sides || is_volatile(*conjunct)) continue;
    const Expr& key = without_widening(*sides->inside);
    if (!key.is(ExprKind::Column)) continue;
    keys.add(key.column);
    if (conjunct->op == CompareOp::NotDistinct) nulls = NullKeys::AreEqual;
  }
  return is_unique_on(side, keys, nulls);
}

}  // namespace asofdb

// date_trunc('hour', ts) = '10:00'  =>  ts >= '10:00' AND ts < '11:00'
//
// A comparison of a constant with an expression that rises with a column becomes a range of that
// column, by which scans skip blocks. Where no range is exact, as near a change of daylight saving,
// a scan gets a wider one and keeps the comparison.

#include <algorithm>

#include "common/types/value_list.h"
#include "planner/plan/nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/failures.h"
#include "planner/rules/rules.h"
#include "planner/simplify/rising_expr.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

// What the conjunct asks of its first operand, if the others are constants.
std::optional<ColumnFilter> test_of_first_operand(const Expr& conjunct) {
  ColumnFilter test;
  for (const ExprPtr& operand : std::span(conjunct.args).subspan(1)) {
    if (!operand->is(ExprKind::Constant)) return std::nullopt;
    if (!operand->value.is_null()) test.values.push_back(operand->value);
  }
  if (test.values.empty()) return std::nullopt;
  if (conjunct.is(ExprKind::In) || conjunct.op == CompareOp::Equal) {
    test.kind = ColumnFilter::Kind::In;
    sort_distinct(test.values);
    return test;
  }
  const CompareOp op = conjunct.op;
  const Value value = std::exchange(test.values, {})[0];
  if (op == CompareOp::Less || op == CompareOp::LessEqual) {
    test.upper = {value, op == CompareOp::LessEqual};
  } else if (op == CompareOp::Greater || op == CompareOp::GreaterEqual) {
    test.lower = {value, op == CompareOp::GreaterEqual};
  } else {
    return std::nullopt;
  }
  return test;
}

bool compares_computed_value(const Expr& conjunct) {
  return (conjunct.is(ExprKind::Compare) || conjunct.is(ExprKind::In)) &&
         conjunct.args[0]->function != nullptr;
}

ExprList comparisons_for(const ColumnRange& range) {
  ExprList comparisons;
  const auto add = [&](CompareOp op, const std::optional<ColumnFilter::Bound>& bound) {
    if (bound) comparisons.push_back(make_compare(op, range.column, make_constant(bound->value)));
  };
  add(CompareOp::GreaterEqual, range.filter.lower);
  add(CompareOp::Less, range.filter.upper);
  return comparisons;
}

}  // namespace

bool bound_rising_columns(PlanPtr& node, RuleContext& context) {
  ExprList* conjuncts = conjuncts_in(*node);
  bool changed = false;
  for (size_t i = conjuncts ? conjuncts->size() : 0; i-- > 0;) {
    const ExprPtr conjunct = (*conjuncts)[i];
    const ExprPtr& tested = without_prefilter(conjunct);
    if (!compares_computed_value(*tested)) continue;
    const std::optional<ColumnFilter> test = test_of_first_operand(*tested);
    if (!test) continue;
    const auto range =
        range_of_rising_column(tested->args[0], *test, context.resolve.function_context);
    if (!range) continue;
    const ExprList comparisons = comparisons_for(*range);
    if (range->is_exact && tested == conjunct) {
      conjuncts->erase(conjuncts->begin() + i);
    } else if (node->kind != PlanKind::Scan || implies_all(*conjuncts, comparisons)) {
      continue;
    }
    conjuncts->insert(conjuncts->begin() + i, comparisons.begin(), comparisons.end());
    changed = true;
  }
  return changed;
}

}  // namespace asofdb

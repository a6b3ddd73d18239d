#include "planner/rules/asof/right_errors.h"

#include <utility>

#include "planner/plan/plan_edit.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/order_preserving.h"

namespace asofdb {

void postpone_right_errors(TimeJoin& join, std::vector<ExprPtr*> operands, const ExprList& written,
                           RuleContext& context) {
  for (TimeJoinKey& key : join.keys) operands.push_back(&key.right);
  ExprList missing;
  ExprList failures;
  for (ExprPtr* operand : operands) {
    if (!may_raise(**operand)) continue;
    const ExprPtr fallible = std::exchange(*operand, make_or_null(*operand));
    // A time that a shift takes out of range is no error worth another read of the table.
    if (!may_raise(*innermost_ordered_operand(fallible, context.settings()).operand)) continue;
    missing.push_back(make_is_null(*operand));
    failures.push_back(make_and({missing.back(), make_is_not_null(fallible)}));
  }
  if (failures.empty()) return;

  ColumnMap renamed;
  PlanPtr rows = clone_plan(*join.right(), context.columns, renamed);
  rows = make_filter(std::move(rows), {rename_columns(make_or(std::move(missing)), renamed)});
  ExprList conjuncts = join.left_conjuncts;
  conjuncts.insert(conjuncts.end(), written.begin(), written.end());
  conjuncts.push_back(make_or(std::move(failures)));
  for (ExprPtr& conjunct : conjuncts) conjunct = rename_columns(conjunct, renamed);
  join.left() =
      make_join(JoinType::Anti, std::move(join.left()), std::move(rows), std::move(conjuncts));
}

}  // namespace asofdb

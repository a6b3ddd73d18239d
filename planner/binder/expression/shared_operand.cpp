#include "planner/binder/expression/shared_operand.h"

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {

ExprPtr reusable_in_place(QueryScope& scope, ExprPtr expr) {
  if (is_volatile(*expr) && part_count(*expr) <= max_substituted_parts) return expr;
  return reusable(scope, std::move(expr));
}

}  // namespace asofdb

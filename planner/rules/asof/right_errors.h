#pragma once

#include <vector>

#include "planner/plan/time_join_node.h"
#include "planner/rules/rules.h"

namespace asofdb {

// A time join computes its right keys and `operands` for every row, where the query as written does
// so only for some pairs. This makes the rows on which one fails match nothing. An anti join of the
// left input with just those rows, under the `written` conjuncts, raises the error.
void postpone_right_errors(TimeJoin& join, std::vector<ExprPtr*> operands, const ExprList& written,
                           RuleContext& context);

}  // namespace asofdb

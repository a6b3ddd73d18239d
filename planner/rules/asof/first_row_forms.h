#pragma once

#include <optional>
#include <vector>

#include "planner/plan/plan_edit.h"

// The ways in which SQL asks for the first rows of each group, in some order.
namespace asofdb {

struct FirstRowForm {
  const PlanNode* rows = nullptr;
  // These read the columns of `rows`.
  ExprList groups;
  std::vector<SortKey> order;
  Substitution columns;  // those of the form's own that it does not just pass on
  uint32_t limit = 1;
  uint32_t offset = 0;
};

// LIMIT, DISTINCT ON or both, and the ORDER BY below, if any.
std::optional<FirstRowForm> limited_rows(const PlanNode& node);
// A filter that caps row_number(). The rows that it yields are among those of the form.
std::optional<FirstRowForm> numbered_rows(const PlanNode& node);
// Calls of max and last, or of min and first, that all take their first argument from one row.
// Sets only the order, which holds among the rows whose first key is not NULL.
std::optional<FirstRowForm> extreme_row(const std::vector<AggregateCall>& calls);

// Whether it is a filter or projection that other nodes may be moved across.
bool is_row_wise(const PlanNode& node);
// Adds the projection's columns, in terms of those below the ones already there.
void define_columns(const Project& project, Substitution& columns);
// Whether all the right rows that pass the conjuncts for one left row give it equal values.
bool is_fixed_by_left_row(const Expr& expr, const ExprList& conjuncts, const ColumnSet& right);

}  // namespace asofdb

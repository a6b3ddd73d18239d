#pragma once

#include <optional>

#include "planner/plan/join_nodes.h"
#include "planner/rules/asof/first_row_forms.h"

namespace asofdb {

// A node whose result depends only on the first rows of each group, and what lies between it and
// the join that makes those rows.
struct PairCut {
  enum class Keeps : uint8_t {
    FirstRows,   // row_number() <= n, DISTINCT ON, DISTINCT first_value(), (array_agg())[n]
    Extremes,    // max and last, or min and first, which skip NULLs
    FirstPeers,  // rank() = 1
  };

  // These make every expression read the node's input.
  void pass_row_wise(const PlanNode& node);
  void pass_join(const PlanNode& join, JoinType type);

  Keeps keeps;
  PlanPtr* rows;  // where the search for the join starts
  FirstRowForm form;
  ExprList conjuncts;  // of the filters passed
  ExprList alike;      // these, like the groups, must not tell a left row's pairs apart
  bool joins_drop_rows = false;
};

std::optional<PairCut> cut_of(PlanNode& node);

}  // namespace asofdb

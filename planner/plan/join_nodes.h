#pragma once

#include <optional>
#include <vector>

#include "planner/plan/plan_node.h"

namespace asofdb {

enum class JoinType : uint8_t {
  Inner,
  Left,
  Right,
  Full,
  Semi,       // left rows that have a match
  Anti,       // left rows that have none
  RightSemi,  // right rows that have a match
  RightAnti,
  Mark,    // every left row, and `mark`
  Single,  // as Left, but a second match raises 21000
};

// The executor builds on the right input, hashing on whichever conjuncts equate an expression of
// each side with Equal or NotDistinct.
struct Join : PlanNodeOf<PlanKind::Join> {
  JoinType type = JoinType::Inner;
  ExprList conjuncts;
  // The right input may read the left's columns: a subquery or LATERAL. Unnesting removes this.
  bool is_dependent = false;
  // The three-valued OR of `mark_test` over the right rows that pass the conjuncts, and false over
  // none. EXISTS has no test, which counts as true; IN and ANY have their comparison.
  ColumnId mark = 0;
  ExprPtr mark_test;
  // Something above relies on the left input's order, so it must stay the probe side.
  bool keeps_left_order = false;
  // What join ordering expects, which saw the whole graph and so knows better than the inputs tell.
  std::optional<double> planned_rows;
};

// Such a join neither adds nor removes rows.
inline bool only_adds_columns(const Join& join) {
  return join.type == JoinType::Single || join.type == JoinType::Mark;
}

inline bool joins_subquery(const Join& join) {
  return join.is_dependent || only_adds_columns(join);
}

}  // namespace asofdb

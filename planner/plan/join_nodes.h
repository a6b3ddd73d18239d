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

enum class AsofDirection : uint8_t {
  Backward,  // the greatest right time that is not after the left time
  Forward,   // the least that is not before it
  Nearest,   // the closer of those two, and the earlier at equal distance
};

struct AsofKey {
  ExprPtr left;
  ExprPtr right;  // of the left's type, as for ExprKind::Compare
  bool matches_nulls = false;
};

// For each left row, the closest right row with equal keys, and of several the last to arrive.
// Yields the columns of both inputs.
// Conjuncts of ON that read only the right side are a Filter in the right input.
struct AsofJoin : PlanNodeOf<PlanKind::AsofJoin> {
  bool keeps_unmatched = true;
  std::vector<AsofKey> keys;
  ExprPtr left_time;
  ExprPtr right_time;  // of the left's type, as for ExprKind::Compare
  // Set where the timestamps differ in precision, and `left_time` is this one in the right's.
  ExprPtr exact_left_time;
  AsofDirection direction = AsofDirection::Backward;
  bool is_strict = false;  // an equal time does not match
  // Null, or an expression of no columns: an interval for times, timestamps and intervals, int8 or
  // an interval for dates, float8 for floats, and numeric for other numbers.
  ExprPtr tolerance;
  // A left row that fails these is unmatched.
  ExprList left_conjuncts;
  // These read both sides: the match is the closest row that also passes them.
  ExprList extra_conjuncts;
  // Otherwise nothing above can see the order of its rows.
  bool keeps_time_order = true;

  // The time from which distances count.
  const ExprPtr& measured_left_time() const {
    return exact_left_time ? exact_left_time : left_time;
  }
};

}  // namespace asofdb

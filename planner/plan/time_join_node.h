#pragma once

#include <vector>

#include "planner/plan/join_nodes.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// Which of the right rows with its keys a left row takes.
enum class TimeJoinForm : uint8_t {
  Asof,    // the closest in time
  Range,   // all that lie within its bounds
  Window,  // the same, aggregated
};

struct TimeJoinKey {
  ExprPtr left;
  ExprPtr right;  // of the left's type, as for ExprKind::Compare
  bool matches_nulls = false;

  ExprPtr equality() const {
    return make_compare(matches_nulls ? CompareOp::NotDistinct : CompareOp::Equal, left, right);
  }
};

// A join that brings the rows of each key into time order, and so never pairs them all. Each form
// is a struct that adds its own fields: `as<TimeJoin>` finds any form, and `as<AsofJoin>` only one.
// Conjuncts that read only the right side are a Filter in the right input.
// The rules that precede join ordering never meet the range form.
struct TimeJoin : PlanNodeOf<PlanKind::TimeJoin> {
  explicit TimeJoin(TimeJoinForm join_form) : form(join_form) {}

  bool keeps_unmatched() const { return type == JoinType::Left; }

  TimeJoinForm form;
  JoinType type = JoinType::Left;
  std::vector<TimeJoinKey> keys;
  // A left row that fails these is unmatched.
  ExprList left_conjuncts;
  // These read both sides. A right row that fails them is no candidate for that left row.
  ExprList extra_conjuncts;
};

template <TimeJoinForm Form>
struct TimeJoinOf : TimeJoin {
  TimeJoinOf() : TimeJoin(Form) {}

  static bool describes(const PlanNode& node) {
    return node.kind == plan_kind && static_cast<const TimeJoin&>(node).form == Form;
  }
};

enum class AsofDirection : uint8_t {
  Backward,  // the greatest right time that is not after the left time
  Forward,   // the least that is not before it
  Nearest,   // the closer of those two, and the earlier at equal distance
};

// For each left row, its closest candidate. It is Left or Inner, and yields the columns of both
// inputs.
struct AsofJoin : TimeJoinOf<TimeJoinForm::Asof> {
  ExprPtr left_time;
  ExprPtr right_time;  // of the left's type, as for ExprKind::Compare
  // Set where the timestamps differ in precision, and `left_time` is this one in the right's.
  ExprPtr exact_left_time;
  AsofDirection direction = AsofDirection::Backward;
  bool is_strict = false;  // an equal time does not match
  // Null, or an expression of no columns: an interval for times, timestamps and intervals, int8 or
  // an interval for dates, float8 for floats, and numeric for other numbers.
  ExprPtr tolerance;
  // Of candidates with one time, the first by these keys of the right side is the closest. Of those
  // that still tie it is the last to arrive, unless `prefers_first`.
  std::vector<SortKey> tie_order;
  bool prefers_first = false;
  // A left row takes `limit` candidates, the closest first, after passing over `offset`. Nearest
  // takes only the closest.
  uint32_t limit = 1;
  uint32_t offset = 0;
  // These are tested on the closest candidate alone, and a left row is unmatched if that fails
  // them. Only for a join that takes the closest.
  ExprList match_conjuncts;
  // If false, every right time is within reach, and `left_time` only spreads the left rows over the
  // workers. Both times are then int8.
  bool bounds_time = true;
  // Otherwise nothing above can see the order of its rows.
  bool keeps_time_order = true;

  bool takes_closest() const { return limit == 1 && offset == 0; }
  // The time from which distances count.
  const ExprPtr& measured_left_time() const {
    return exact_left_time ? exact_left_time : left_time;
  }
};

// `right <= left + offset`, or the like, where each operand reads one side. It is false where one
// is NULL. They are integers, floats, dates, times or timestamps, and compare as ExprKind::Compare
// would have them.
struct TimeBound {
  ExprPtr left;
  ExprPtr right;
  bool is_upper = false;  // otherwise right >= left + offset
  bool is_strict = false;
  // In the units that the type stores. Adding it never overflows, and leaves an infinity as it is.
  int64_t offset = 0;
};

// Which of the right rows with its keys lie within a left row's range.
struct TimeRange {
  // Right rows are searched in the order of this.
  const ExprPtr& right_time() const { return bounds[0].right; }

  // One or two. Where the second has another right operand, right rows are intervals, and that
  // operand is their end; see `has_right_points` in planner/ranges/range_conditions.h.
  std::vector<TimeBound> bounds;
  // A bound passes wherever one of its operands fails. The pairs found must then be tested by
  // these, the conjuncts as written, which raise the error unless another rejects the pair. Nothing
  // has failed while FunctionContext::postponed_errors is zero.
  ExprList fallible_conjuncts;
};

// A Join, of any type but RightSemi and RightAnti, whose pairs are those within the range that pass
// the other conjuncts. Its keys and left conjuncts cannot fail. Its rows come in no order.
struct RangeJoin : TimeJoinOf<TimeJoinForm::Range> {
  bool keeps_unmatched_right() const { return type == JoinType::Right || type == JoinType::Full; }

  TimeRange range;
  ColumnId mark = 0;  // of a Mark join: whether there is a pair
  // How many rows the Join that it replaces was expected to yield.
  double planned_rows = 0;
};

// Each left row, in no order, with `calls` of the right rows within its range. It is a Left join
// that yields no right column. The range may have any number of bounds, the lower ones first, and
// they are all on one right time that cannot fail. The calls and the extra conjuncts read only the
// right side, and are computed only for the rows within some range.
struct WindowJoin : TimeJoinOf<TimeJoinForm::Window> {
  TimeRange range;                   // with no fallible conjuncts
  std::vector<AggregateCall> calls;  // with neither DISTINCT nor ORDER BY: rows come in time order
};

// Whether a left row can appear in more than one of the join's rows.
inline bool repeats_left_rows(const TimeJoin& join) {
  switch (join.form) {
    case TimeJoinForm::Asof: return join.as<AsofJoin>()->limit > 1;
    case TimeJoinForm::Window: return false;
    case TimeJoinForm::Range:
      return join.type == JoinType::Inner || join.type == JoinType::Left ||
             join.as<RangeJoin>()->keeps_unmatched_right();
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace asofdb

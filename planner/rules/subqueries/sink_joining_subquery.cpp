// A correlated subquery whose result joins two tables is computed for the one that it reads, before
// the join, which then has its result as a key instead of making every pair:
//
//   t JOIN q ON q.k = t.k AND q.ts = (SELECT max(ts) FROM q r WHERE r.k = q.k AND r.ts <= t.ts)
//
// The join may lie below others, and IN may stand for `=`. Its equalities may stand in for columns
// of the other table, and so may those with an outer query, where `t` is that. Not a subquery that
// can fail or is volatile, since it would run for rows that the join rejects.

#include <algorithm>
#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"
#include "planner/properties/keys.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// For each column of `side` that the conjuncts make identical to one outside it, that one.
ColumnMap stand_ins(const ExprList& conjuncts, const ColumnSet& side, const ColumnTable& columns) {
  ColumnMap found;
  for (const ExprPtr& conjunct : conjuncts) {
    const auto sides = split_equality(*conjunct, side);
    if (!sides || !sides->inside->is(ExprKind::Column) || !sides->outside->is(ExprKind::Column)) {
      continue;
    }
    const Type type = columns[sides->inside->column].type;
    if (equal_means_identical(type) && type == columns[sides->outside->column].type) {
      found[sides->inside->column] = sides->outside->column;
    }
  }
  return found;
}

// Changes what `outer` maps to, so that none is of `side`. False if one has no stand-in.
bool avoid_side(ColumnMap& outer, const ColumnSet& side, const ColumnMap& stand_ins) {
  for (auto& [written, column] : outer) {
    if (!side.contains(column)) continue;
    const auto found = stand_ins.find(column);
    if (found == stand_ins.end()) return false;
    column = found->second;
  }
  return true;
}

class SubquerySinker {
 public:
  SubquerySinker(PlanPtr& node, ColumnTable& columns)
      : node_(node),
        filter_(*node->as<Filter>()),
        subquery_(*node->input()->as<Join>()),
        columns_(columns),
        results_(output_set(*subquery_.right())),
        conjuncts_(filter_.conjuncts) {}

  bool run() {
    if (subquery_.type == JoinType::Mark && !read_in_as_equality()) return false;
    ColumnMap outer;
    for (const ColumnId id : free_columns(*subquery_.right())) outer[id] = id;
    PlanPtr* place = find_place(subquery_.left(), outer);
    if (!place && !read_only_outer_query(outer)) return false;
    rename_columns(*subquery_.right(), outer);
    const bool was_in = std::exchange(subquery_.type, JoinType::Single) == JoinType::Mark;
    subquery_.mark_test = nullptr;
    filter_.conjuncts = conjuncts_;
    if (place) {
      PlanPtr joins = std::exchange(subquery_.left(), std::move(*place));
      *place = std::exchange(node_->input(), std::move(joins));
    }
    if (was_in)
      node_ = extend_with(std::move(node_), {{subquery_.mark, make_bool(true)}}, columns_);
    return true;
  }

 private:
  // For a subquery of at most one row, whose test the filter requires to be true.
  bool read_in_as_equality() {
    const ExprPtr& test = subquery_.mark_test;
    const auto sides = test ? split_equality(*test, results_) : std::nullopt;
    if (!sides || test->op != CompareOp::Equal || !sides->inside->is(ExprKind::Column) ||
        !matches_at_most_once(*subquery_.right(), {})) {
      return false;
    }
    const auto reads_mark = [&](const ExprPtr& conjunct) {
      return columns_of(*conjunct).contains(subquery_.mark);
    };
    const auto mark = std::ranges::find_if(conjuncts_, reads_mark);
    if (std::ranges::count_if(conjuncts_, reads_mark) != 1 || !(*mark)->is(ExprKind::Column)) {
      return false;
    }
    *mark = test;
    return true;
  }

  bool joins_result_to(const ColumnSet& side) const {
    return std::ranges::any_of(conjuncts_, [&](const ExprPtr& conjunct) {
      const auto sides = split_equality(*conjunct, results_);
      return sides && side.contains_all(columns_of(*sides->outside));
    });
  }

  // The input, of this join or one below, that has all that the subquery reads, and whose sibling
  // is compared with the result. Sets `outer` to the columns to read there.
  PlanPtr* find_place(PlanPtr& node, ColumnMap& outer) const {
    const auto* join = node->as<Join>();
    const bool is_inner = join && join->type == JoinType::Inner;
    if (!join || join->is_dependent || (!is_inner && join->type != JoinType::Left)) return nullptr;
    for (size_t side = 0; side < (is_inner ? 2U : 1U); ++side) {
      const ColumnSet other = output_set(*join->inputs[1 - side]);
      ColumnMap at_hand = outer;
      const ColumnMap equal = is_inner ? stand_ins(join->conjuncts, other, columns_) : ColumnMap();
      if (!avoid_side(at_hand, other, equal)) continue;
      PlanPtr& input = node->inputs[side];
      PlanPtr* place = is_inner && joins_result_to(other) ? &input : find_place(input, at_hand);
      if (!place) continue;
      outer = std::move(at_hand);
      return place;
    }
    return nullptr;
  }

  // For a subquery that reads an outer query too. It is then computed once for each row of that.
  bool read_only_outer_query(ColumnMap& outer) const {
    const ColumnSet own = output_set(*subquery_.left());
    const ColumnSet read = free_columns(*subquery_.right());
    if (!read.intersects(own) || own.contains_all(read) || !joins_result_to(own)) return false;
    ExprList equalities = conjuncts_;
    std::erase_if(equalities,
                  [&](const ExprPtr& each) { return columns_of(*each).intersects(results_); });
    if (const auto* below = subquery_.left()->as<Filter>()) {
      equalities.insert(equalities.end(), below->conjuncts.begin(), below->conjuncts.end());
    }
    return avoid_side(outer, own, stand_ins(equalities, own, columns_));
  }

  PlanPtr& node_;
  Filter& filter_;
  Join& subquery_;
  ColumnTable& columns_;
  ColumnSet results_;
  ExprList conjuncts_;  // the filter's, as they will be
};

}  // namespace

bool sink_joining_subquery(PlanPtr& node, RuleContext& context) {
  const auto* subquery = node->kind == PlanKind::Filter ? node->input()->as<Join>() : nullptr;
  if (!subquery || !subquery->is_dependent || !only_adds_columns(*subquery) ||
      subquery->keeps_left_order || !subquery->conjuncts.empty() || subquery_may_raise(*subquery) ||
      is_volatile_plan(subquery->right())) {
    return false;
  }
  return SubquerySinker(node, context.columns).run();
}

}  // namespace asofdb

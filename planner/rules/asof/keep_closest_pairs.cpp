// Makes an ASOF join of a join whose pairs are about to be cut down to the closest of each left
// row, as by row_number() = 1. This is the reference plan of expand_asof_join, read backwards. For
// rank() = 1 the ASOF join finds the closest time, which becomes a key of the join.
//
// The node above stays, so its groups may hold several left rows: a group's first pairs are among
// the first of each of those. Further joins may lie between, if they treat all of a left row's
// pairs alike. Not if those pairs can fall into different groups, or a filter on right columns lies
// between the node and a left join.

#include <algorithm>
#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/failures.h"
#include "planner/properties/sharing.h"
#include "planner/rules/asof/closest_rows.h"
#include "planner/rules/asof/pair_cuts.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// What the cut asks of the join for each left row. Nothing if it tells a left row's pairs apart by
// more than their order.
std::optional<FirstRows> question_of(const Join& join, const ColumnSet& right, const PairCut& cut) {
  FirstRows question{.type = join.type,
                     .conjuncts = join.conjuncts,
                     .order = cut.form.order,
                     .limit = cut.form.limit};
  const ColumnSet own = output_set(join);
  for (const ExprPtr& conjunct : cut.conjuncts) {
    const ColumnSet read = columns_of(*conjunct);
    if (!read.intersects(right)) continue;
    if (join.type == JoinType::Left || !own.contains_all(read)) return std::nullopt;
    question.conjuncts.push_back(conjunct);
  }
  const auto is_fixed = [&](const ExprPtr& expr) {
    return is_fixed_by_left_row(*expr, question.conjuncts, right);
  };
  if (!std::ranges::all_of(cut.form.groups, is_fixed) ||
      !std::ranges::all_of(cut.alike, is_fixed)) {
    return std::nullopt;
  }
  // Left rows that a later join rejects must raise no error.
  const auto can_raise = [](const ExprPtr& each) { return may_raise(*without_prefilter(each)); };
  const auto is_safe_key = [](const SortKey& key) { return !may_raise(*key.expr); };
  const bool is_safe = std::ranges::none_of(question.conjuncts, can_raise) &&
                       std::ranges::all_of(question.order, is_safe_key);
  if (cut.joins_drop_rows && !is_safe) return std::nullopt;
  return question;
}

// The left side gets its closest time from a copy of the right, and the join is on that too.
bool join_on_closest_time(Join& join, size_t right_side, FirstRows question, RuleContext& context) {
  const PlanNode& right = *join.inputs[right_side];
  const ExprPtr time = question.order[0].expr;
  if (!time->is(ExprKind::Column) || !is_cheap_to_repeat(right)) return false;
  const auto as_written = ClosestJoin::plan(question, right, context);
  if (!as_written || as_written->method() != ClosestJoin::Method::Closest) return false;
  ColumnMap renamed;
  PlanPtr copy = clone_plan(right, context.columns, renamed);
  const ExprPtr closest_time = rename_columns(time, renamed);
  question.order[0].expr = closest_time;
  for (ExprPtr& conjunct : question.conjuncts) conjunct = rename_columns(conjunct, renamed);
  std::optional<ClosestJoin> closest = ClosestJoin::plan(question, *copy, context);
  if (!closest) return false;
  PlanPtr& left = join.inputs[1 - right_side];
  left = closest->build(std::move(left), std::move(copy));
  join.conjuncts.push_back(make_compare(CompareOp::Equal, time, closest_time));
  return true;
}

bool keep_closest_of_side(PlanPtr& node, size_t right_side, const PairCut& cut,
                          RuleContext& context) {
  Join& join = *node->as<Join>();
  const ColumnSet right = output_set(*join.inputs[right_side]);
  const auto reads_right = [&](const SortKey& key) {
    return columns_of(*key.expr).intersects(right);
  };
  if (std::ranges::none_of(cut.form.order, reads_right)) return false;
  const std::optional<FirstRows> question = question_of(join, right, cut);
  if (!question) return false;
  if (cut.keeps == PairCut::Keeps::FirstPeers) {
    return join_on_closest_time(join, right_side, *question, context);
  }
  std::optional<ClosestJoin> closest =
      ClosestJoin::plan(*question, *join.inputs[right_side], context);
  if (!closest) return false;
  // An aggregate skips NULLs, which only a bound on its own argument removes.
  if (closest->method() != ClosestJoin::Method::Closest &&
      (cut.keeps == PairCut::Keeps::Extremes || !closest->compares_rows())) {
    return false;
  }
  node = closest->build(std::move(join.inputs[1 - right_side]), std::move(join.inputs[right_side]));
  return true;
}

bool keep_closest_of_join(PlanPtr& node, const PairCut& cut, RuleContext& context) {
  const Join& join = *node->as<Join>();
  const bool is_inner = join.type == JoinType::Inner;
  if (!is_inner && join.type != JoinType::Left) return false;
  const ColumnSet ordered = columns_of(*cut.form.order.back().expr);
  const size_t right_side = is_inner && !ordered.intersects(output_set(join.right())) ? 0 : 1;
  return keep_closest_of_side(node, right_side, cut, context) ||
         (is_inner && keep_closest_of_side(node, 1 - right_side, cut, context));
}

// Tries the first join, and then those among its inputs whose rows it only repeats or drops.
bool keep_closest_below(PlanPtr& node, PairCut cut, RuleContext& context) {
  if (is_row_wise(*node)) {
    cut.pass_row_wise(*node);
    return keep_closest_below(node->input(), std::move(cut), context);
  }
  if (const auto* asof = node->as<AsofJoin>(); asof && !is_volatile_node(*asof)) {
    cut.pass_join(*asof, asof->type);
    return keep_closest_below(node->left(), std::move(cut), context);
  }
  const auto* join = node->as<Join>();
  if (!join || join->is_dependent || join->keeps_left_order || join->type == JoinType::Full ||
      is_volatile_node(*join)) {
    return false;
  }
  if (keep_closest_of_join(node, cut, context)) return true;
  cut.pass_join(*join, join->type);
  return keep_closest_below(node->left(), cut, context) ||
         (join->type == JoinType::Inner && keep_closest_below(node->right(), cut, context));
}

}  // namespace

bool keep_closest_pairs(PlanPtr& node, RuleContext& context) {
  if (!context.settings().enable_asof_operator) return false;
  std::optional<PairCut> cut = cut_of(*node);
  if (!cut || cut->form.order.empty()) return false;
  return keep_closest_below(*cut->rows, *cut, context);
}

}  // namespace asofdb

// Once the joins are ordered, nothing may turn out to reject rows between a prefilter and its
// recheck. The two then become the plain conjunct again, and its columns need not be carried up.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/properties/failures.h"
#include "planner/rules/predicates/pushdown.h"

namespace asofdb {
namespace {

ExprList::iterator find_first_test(ExprList& conjuncts, const Expr& recheck) {
  return std::ranges::find_if(conjuncts, [&](const ExprPtr& conjunct) {
    return same_expr(*without_prefilter(conjunct), *recheck.args[0]);
  });
}

// All of them or none, since each may reject the rows on which another fails.
bool merge_into(ExprList& conjuncts, const ExprList& rechecks) {
  const auto is_here = [&](const ExprPtr& recheck) {
    return find_first_test(conjuncts, *recheck) != conjuncts.end();
  };
  if (!std::ranges::all_of(rechecks, is_here)) return false;
  for (const ExprPtr& recheck : rechecks) *find_first_test(conjuncts, *recheck) = recheck->args[0];
  return true;
}

bool merge_within(ExprList& conjuncts) {
  const size_t count = conjuncts.size();
  ExprList tests = conjuncts;
  for (const ExprPtr& recheck : take_rechecks(tests)) {
    if (!merge_into(conjuncts, {recheck})) continue;
    conjuncts.erase(std::ranges::find(conjuncts, recheck));
  }
  return conjuncts.size() < count;
}

bool keeps_every_left_row(const PlanNode& node) {
  if (const auto* time_join = node.as<TimeJoin>()) return time_join->keeps_unmatched();
  const auto* join = node.as<Join>();
  return join && (join->type == JoinType::Left || join->type == JoinType::Mark ||
                  join->type == JoinType::Single);
}

// Looks for the prefilters below the nodes that reject no row.
bool merge_below(PlanNode& node, const ExprList& rechecks) {
  if (keeps_every_left_row(node)) return merge_below(*node.left(), rechecks);
  if (auto* join = node.as<Join>()) {
    return join->type == JoinType::Inner && merge_into(join->conjuncts, rechecks);
  }
  if (ExprList* conjuncts = conjuncts_in(node)) return merge_into(*conjuncts, rechecks);
  if (node.kind == PlanKind::ExpandSets) return false;
  ExprList below;
  for (const ExprPtr& recheck : rechecks) below.push_back(predicate_below(node, recheck));
  return std::ranges::count(below, nullptr) == 0 && merge_below(*node.input(), below);
}

}  // namespace

bool merge_rechecks(PlanPtr& node, RuleContext&) {
  ExprList* conjuncts = conjuncts_in(*node);
  if (!conjuncts || std::ranges::none_of(*conjuncts, is_recheck)) return false;
  const bool has_merged = merge_within(*conjuncts);
  if (node->kind != PlanKind::Filter || !std::ranges::all_of(*conjuncts, is_recheck) ||
      !merge_below(*node->input(), *conjuncts)) {
    return has_merged;
  }
  node = std::move(node->input());
  return true;
}

}  // namespace asofdb

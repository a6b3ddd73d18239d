// As written, a correlated subquery sees only the inner rows that match an outer row. Unnested, its
// predicates meet all of them, and one that can fail might do so on a row that nobody asked for.
// So the inner rows first pass a fence: a semi join with the outer rows, on the correlated
// equalities. It keeps its left order, so neither join ordering nor such a predicate crosses it.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/sharing.h"
#include "planner/rules/subqueries/unnesting.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// A fence costs a join, which the mere chance that a sum or product overflows is not worth.
bool is_risky(const Expr& expr) {
  return any_part(expr, [](const Expr& part) {
    if (!part.function || !part.function->can_fail) return false;
    const std::string& name = part.function->name;
    return name != "+" && name != "-" && name != "*" && may_raise(part);
  });
}

// PostgreSQL too runs it as a join, with its predicates on all the inner rows.
bool is_plain_exists(const Join& join) {
  return join.type == JoinType::Mark && !join.mark_test &&
         !any_node(join.right(), [](const PlanNode& node) {
           return node.kind == PlanKind::Aggregate || node.kind == PlanKind::Limit;
         });
}

// The part of a conjunct that may be computed before the join: all of one that reads only inner
// columns, or a hash key. A null pointer if there is none.
ExprPtr inner_part(const ExprPtr& conjunct, const ColumnSet& outer) {
  if (!columns_of(*conjunct).intersects(outer)) return conjunct;
  const auto sides = split_equality(*conjunct, outer);
  return sides ? sides->outside : nullptr;
}

bool is_risky_within(const PlanNode& subquery, const ColumnSet& outer) {
  const auto is_correlated = [&](const PlanNode& node) {
    return columns_read(node).intersects(outer);
  };
  return any_node(subquery, [&](const PlanNode& node) {
    if (node.kind == PlanKind::Project) {
      return any_expr(node, is_risky) && !any_node(node, is_correlated);
    }
    if (node.kind != PlanKind::Scan && node.kind != PlanKind::Filter &&
        node.kind != PlanKind::Join) {
      return false;
    }
    bool found = false;
    for_each_expr(node, [&](const ExprPtr& expr) {
      for (const ExprPtr& conjunct : conjuncts_of(expr)) {
        const ExprPtr part = inner_part(conjunct, outer);
        found = found || (part && is_risky(*part));
      }
    });
    return found;
  });
}

bool is_risky_on_result(const Join& join, ExprList tests) {
  tests.insert(tests.end(), join.conjuncts.begin(), join.conjuncts.end());
  if (join.mark_test) tests.push_back(join.mark_test);
  const PlanNode& subquery = join.right();
  const bool is_list_risky = subquery.kind == PlanKind::Project && any_expr(subquery, is_risky);
  const ColumnSet left = output_set(join.left());
  const ColumnSet result = output_set(subquery);
  return std::ranges::any_of(tests, [&](const ExprPtr& test) {
    const ExprPtr part = inner_part(test, left);
    return part && columns_of(*part).intersects(result) && (is_list_risky || is_risky(*part));
  });
}

struct Fence {
  PlanPtr* rows;
  ExprList equalities;
};

// Whether dropping a row of the input only drops the node's rows that were made from it.
bool passes_rows_of(const PlanNode& node, size_t input) {
  if (const auto* join = node.as<Join>()) {
    return join->type == JoinType::Inner || (input == 0 && join->type != JoinType::Full);
  }
  return node.kind == PlanKind::Filter || node.kind == PlanKind::Project ||
         (node.kind == PlanKind::AsofJoin && input == 0);
}

// Carries each correlated equality as far down as its inner columns come from.
void place_fences(PlanPtr& node, ExprList equalities, const ColumnSet& outer,
                  std::vector<Fence>& fences) {
  if (const auto* filter = node->as<Filter>()) {
    const ColumnSet input = output_set(filter->input());
    for (const ExprPtr& conjunct : conjuncts_of(make_and(filter->conjuncts))) {
      const auto sides = split_equality(*conjunct, outer);
      if (sides && is_harmless(*conjunct) && input.contains_all(columns_of(*sides->outside))) {
        equalities.push_back(conjunct);
      }
    }
  }
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    ExprList below;
    if (passes_rows_of(*node, i)) {
      const ColumnSet input = output_set(*node->inputs[i]);
      const auto stays = [&](const ExprPtr& equality) {
        return !input.contains_all(columns_of(*inner_part(equality, outer)));
      };
      const auto sinking = std::stable_partition(equalities.begin(), equalities.end(), stays);
      below.assign(sinking, equalities.end());
      equalities.erase(sinking, equalities.end());
    }
    place_fences(node->inputs[i], std::move(below), outer, fences);
  }
  if (!equalities.empty()) fences.push_back({&node, std::move(equalities)});
}

void build_fence(Fence fence, const Join& join, ColumnTable& columns) {
  ColumnMap renamed;
  PlanPtr outer_rows = clone_plan(join.left(), columns, renamed);
  ExprList guards = guards_of(join);
  for (ExprList* exprs : {&guards, &fence.equalities}) {
    for (ExprPtr& expr : *exprs) expr = rename_columns(expr, renamed);
  }
  // Those that cannot fail will sink into the scan again.
  auto* scan = (*fence.rows)->as<Scan>();
  ExprList filters = scan ? std::exchange(scan->filters, {}) : ExprList();
  auto semi =
      make_join(JoinType::Semi, std::move(*fence.rows),
                make_filter(std::move(outer_rows), std::move(guards)), std::move(fence.equalities));
  semi->keeps_left_order = true;
  *fence.rows = make_filter(std::move(semi), std::move(filters));
}

}  // namespace

std::unique_ptr<WithCte> fence_subquery(Join& join, const ColumnSet& outer, const ExprList& tests,
                                        ColumnTable& columns) {
  if (is_plain_exists(join) || is_volatile_plan(*join.right())) return nullptr;
  if (!is_risky_within(*join.right(), outer) && !is_risky_on_result(join, tests)) return nullptr;
  std::vector<Fence> fences;
  place_fences(join.right(), {}, outer, fences);
  if (fences.empty()) return nullptr;
  std::unique_ptr<WithCte> with;
  if (!is_cheap_to_repeat(*join.left())) with = store_rows(join.left(), columns);
  for (Fence& fence : fences) build_fence(std::move(fence), join, columns);
  return with;
}

}  // namespace asofdb

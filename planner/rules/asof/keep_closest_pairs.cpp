// Makes an ASOF join of a join whose pairs are about to be cut down to the closest of each left
// row: by row_number() <= n, DISTINCT ON, or GROUP BY with max. This is the reference plan of
// expand_asof_join, read backwards.
//
// The node above stays, so its groups may hold several left rows: a group's first pairs are among
// the first of each of those. Not if a left row's pairs can fall into different groups, or a filter
// on right columns lies between the node and a left join.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/rules/asof/closest_rows.h"
#include "planner/rules/asof/first_row_forms.h"

namespace asofdb {
namespace {

std::optional<FirstRowForm> grouped_extremes(const PlanNode& node) {
  const auto* aggregate = node.as<Aggregate>();
  if (!aggregate || !aggregate->grouping_sets.empty()) return std::nullopt;
  std::optional<FirstRowForm> form = extreme_row(aggregate->calls);
  if (!form) return std::nullopt;
  form->rows = &node.input();
  for (const Assignment& key : aggregate->keys) form->groups.push_back(key.expr);
  return form;
}

std::optional<FirstRowForm> form_of(const PlanNode& node) {
  if (node.kind == PlanKind::DistinctOn) return limited_rows(node);
  return node.kind == PlanKind::Filter ? numbered_rows(node) : grouped_extremes(node);
}

// Rewrites the form to read the join's columns, and adds the conjuncts that lie between them.
PlanPtr& find_join(PlanPtr& node, FirstRowForm& form, ExprList& conjuncts) {
  if (!is_row_wise(*node)) return node;
  if (const auto* filter = node->as<Filter>()) {
    conjuncts.insert(conjuncts.end(), filter->conjuncts.begin(), filter->conjuncts.end());
  } else {
    Substitution columns;
    define_columns(*node->as<Project>(), columns);
    for (ExprPtr& group : form.groups) group = substitute(group, columns);
    for (SortKey& key : form.order) key.expr = substitute(key.expr, columns);
    for (ExprPtr& conjunct : conjuncts) conjunct = substitute(conjunct, columns);
  }
  return find_join(node->input(), form, conjuncts);
}

bool keep_closest_of_side(PlanPtr& node, size_t right_side, const FirstRowForm& form,
                          const ExprList& between, bool is_aggregate, RuleContext& context) {
  Join& join = *node->as<Join>();
  const ColumnSet right = output_set(*join.inputs[right_side]);
  FirstRows question{
      .type = join.type, .conjuncts = join.conjuncts, .order = form.order, .limit = form.limit};
  for (const ExprPtr& conjunct : between) {
    if (!columns_of(*conjunct).intersects(right)) continue;
    if (join.type == JoinType::Left) return false;
    question.conjuncts.push_back(conjunct);
  }
  const auto is_fixed = [&](const ExprPtr& group) {
    return is_fixed_by_left_row(*group, question.conjuncts, right);
  };
  if (!std::ranges::all_of(form.groups, is_fixed)) return false;
  std::optional<ClosestJoin> closest =
      ClosestJoin::plan(question, *join.inputs[right_side], context);
  if (!closest) return false;
  // An aggregate skips NULLs, which only a bound on its own argument removes.
  const ClosestJoin::Method method = closest->method();
  if (method != ClosestJoin::Method::Closest && (is_aggregate || !closest->compares_rows())) {
    return false;
  }
  node = closest->build(std::move(join.inputs[1 - right_side]), std::move(join.inputs[right_side]));
  return true;
}

}  // namespace

bool keep_closest_pairs(PlanPtr& node, RuleContext& context) {
  if (!context.settings().enable_asof_operator) return false;
  std::optional<FirstRowForm> form = form_of(*node);
  if (!form || form->order.empty()) return false;
  const bool is_aggregate = node->kind == PlanKind::Aggregate;
  ExprList between;
  PlanPtr& below = find_join(is_aggregate ? node->input() : node->input()->input(), *form, between);
  const auto* join = below->as<Join>();
  if (!join || join->is_dependent || join->keeps_left_order) return false;
  const bool is_inner = join->type == JoinType::Inner;
  if (!is_inner && join->type != JoinType::Left) return false;
  const ColumnSet ordered = columns_of(*form->order.back().expr);
  const size_t right_side = is_inner && !ordered.intersects(output_set(join->right())) ? 0 : 1;
  return keep_closest_of_side(below, right_side, *form, between, is_aggregate, context) ||
         (is_inner &&
          keep_closest_of_side(below, 1 - right_side, *form, between, is_aggregate, context));
}

}  // namespace asofdb

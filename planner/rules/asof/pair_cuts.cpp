#include "planner/rules/asof/pair_cuts.h"

#include <algorithm>
#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/window_node.h"
#include "planner/properties/ranked_rows.h"
#include "planner/ranges/operand_forms.h"
#include "planner/simplify/row_counts.h"

namespace asofdb {
namespace {

ExprList keys_of(const Aggregate& aggregate) {
  ExprList keys;
  for (const Assignment& key : aggregate.keys) keys.push_back(key.expr);
  return keys;
}

std::optional<PairCut> grouped_extremes(Aggregate& aggregate) {
  std::optional<FirstRowForm> form = extreme_row(aggregate.calls);
  if (!form) return std::nullopt;
  form->groups = keys_of(aggregate);
  return PairCut{PairCut::Keeps::Extremes, &aggregate.input(), *std::move(form)};
}

bool takes_first_of_partition(const WindowCall& call) {
  const WindowFrame& frame = call.frame;
  return call.function == WindowFunction::FirstValue && !call.ignores_nulls &&
         frame.start.kind == FrameBound::Kind::UnboundedPreceding && !frame.end.offset &&
         frame.exclusion == WindowFrame::Exclusion::None;
}

// SELECT DISTINCT t.id, first_value(q.v) OVER (PARTITION BY t.id ORDER BY q.ts DESC)
std::optional<PairCut> distinct_first_values(Aggregate& distinct) {
  PairCut cut{.keeps = PairCut::Keeps::FirstRows, .alike = keys_of(distinct)};
  PlanNode* below = distinct.input().get();
  for (; below->kind == PlanKind::Project && is_row_wise(*below); below = below->input().get()) {
    cut.pass_row_wise(*below);
  }
  auto* window = below->as<Window>();
  if (!window || is_volatile_node(*window) ||
      !std::ranges::all_of(window->calls, takes_first_of_partition)) {
    return std::nullopt;
  }
  cut.rows = &window->input();
  cut.form = {.groups = window->partition_keys, .order = window->order};
  return cut;
}

// How many leading elements of the arrays the expression reads. Nothing if it may read any.
std::optional<uint32_t> elements_read(const Expr& expr, const ColumnSet& arrays) {
  const auto is_array = [&](const Expr& each) {
    return each.is(ExprKind::Column) && arrays.contains(each.column);
  };
  if (is_array(expr)) return std::nullopt;
  if (is_call_to(expr, "element", 2) && is_array(*expr.args[0])) return row_count_of(*expr.args[1]);
  uint32_t most = 0;
  for (const ExprPtr& arg : expr.args) {
    const std::optional<uint32_t> count = elements_read(*arg, arrays);
    if (!count) return std::nullopt;
    most = std::max(most, *count);
  }
  return most;
}

bool are_same_keys(const SortKey& a, const SortKey& b) {
  return a.descending == b.descending && a.nulls_first == b.nulls_first &&
         same_expr(*a.expr, *b.expr);
}

// SELECT t.id, (array_agg(q.v ORDER BY q.ts DESC))[1] ... GROUP BY t.id
std::optional<PairCut> first_elements(Project& project) {
  auto* aggregate = project.input()->as<Aggregate>();
  if (!aggregate || aggregate->calls.empty() || !aggregate->grouping_sets.empty() ||
      is_volatile_node(*aggregate)) {
    return std::nullopt;
  }
  const std::vector<SortKey>& order = aggregate->calls[0].order;
  ColumnSet arrays;
  for (const AggregateCall& call : aggregate->calls) {
    if (call.function->name() != "array_agg" || call.args[0]->type.is_array || call.distinct ||
        call.filter || !std::ranges::equal(call.order, order, are_same_keys)) {
      return std::nullopt;
    }
    arrays.add(call.column);
  }
  FirstRowForm form{.groups = keys_of(*aggregate), .order = order};
  for (const Assignment& assignment : project.assignments) {
    const std::optional<uint32_t> count = elements_read(*assignment.expr, arrays);
    if (!count) return std::nullopt;
    form.limit = std::max(form.limit, *count);
  }
  return PairCut{PairCut::Keeps::FirstRows, &aggregate->input(), std::move(form)};
}

// Rows of the first rank are among those that tie on the first sort key.
std::optional<PairCut> first_peers(Filter& filter) {
  auto* window = filter.input()->as<Window>();
  if (!window || is_volatile_node(filter) || ranked_rows_needed(*window, filter.conjuncts) != 1U) {
    return std::nullopt;
  }
  return PairCut{PairCut::Keeps::FirstPeers,
                 &window->input(),
                 {.groups = window->partition_keys, .order = {window->order[0]}}};
}

}  // namespace

void PairCut::pass_row_wise(const PlanNode& node) {
  if (const auto* filter = node.as<Filter>()) {
    conjuncts.insert(conjuncts.end(), filter->conjuncts.begin(), filter->conjuncts.end());
    return;
  }
  Substitution columns;
  define_columns(*node.as<Project>(), columns);
  for (SortKey& key : form.order) key.expr = substitute(key.expr, columns);
  for (ExprList* exprs : {&form.groups, &conjuncts, &alike}) {
    for (ExprPtr& expr : *exprs) expr = substitute(expr, columns);
  }
}

void PairCut::pass_join(const PlanNode& join, JoinType type) {
  for_each_expr(join, [&](const ExprPtr& expr) {
    const ExprList operands = expr->is(ExprKind::Compare) ? expr->args : ExprList{expr};
    alike.insert(alike.end(), operands.begin(), operands.end());
  });
  joins_drop_rows |= type != JoinType::Left && type != JoinType::Single && type != JoinType::Mark;
}

std::optional<PairCut> cut_of(PlanNode& node) {
  if (auto* aggregate = node.as<Aggregate>()) {
    if (!aggregate->grouping_sets.empty()) return std::nullopt;
    return aggregate->calls.empty() ? distinct_first_values(*aggregate)
                                    : grouped_extremes(*aggregate);
  }
  if (auto* project = node.as<Project>()) return first_elements(*project);
  std::optional<FirstRowForm> form =
      node.kind == PlanKind::DistinctOn ? limited_rows(node) : numbered_rows(node);
  if (form && !form->order.empty()) {
    return PairCut{PairCut::Keeps::FirstRows, &node.input()->input(), *std::move(form)};
  }
  return node.kind == PlanKind::Filter ? first_peers(*node.as<Filter>()) : std::nullopt;
}

}  // namespace asofdb

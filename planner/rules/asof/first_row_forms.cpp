#include "planner/rules/asof/first_row_forms.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/window_node.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/row_counts.h"

namespace asofdb {
namespace {

// Passes the projections at the top, and adds their columns.
const PlanNode* below_projections(const PlanNode& node, Substitution& columns) {
  if (node.kind != PlanKind::Project || !is_row_wise(node)) return &node;
  const PlanNode* below = below_projections(node.input(), columns);
  define_columns(*node.as<Project>(), columns);
  return below;
}

bool read_limit(const Limit& limit, FirstRowForm& form) {
  const auto count = limit.count ? row_count_of(*limit.count) : std::nullopt;
  const auto offset = limit.offset ? row_count_of(*limit.offset) : 0;
  if (!count || !offset || !limit.tie_keys.empty()) return false;
  form.limit = *count;
  form.offset = *offset;
  return true;
}

// The order whose first row gives the call its result, if there is one.
std::vector<SortKey> order_of_extreme(const AggregateCall& call) {
  if (call.filter || !call.order.empty() || call.args.empty()) return {};
  const std::string& name = call.function->name();
  const bool takes_time = name == "first" || name == "last";
  if (!takes_time && name != "min" && name != "max") return {};
  std::vector<SortKey> order;
  for (size_t i = takes_time ? 1 : 0; i < call.args.size(); ++i) {
    // A collation is part of the function, and would not be of the key.
    const Type type = call.args[i]->type;
    if (type.is_text_like() || type.is_array) return {};
    order.push_back({call.args[i], name == "max" || name == "last"});
  }
  return order;
}

}  // namespace

std::optional<FirstRowForm> limited_rows(const PlanNode& node) {
  FirstRowForm form;
  const PlanNode* below = &node;
  if (const auto* limit = node.as<Limit>()) {
    if (!read_limit(*limit, form)) return std::nullopt;
    below = below_projections(node.input(), form.columns);
  }
  if (const auto* distinct = below->as<DistinctOn>()) {
    if (form.limit == 0 || form.offset > 0) return std::nullopt;
    form.limit = 1;
    form.groups = distinct->keys;
    below = &below->input();
  }
  if (below == &node) return std::nullopt;
  const auto* sort = below->as<Sort>();
  if (sort) form.order = sort->keys;
  form.rows = sort ? &sort->input() : below;
  return form;
}

std::optional<FirstRowForm> numbered_rows(const PlanNode& node) {
  const auto* filter = node.as<Filter>();
  const auto* window = filter ? node.input().as<Window>() : nullptr;
  if (!window || window->calls.size() != 1 ||
      window->calls[0].function != WindowFunction::RowNumber || is_volatile_node(node)) {
    return std::nullopt;
  }
  for (const ExprPtr& conjunct : filter->conjuncts) {
    if (const auto cap = cap_on(window->calls[0].column, *conjunct)) {
      return FirstRowForm{&window->input(), window->partition_keys, window->order, {}, *cap};
    }
  }
  return std::nullopt;
}

std::optional<FirstRowForm> extreme_row(const std::vector<AggregateCall>& calls) {
  const auto same_key = [](const SortKey& a, const SortKey& b) {
    return a.descending == b.descending && same_expr(*a.expr, *b.expr);
  };
  FirstRowForm form;
  for (const AggregateCall& call : calls) {
    std::vector<SortKey> order = order_of_extreme(call);
    if (order.empty()) return std::nullopt;
    if (order.size() > form.order.size()) std::swap(order, form.order);
    if (!std::equal(order.begin(), order.end(), form.order.begin(), same_key)) return std::nullopt;
  }
  if (form.order.empty()) return std::nullopt;
  return form;
}

bool is_row_wise(const PlanNode& node) {
  return (node.kind == PlanKind::Filter || node.kind == PlanKind::Project) && !is_barrier(node) &&
         !is_volatile_node(node);
}

void define_columns(const Project& project, Substitution& columns) {
  for (const Assignment& assignment : project.assignments) {
    if (!passes_on(assignment)) columns[assignment.column] = substitute(assignment.expr, columns);
  }
}

bool is_fixed_by_left_row(const Expr& expr, const ExprList& conjuncts, const ColumnSet& right) {
  if (is_volatile(expr)) return false;
  return !columns_of(expr).intersects(right) ||
         std::ranges::any_of(conjuncts, [&](const ExprPtr& conjunct) {
           const auto sides = split_equality(*conjunct, right);
           return sides && same_expr(*sides->inside, expr);
         });
}

}  // namespace asofdb

// Tells a scan that only the first rows of each group are of use, in the order of a column:
//
//   ORDER BY ts LIMIT n                    DISTINCT ON (k) ... ORDER BY k, ts DESC
//   min(ts), last(v, ts) ... GROUP BY k    row_number() OVER (PARTITION BY k ORDER BY ts) <= n
//
// The operator stays, so the answer is its own. Not past anything that drops rows, since others
// would then take their places, nor if anything below is volatile.

#include <algorithm>
#include <functional>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/time_join_node.h"
#include "planner/plan/window_node.h"
#include "planner/properties/ranked_rows.h"
#include "planner/rules/asof/first_row_forms.h"
#include "planner/rules/predicates/pushdown.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/row_counts.h"

namespace asofdb {
namespace {

// A search for more takes longer than a parallel scan and sort.
constexpr uint64_t max_leading_rows = 1 << 14;

// LeadingRows, as expressions of some node's columns.
struct WantedRows {
  struct Order {
    std::vector<SortKey> keys;
    bool keeps_ties = true;
  };

  WantedRows rewritten(const std::function<ExprPtr(const ExprPtr&)>& rewrite) const {
    WantedRows below = *this;
    for (ExprPtr& group : below.groups) group = rewrite(group);
    for (Order& order : below.orders) {
      for (SortKey& key : order.keys) key.expr = rewrite(key.expr);
    }
    return below;
  }

  ExprList groups;
  std::vector<Order> orders;
  uint64_t count = 1;
};

std::optional<WantedRows> wanted_by_limit(const Limit& limit, PlanNode*& below) {
  const auto count = limit.count ? row_count_of(*limit.count) : std::nullopt;
  const auto offset = limit.offset ? row_count_of(*limit.offset) : 0;
  while (below->kind == PlanKind::Project) below = below->input().get();
  const auto* sort = below->as<Sort>();
  if (!count || !offset || !sort) return std::nullopt;
  below = below->input().get();
  return WantedRows{{}, {{sort->keys}}, uint64_t{*count} + *offset};
}

std::optional<WantedRows> wanted_by_distinct(const DistinctOn& distinct, PlanNode*& below) {
  const auto* sort = below->as<Sort>();
  if (!sort || sort->top || sort->keys.size() < distinct.keys.size()) return std::nullopt;
  const auto order = sort->keys.begin() + distinct.keys.size();
  const auto is_same = [](const ExprPtr& a, const ExprPtr& b) { return same_expr(*a, *b); };
  ExprList groups;
  std::ranges::transform(sort->keys.begin(), order, std::back_inserter(groups), &SortKey::expr);
  if (!std::ranges::is_permutation(groups, distinct.keys, is_same)) return std::nullopt;
  below = below->input().get();
  return WantedRows{std::move(groups), {{{order, sort->keys.end()}}}};
}

std::optional<WantedRows> wanted_by_ranks(const Filter& filter, PlanNode*& below) {
  const auto* window = below->as<Window>();
  const auto count = window ? ranked_rows_needed(*window, filter.conjuncts) : std::nullopt;
  if (!count) return std::nullopt;
  below = below->input().get();
  return WantedRows{window->partition_keys, {{window->order}}, *count};
}

// NULLs come last, so that a group with nothing else still has a row.
std::optional<WantedRows> wanted_by_extremes(const Aggregate& aggregate) {
  if (aggregate.calls.empty() || !aggregate.grouping_sets.empty()) return std::nullopt;
  WantedRows wanted;
  for (const Assignment& key : aggregate.keys) {
    // Another row could show the key as 1.00 rather than 1.0.
    if (!equal_means_identical(key.expr->type)) return std::nullopt;
    wanted.groups.push_back(key.expr);
  }
  for (const AggregateCall& call : aggregate.calls) {
    const std::optional<FirstRowForm> form = extreme_row({call});
    if (!form) return std::nullopt;
    const bool shows_which_row =
        call.args.size() > 1 ||
        (!call.args[0]->type.is_float() && !equal_means_identical(call.args[0]->type));
    wanted.orders.push_back({{form->order[0]}, shows_which_row});
  }
  return wanted;
}

class ScanTeller {
 public:
  explicit ScanTeller(const Scan& scan) : scan_(scan) {}

  std::optional<LeadingRows> restate(const WantedRows& wanted) const {
    LeadingRows leading{.count = static_cast<uint32_t>(wanted.count)};
    for (const ExprPtr& group : wanted.groups) {
      if (group->is(ExprKind::Constant)) continue;
      const std::optional<uint32_t> position = position_of(*group);
      if (!position) return std::nullopt;
      if (std::ranges::count(leading.groups, *position) == 0) leading.groups.push_back(*position);
    }
    for (const WantedRows::Order& each : wanted.orders) {
      std::optional<LeadingOrder> order = restate(each);
      if (!order) return std::nullopt;
      const auto known = std::ranges::find_if(leading.orders, [&](const LeadingOrder& other) {
        return other.column == order->column && other.descending == order->descending;
      });
      if (known == leading.orders.end()) {
        leading.orders.push_back(*std::move(order));
      } else {
        known->keeps_ties = known->keeps_ties || order->keeps_ties;
      }
    }
    return leading;
  }

 private:
  std::optional<uint32_t> position_of(const Expr& expr) const {
    const Expr& column = without_relabeling(expr);
    if (!column.is(ExprKind::Column) || !column.type.is_orderable()) return std::nullopt;
    const auto found = std::ranges::find(scan_.columns, column.column, &ScanColumn::id);
    return found == scan_.columns.end() ? std::nullopt : std::optional(found->index);
  }

  bool has_one_value(const Expr& key) const {
    return key.is(ExprKind::Constant) ||
           std::ranges::any_of(scan_.filters, [&](const ExprPtr& filter) {
             return is_equality(*filter) && filter->args[1]->is(ExprKind::Constant) &&
                    same_expr(without_relabeling(*filter->args[0]), without_relabeling(key));
           });
  }

  std::optional<LeadingOrder> restate(const WantedRows::Order& wanted) const {
    std::optional<LeadingOrder> order;
    for (const SortKey& key : wanted.keys) {
      if (has_one_value(*key.expr)) continue;
      const std::optional<uint32_t> position = position_of(*key.expr);
      if (!position) break;
      if (!order) {
        order = {*position, key.descending, key.nulls_first, wanted.keeps_ties};
      } else if (key.descending == order->descending && key.nulls_first == key.descending) {
        order->then_by.push_back(*position);
      } else {
        break;
      }
    }
    return order;
  }

  const Scan& scan_;
};

bool keeps_every_left_row(const PlanNode& node) {
  if (const auto* join = node.as<Join>()) {
    return join->type == JoinType::Left || only_adds_columns(*join);
  }
  return node.as<AsofJoin>() != nullptr && node.as<AsofJoin>()->keeps_unmatched();
}

bool tell_scans(PlanNode& node, const WantedRows& wanted) {
  if (auto* scan = node.as<Scan>()) {
    std::optional<LeadingRows> leading = ScanTeller(*scan).restate(wanted);
    if (!leading || scan->sample || scan->leading == leading) return false;
    scan->leading = std::move(leading);
    return true;
  }
  if (const auto* project = node.as<Project>()) {
    Substitution columns;
    define_columns(*project, columns);
    return tell_scans(*node.input(), wanted.rewritten([&](const ExprPtr& expr) {
      return substitute(expr, columns);
    }));
  }
  if (keeps_every_left_row(node)) return tell_scans(*node.left(), wanted);
  const auto* all = node.as<UnionAll>();
  bool changed = false;
  for (size_t input = 0; all != nullptr && input < all->inputs.size(); ++input) {
    const auto in_branch = [&](const ExprPtr& expr) { return predicate_below(*all, input, expr); };
    changed |= tell_scans(*node.inputs[input], wanted.rewritten(in_branch));
  }
  return changed;
}

}  // namespace

bool read_leading_rows(PlanPtr& node, RuleContext&) {
  if (node->inputs.size() != 1) return false;
  PlanNode* below = node->input().get();
  std::optional<WantedRows> wanted;
  if (const auto* limit = node->as<Limit>()) wanted = wanted_by_limit(*limit, below);
  if (const auto* distinct = node->as<DistinctOn>()) wanted = wanted_by_distinct(*distinct, below);
  if (const auto* filter = node->as<Filter>()) wanted = wanted_by_ranks(*filter, below);
  if (const auto* aggregate = node->as<Aggregate>()) wanted = wanted_by_extremes(*aggregate);
  return wanted && wanted->count > 0 && wanted->count <= max_leading_rows &&
         !is_volatile_plan(*node) && tell_scans(*below, *wanted);
}

}  // namespace asofdb

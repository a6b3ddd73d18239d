// Ties between equal times go by written order. An ASOF join takes the last of the tied right rows
// that it is handed, so its right input is sorted unless they arrive in that order. `first` and
// `last` see rows in any order, so they are given each row's position.
//
// Sorts are stable, so over a table in written order their ties go that way unasked. Over one with
// a time column they get each row's position as a last key, and so do windows and ordered
// aggregates. An aggregate of a series, such as `ema`, gets that key over any input, and where it
// can be fed in order of time it is spared sorting for itself.

#include <algorithm>
#include <iterator>
#include <map>
#include <span>
#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/window_node.h"
#include "planner/properties/keys.h"
#include "planner/properties/row_order.h"
#include "planner/rules/rules.h"
#include "planner/rules/ties/written_order.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool cannot_tie(const AsofJoin& join) {
  ExprList equalities{make_compare(CompareOp::Equal, join.left_time, join.right_time)};
  for (const TimeJoinKey& key : join.keys) equalities.push_back(key.equality());
  return matches_at_most_once(join.right(), equalities);
}

bool is_unique_on_all(const PlanNode& input, const ExprList& keys) {
  ColumnSet columns;
  for (const ExprPtr& key : keys) {
    if (key->is(ExprKind::Column)) columns.add(key->column);
  }
  return is_unique_on(input, columns, NullKeys::AreEqual);
}

// Whether no two rows of one group have the same time.
bool cannot_tie(const PlanNode& input, ExprList group_keys, const ExprPtr& time) {
  group_keys.push_back(time);
  return is_unique_on_all(input, group_keys);
}

// Unnesting will join such an input with the outer query's values, which loses its order.
bool is_correlated(const PlanNode& input, const ExprList& operands) {
  const ColumnSet own = output_set(input);
  return !free_columns(input).empty() || std::ranges::any_of(operands, [&](const ExprPtr& operand) {
    return !own.contains_all(columns_of(*operand));
  });
}

// Null also if sorting would compute the time again, to another value.
AggregateFunctionPtr form_for_time_order(const AggregateFunction& function, const ExprList& args) {
  return is_volatile(*args[1]) ? nullptr : function.for_rows_in_time_order();
}

bool is_running(const WindowCall& call) {
  return call.aggregate && call.aggregate->can_accumulate() &&
         call.frame.start.kind == FrameBound::Kind::UnboundedPreceding &&
         call.frame.end.kind == FrameBound::Kind::CurrentRow &&
         call.frame.exclusion == WindowFrame::Exclusion::None;
}

class TieSettler {
 public:
  explicit TieSettler(RuleContext& context) : columns_(context.columns), written_(context) {}

  bool settle_all(PlanNode& root) {
    visit(root);
    return changed_;
  }

 private:
  void visit(PlanNode& node) {
    if (auto* with = node.as<WithCte>()) {
      visit(*with->left());
      add_cte_order(*with, cte_orders_);
      return written_.within(*with, [&] { visit(*with->right()); });
    }
    for (const PlanPtr& input : node.inputs) visit(*input);
    if (auto* join = node.as<AsofJoin>()) settle(*join);
    if (auto* aggregate = node.as<Aggregate>()) settle(*aggregate);
    if (auto* sort = node.as<Sort>()) settle(*sort);
    if (auto* window = node.as<Window>()) settle(*window);
  }

  bool is_rearranged(const PlanNode& node) { return row_order(node, cte_orders_).is_rearranged; }

  void keep_order_of_scans(PlanNode& node) {
    changed_ = true;
    written_.keep_order_of_scans(node);
    for (auto& [id, cte] : cte_orders_) add_cte_order(*cte.with, cte_orders_);
  }

  // None unless the input is rearranged, and can tie on `keys` and `equal`.
  std::vector<SortKey> keys_for_ties(PlanPtr& input, std::span<const SortKey> keys,
                                     ExprList equal) {
    for (const SortKey& key : keys) equal.push_back(key.expr);
    if (equal.empty() || !is_rearranged(*input) || is_unique_on_all(*input, equal)) return {};
    changed_ = true;
    return written_.add_positions(input, {}).sort_keys(columns_);
  }

  // The same for a series, whose input need not be rearranged: it may come from a join, say, as it
  // will after unnesting if `reader` is correlated.
  std::vector<SortKey> keys_for_series(PlanNode& reader, std::span<const SortKey> keys,
                                       ExprList equal) {
    PlanPtr& input = reader.input();
    for (const SortKey& key : keys) equal.push_back(key.expr);
    const RowOrder order = row_order(*input, cte_orders_);
    // Do not rely on an ORDER BY below, which a later rule may remove.
    const bool arrives_in_order =
        order.is_written_among(equal) && !order.shows_order_by && free_columns(reader).empty();
    if (keys.empty() || arrives_in_order || is_unique_on_all(*input, equal)) return {};
    return add_positions(input, *keys[0].expr).sort_keys(columns_);
  }

  void settle_series(AggregateCall& call, Aggregate& aggregate, const ExprList& group_keys) {
    if (AggregateFunctionPtr ordered = form_for_time_order(*call.function, call.args)) {
      call.function = std::move(ordered);
      call.order.insert(call.order.begin(), {call.args[1]});
      changed_ = true;
    }
    if (call.distinct) return;
    std::ranges::move(keys_for_series(aggregate, call.order, group_keys),
                      std::back_inserter(call.order));
  }

  void settle_series(Window& window) {
    if (window.order.empty()) return;
    bool has_series = false;
    for (WindowCall& call : window.calls) {
      if (!call.aggregate || !call.aggregate->reads_series()) continue;
      has_series = true;
      AggregateFunctionPtr ordered = form_for_time_order(*call.aggregate, call.args);
      if (!ordered || window.order[0].descending) continue;
      if (!same_expr(*window.order[0].expr, *call.args[1])) continue;
      call.aggregate = std::move(ordered);
      changed_ = true;
    }
    if (has_series && window.tie_breakers.empty()) {
      window.tie_breakers = keys_for_series(window, window.order, window.partition_keys);
    }
    window.may_keep_input_order = has_series && std::ranges::all_of(window.calls, is_running);
  }

  void settle(Sort& sort) {
    // A further key would hide from later rules that a subquery asks for the closest row.
    if (is_rearranged(*sort.input()) && !free_columns(sort).empty()) {
      return keep_order_of_scans(*sort.input());
    }
    std::ranges::move(keys_for_ties(sort.input(), sort.keys, {}), std::back_inserter(sort.keys));
  }

  void settle(AsofJoin& join) {
    ExprList equal_in_a_tie{join.right_time};
    for (const TimeJoinKey& key : join.keys) equal_in_a_tie.push_back(key.right);
    PlanPtr& right = join.right();
    if (is_rearranged(*right) && !is_correlated(*right, equal_in_a_tie) && !cannot_tie(join)) {
      keep_order_of_scans(*right);
    }
    const bool arrives_in_order = row_order(*right, cte_orders_).is_written_among(equal_in_a_tie) &&
                                  !is_correlated(*right, equal_in_a_tie);
    if (arrives_in_order || cannot_tie(join)) return;
    changed_ = true;
    const ColumnSet time = columns_of(*join.right_time);
    if (written_.complete_order_by(*right, time)) return;
    std::vector<SortKey> keys = written_.add_positions(right, time).sort_keys(columns_);
    // The time leads, which changes no tie and spares the operator a sort.
    if (is_harmless(*join.right_time)) keys.insert(keys.begin(), {join.right_time});
    right = make_sort(std::move(right), std::move(keys));
  }

  void settle(Aggregate& aggregate) {
    ExprList group_keys;
    if (aggregate.grouping_sets.empty()) {
      for (const Assignment& key : aggregate.keys) group_keys.push_back(key.expr);
    }
    for (AggregateCall& call : aggregate.calls) {
      if (call.function->reads_series()) {
        settle_series(call, aggregate, group_keys);
      } else if (call.function->is_order_sensitive() && !call.order.empty() && !call.distinct) {
        std::ranges::move(keys_for_ties(aggregate.input(), call.order, group_keys),
                          std::back_inserter(call.order));
      }
      if (!call.function->takes_tie_breakers()) continue;
      // Duplicates change neither `first` nor `last`, and dropping them would lose their positions.
      changed_ |= std::exchange(call.distinct, false);
      if (call.order.empty()) {
        add_tie_breakers(call.function, call.args, group_keys, aggregate.input());
        continue;
      }
      // The call's own ORDER BY settles ties first.
      const PositionColumns positions = add_positions(aggregate.input(), *call.args[1]);
      for (SortKey& key : positions.sort_keys(columns_)) call.order.push_back(std::move(key));
    }
  }

  void settle(Window& window) {
    window.tie_breakers = keys_for_ties(window.input(), window.order, window.partition_keys);
    settle_series(window);
    for (WindowCall& call : window.calls) {
      if (!call.aggregate || !call.aggregate->takes_tie_breakers()) continue;
      add_tie_breakers(call.aggregate, call.args, window.partition_keys, window.input());
    }
  }

  void add_tie_breakers(AggregateFunctionPtr& function, ExprList& args, const ExprList& group_keys,
                        PlanPtr& input) {
    if (cannot_tie(*input, group_keys, args[1])) return;
    const ExprList tie_breakers = add_positions(input, *args[1]).tie_breakers(columns_);
    function = function->with_tie_breakers(tie_breakers.size());
    args.insert(args.end(), tie_breakers.begin(), tie_breakers.end());
  }

  // Calls that read one time share their positions.
  PositionColumns add_positions(PlanPtr& input, const Expr& time) {
    changed_ = true;
    const ColumnSet columns = columns_of(time);
    const auto [known, is_new] =
        positions_.try_emplace({&input, ColumnList(columns.begin(), columns.end())});
    if (is_new) known->second = written_.add_positions(input, columns);
    return known->second;
  }

  ColumnTable& columns_;
  WrittenOrder written_;
  CteOrders cte_orders_;
  std::map<std::pair<const PlanPtr*, ColumnList>, PositionColumns> positions_;
  bool changed_ = false;
};

}  // namespace

bool settle_ties(RuleContext& context) {
  return TieSettler(context).settle_all(*context.plan.root);
}

}  // namespace asofdb

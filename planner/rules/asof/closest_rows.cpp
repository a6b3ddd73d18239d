// The operator computes keys, times and sort keys for every row, where the query as written does so
// only for some pairs. So one that can fail must neither raise a new error nor hide a written one:
//
//   A conjunct of one side   Rows on which it fails stay, and it is tested again on the match.
//   The left time            A row on which it fails reaches every right row, and likewise.
//   A right operand          See postpone_right_errors.

#include "planner/rules/asof/closest_rows.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/asof_operands.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/window_node.h"
#include "planner/properties/failures.h"
#include "planner/properties/keys.h"
#include "planner/rules/asof/right_errors.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/order_preserving.h"

namespace asofdb {
namespace {

// `left - right` falls as `right` rises, for the types whose difference is exact.
std::optional<SortKey> as_order_of_right_operand(const SortKey& key, const ColumnSet& right) {
  const Expr& call = *key.expr;
  if (!call.is(ExprKind::Call) || call.function->name != "-" || call.args.size() != 2) return {};
  const size_t side = columns_of(*call.args[0]).intersects(right) ? 0 : 1;
  const ExprPtr& operand = call.args[side];
  const auto is_exact = [](const ExprPtr& each) {
    return each->type.is_timestamp() || each->type.is(TypeId::Date) || each->type.is_integer();
  };
  if (!std::ranges::all_of(call.args, is_exact) || !right.contains_all(columns_of(*operand)) ||
      columns_of(*call.args[1 - side]).intersects(right)) {
    return {};
  }
  return SortKey{operand, key.descending != (side == 1), key.nulls_first};
}

}  // namespace

ClosestJoin::ClosestJoin(const FirstRows& question, const PlanNode& right, RuleContext& context)
    : context_(context), right_columns_(output_set(right)), join_(std::make_unique<AsofJoin>()) {
  join_->type = question.type;
  join_->limit = question.limit;
  join_->offset = question.offset;
  join_->prefers_first = true;
  join_->left_conjuncts = question.guards;
  for (const ExprPtr& conjunct : question.conjuncts) {
    const bool is_split = conjunct->is(ExprKind::Prefilter) || is_recheck(conjunct);
    for (const ExprPtr& part : conjuncts_of(is_split ? conjunct->args[0] : conjunct)) {
      add_conjunct(part);
    }
  }
}

std::optional<ClosestJoin> ClosestJoin::plan(const FirstRows& question, const PlanNode& right,
                                             RuleContext& context) {
  if (question.limit == 0 || is_volatile(*make_and(question.conjuncts)) ||
      is_volatile(*make_and(question.guards)) || is_volatile_plan(right)) {
    return std::nullopt;
  }
  ClosestJoin join(question, right, context);
  for (const SortKey& key : question.order) {
    if (!join.add_sort_key(key)) return std::nullopt;
  }
  if (join.find_closest()) {
    join.method_ = Method::Closest;
  } else if (join.find_best_so_far()) {
    join.method_ = Method::BestSoFar;
  } else if (join.can_start_at_end()) {
    join.method_ = Method::LastOfKey;
  }
  return join;
}

void ClosestJoin::add_conjunct(const ExprPtr& conjunct) {
  const auto is_same = [&](const ExprPtr& other) { return same_expr(*other, *conjunct); };
  if (std::ranges::any_of(written_conjuncts_, is_same)) return;
  written_conjuncts_.push_back(conjunct);
  const ColumnSet read = columns_of(*conjunct);
  const bool is_left = !read.intersects(right_columns_);
  if (is_left || right_columns_.contains_all(read)) {
    ExprList& own = is_left ? join_->left_conjuncts : right_conjuncts_;
    own.push_back(may_raise(*conjunct) ? make_exact_prefilter(conjunct) : conjunct);
    if (may_raise(*conjunct)) add_check(conjunct);
  } else if (const auto sides = split_equality(*conjunct, right_columns_)) {
    join_->keys.push_back({sides->outside, sides->inside, conjunct->op == CompareOp::NotDistinct});
  } else {
    join_->extra_conjuncts.push_back(conjunct);
  }
}

// For a conjunct that a candidate can only pass or fail on.
void ClosestJoin::add_check(ExprPtr conjunct) {
  (join_->takes_closest() ? join_->match_conjuncts : join_->extra_conjuncts)
      .push_back(std::move(conjunct));
}

// Leaves out a key that is the same for all the candidates of one left row.
bool ClosestJoin::add_sort_key(SortKey key) {
  if (is_volatile(*key.expr)) return false;
  const ColumnSet read = columns_of(*key.expr);
  if (!read.intersects(right_columns_)) return !may_raise(*key.expr);
  if (!right_columns_.contains_all(read)) {
    // Unless a bound compares the operands, one might be NULL, which would make every row tie.
    const auto simpler = as_order_of_right_operand(key, right_columns_);
    const auto compares_them = [&](const ExprPtr& conjunct) {
      return as_join_bound(*conjunct, right_columns_) && columns_of(*conjunct) == read &&
             std::ranges::is_permutation(conjunct->args, key.expr->args,
                                         [](auto& a, auto& b) { return same_expr(*a, *b); });
    };
    if (!simpler || std::ranges::none_of(join_->extra_conjuncts, compares_them)) return false;
    key = *simpler;
  }
  const auto is_sort_key = [&](const TimeJoinKey& each) {
    return same_expr(*each.right, *key.expr);
  };
  if (std::ranges::none_of(join_->keys, is_sort_key)) order_.push_back(std::move(key));
  return true;
}

bool ClosestJoin::can_take(const JoinBound& bound) const {
  return !may_raise(*bound.left) || extreme_value(bound.left->type, true);
}

bool ClosestJoin::find_closest() {
  if (order_.empty()) return false;
  const SortKey first = order_[0];
  const Settings& settings = context_.settings();
  ExprList& extras = join_->extra_conjuncts;
  for (auto conjunct = extras.begin(); conjunct != extras.end(); ++conjunct) {
    const std::vector<JoinBound> row_bounds = as_row_bounds(**conjunct, right_columns_);
    const auto bound = row_bounds.empty() ? as_join_bound(**conjunct, right_columns_)
                                          : std::optional(row_bounds[0]);
    if (!bound || bound->is_upper != first.descending || !can_take(*bound) ||
        !rises_with(bound->right, first.expr, settings)) {
      continue;
    }
    bound_ = bound;
    if (row_bounds.empty()) extras.erase(conjunct);
    // The key still orders the rows whose times a cast has made equal.
    if (rises_with(first.expr, bound->right, settings)) order_.erase(order_.begin());
    return true;
  }
  return false;
}

bool ClosestJoin::find_best_so_far() {
  ExprList& extras = join_->extra_conjuncts;
  if (!join_->takes_closest() || extras.size() != 1 || !join_->match_conjuncts.empty())
    return false;
  const auto bound = as_join_bound(*extras[0], right_columns_);
  if (!bound || !can_take(*bound)) return false;
  bound_ = bound;
  extras.clear();
  return true;
}

// Only for real times, in whose order a table is likely to be.
bool ClosestJoin::can_start_at_end() const {
  if (!join_->extra_conjuncts.empty() || order_.empty()) return false;
  const Expr& time = *order_[0].expr;
  return !may_raise(time) && (time.type.is_timestamp() || time.type.is(TypeId::Date));
}

std::unique_ptr<AsofJoin> ClosestJoin::build(PlanPtr left, PlanPtr right) {
  join_->inputs.push_back(std::move(left));
  join_->inputs.push_back(std::move(right));
  std::vector<ExprPtr*> operands;
  for (SortKey& key : order_) operands.push_back(&key.expr);
  if (bound_) operands.push_back(&bound_->right);
  postpone_right_errors(*join_, std::move(operands), written_conjuncts_, context_);
  // A row that passed only because many others failed could hide the true match.
  edit_each_node(*join_->right(), make_prefilters_exact);
  join_->right() = make_filter(std::move(join_->right()), std::move(right_conjuncts_));
  switch (method_) {
    case Method::Closest:
      set_bound(*bound_);
      std::erase_if(order_,
                    [&](const SortKey& key) { return same_expr(*key.expr, *join_->right_time); });
      join_->tie_order = std::move(order_);
      break;
    case Method::BestSoFar:
      set_bound(*bound_);
      keep_best_so_far();
      break;
    case Method::LastOfKey: start_at_end(); break;
    case Method::RankedWalk: walk_ranks(); break;
  }
  guard_left_operands(*join_);
  return std::move(join_);
}

void ClosestJoin::set_bound(const JoinBound& bound) {
  set_times(*join_, bound);
  match_precisions(*join_);
  if (!may_raise(*join_->left_time)) return;
  const Value end = *extreme_value(join_->left_time->type, bound.is_upper);
  join_->left_time = make_coalesce({make_or_null(join_->left_time), make_constant(end)});
  join_->exact_left_time = nullptr;
  add_check(bound.comparison());
}

// No comparison has removed the NULL times, so they take the end that the order gives them.
void ClosestJoin::start_at_end() {
  const auto [time, descending, nulls_first] = order_[0];
  const auto end = [&](bool is_first) {
    return make_constant(*extreme_value(time->type, is_first == descending));
  };
  set_times(*join_, {end(true), time, descending, false});
  if (is_never_null(*time, *join_->right())) {
    order_.erase(order_.begin());
  } else {
    join_->right_time = make_coalesce({time, end(nulls_first)});
  }
  join_->tie_order = std::move(order_);
}

// Numbers the right rows so that, within a key, a lower number comes first in the order.
ExprPtr ClosestJoin::rank_right_rows() {
  std::vector<SortKey> keys;
  for (const TimeJoinKey& key : join_->keys) keys.push_back({key.right});
  keys.insert(keys.end(), order_.begin(), order_.end());
  join_->right() = make_sort(std::move(join_->right()), std::move(keys));
  return number_rows(join_->right(), "rank", context_.columns);
}

void ClosestJoin::keep_best_so_far() {
  const ExprPtr rank = rank_right_rows();
  ResolvedAggregate min = resolve_aggregate("min", {rank}, context_.resolve);
  const ColumnId best = context_.columns.add(TypeId::Int8, "best_rank");
  auto window = make_node<Window>(std::move(join_->right()));
  for (const TimeJoinKey& key : join_->keys) window->partition_keys.push_back(key.right);
  window->order = {{join_->right_time, join_->direction == AsofDirection::Forward}};
  window->calls.push_back({.column = best,
                           .function = WindowFunction::Aggregate,
                           .args = std::move(min.args),
                           .aggregate = std::move(min.function)});
  join_->right() = make_filter(std::move(window),
                               {make_compare(CompareOp::Equal, rank, context_.columns.ref(best))});
  join_->prefers_first = false;  // no two rows that are left tie
}

void ClosestJoin::walk_ranks() {
  join_->right_time = rank_right_rows();
  join_->left_time = number_rows(join_->left(), "left_row", context_.columns);
  join_->direction = AsofDirection::Forward;
  join_->bounds_time = false;
  join_->prefers_first = false;
}

}  // namespace asofdb

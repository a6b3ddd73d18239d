// The operator computes keys and bounds for every row, where the query as written does so only for
// some pairs. So what can fail must neither raise a new error nor hide a written one:
//
//   A conjunct of the right side   Rows on which it fails stay, and it is tested again on those
//   that
//                                  lie in a window, as the calls' arguments are computed.
//   One of the left, or a bound    It passes where it fails. The results of a window that has rows
//                                  then compute it again.
//   A right key or time            See postpone_right_errors.

#include "planner/rules/windows/window_joins.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>

#include "functions/aggregates/collecting_aggregate.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/asof_operands.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"
#include "planner/rules/asof/first_row_forms.h"
#include "planner/rules/asof/right_errors.h"
#include "planner/rules/windows/window_range.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool are_same_exprs(const ExprList& a, const ExprList& b) {
  return std::ranges::equal(a, b, [](auto& x, auto& y) { return same_expr(*x, *y); });
}

bool is_same_call(const AggregateCall& a, const AggregateCall& b) {
  const bool is_same_function =
      a.function == b.function ||
      (a.args.empty() && b.args.empty() && a.function->name() == b.function->name());
  return is_same_function && are_same_exprs(a.args, b.args) &&
         (a.filter && b.filter ? same_expr(*a.filter, *b.filter) : a.filter == b.filter);
}

// A call that keeps its rows costs as much as the pairs do, and a range join lets those spill.
bool has_small_states(const AggregateFunction& function) {
  return !function.has_large_states() &&
         (function.reads_series() || !function.is_order_sensitive()) &&
         dynamic_cast<const CollectingAggregate*>(&function) == nullptr;
}

ExprList substitute_all(ExprList exprs, const Substitution& columns) {
  for (ExprPtr& expr : exprs) expr = substitute(expr, columns);
  return exprs;
}

// Whether the keys are the positions of a table's rows, or of a UNION ALL of tables: the number of
// the branch in each union, and then the row id. `branches` are those of the unions above `node`.
bool are_positions(const ExprList& keys, const PlanNode& node, const ColumnTable& table,
                   const ExprList& branches = {}) {
  if (keys.size() <= branches.size()) return false;
  if (const auto* scan = node.as<Scan>()) {
    const Expr& key = *keys[branches.size()];
    return key.is(ExprKind::Column) && key.column == scan->row_id &&
           are_same_exprs({keys.begin(), keys.begin() + std::ssize(branches)}, branches);
  }
  Substitution columns;
  if (is_row_wise(node)) {
    if (const auto* project = node.as<Project>()) define_columns(*project, columns);
    return are_positions(substitute_all(keys, columns), node.input(), table, branches);
  }
  const auto* all = node.as<UnionAll>();
  if (!all) return false;
  for (size_t i = 0; i < all->inputs.size(); ++i) {
    for (size_t j = 0; j < all->columns.size(); ++j) {
      columns[all->columns[j]] = table.ref(all->input_columns[i][j]);
    }
    ExprList path = branches;
    path.push_back(make_constant(Value::int8(static_cast<int64_t>(i))));
    if (!are_positions(substitute_all(keys, columns), *all->inputs[i], table, path)) return false;
  }
  return true;
}

void keep_written_order(PlanNode& node) {
  if (auto* scan = node.as<Scan>()) scan->keeps_written_order = true;
}

}  // namespace

WindowJoins::WindowJoins(ExprList guards, ExprList conjuncts, const PlanNode& right,
                         RuleContext& context)
    : context_(context),
      guards_(std::move(guards)),
      conjuncts_(std::move(conjuncts)),
      right_(&right),
      right_columns_(output_set(right)) {}

std::optional<WindowJoins> WindowJoins::plan(ExprList guards, ExprList conjuncts,
                                             const PlanNode& right, RuleContext& context) {
  if (is_volatile(*make_and(guards)) || is_volatile(*make_and(conjuncts)) ||
      is_volatile_plan(right)) {
    return std::nullopt;
  }
  WindowJoins joins(std::move(guards), std::move(conjuncts), right, context);
  if (joins.part_for({}) == nullptr) return std::nullopt;
  return joins;
}

std::optional<WindowJoins::Part> WindowJoins::plan_part(const ExprList& narrowing) const {
  Part part{.narrowing = narrowing, .join = make_node<WindowJoin>()};
  WindowJoin& join = *part.join;
  join.left_conjuncts = guards_;
  ExprList inequalities;
  ExprList all = conjuncts_;
  all.insert(all.end(), narrowing.begin(), narrowing.end());
  for (const ExprPtr& each : all) {
    const ExprPtr conjunct = is_recheck(each) ? each->args[0] : without_prefilter(each);
    const auto is_same = [&](const ExprPtr& other) { return same_expr(*other, *conjunct); };
    if (std::ranges::any_of(part.written, is_same)) continue;
    part.written.push_back(conjunct);
    const bool can_fail = asofdb::may_raise(*conjunct);
    const ColumnSet read = columns_of(*conjunct);
    if (!read.intersects(right_columns_)) {
      join.left_conjuncts.push_back(can_fail ? make_exact_prefilter(conjunct) : conjunct);
      if (can_fail) part.checks.push_back(conjunct);
    } else if (right_columns_.contains_all(read)) {
      part.right_conjuncts.push_back(can_fail ? make_prefilter(conjunct) : conjunct);
      if (can_fail) join.extra_conjuncts.push_back(make_recheck(conjunct));
    } else if (const auto sides = split_equality(*conjunct, right_columns_)) {
      join.keys.push_back({sides->outside, sides->inside, conjunct->op == CompareOp::NotDistinct});
    } else {
      inequalities.push_back(conjunct);
    }
  }
  std::optional<TimeRange> range = window_range(inequalities, right_columns_, context_.resolve);
  if (!range) return std::nullopt;
  join.range = *std::move(range);
  for (const TimeBound& bound : join.range.bounds) {
    if (asofdb::may_raise(*bound.left)) part.checks.push_back(make_is_not_null(bound.left));
  }
  return part;
}

WindowJoins::Part* WindowJoins::part_for(const ExprList& narrowing) {
  for (Part& part : parts_) {
    if (are_same_exprs(part.narrowing, narrowing)) return &part;
  }
  std::optional<Part> part = plan_part(narrowing);
  return part ? &parts_.emplace_back(*std::move(part)) : nullptr;
}

bool WindowJoins::may_raise() const {
  return std::ranges::any_of(parts_, [](const Part& part) {
    return !part.checks.empty() || any_expr(*part.join, may_raise_as_conjunct);
  });
}

AggregateCall WindowJoins::count_rows() const {
  return {.function = resolve_aggregate("count", {}, context_.resolve).function};
}

ExprPtr WindowJoins::add_to(Part& part, AggregateCall call) {
  std::vector<AggregateCall>& calls = part.join->calls;
  const auto known = std::ranges::find_if(
      calls, [&](const AggregateCall& other) { return is_same_call(other, call); });
  if (known != calls.end()) return context_.columns.ref(known->column);
  call.column = context_.columns.add(call.function->result_type(), call.function->name());
  return context_.columns.ref(calls.emplace_back(std::move(call)).column);
}

// The operator feeds a window's rows by time, and those of tables that tie in written order.
bool WindowJoins::take_order(AggregateCall& call) {
  std::vector<SortKey> order = std::exchange(call.order, {});
  std::erase_if(order, [&](const SortKey& key) {
    return is_harmless(*key.expr) && !columns_of(*key.expr).intersects(right_columns_);
  });
  if (order.empty()) return !call.function->is_order_sensitive();
  const ExprPtr& time = parts_[0].join->range.right_time();
  if (std::ranges::any_of(order, &SortKey::descending) || !same_expr(*order[0].expr, *time)) {
    return false;
  }
  if (order.size() == 1) return true;
  needs_written_order_ = true;
  ExprList tie_keys;
  for (size_t i = 1; i < order.size(); ++i) tie_keys.push_back(order[i].expr);
  return are_positions(tie_keys, *right_, context_.columns);
}

// `sum(CASE WHEN q.ts < t.ts THEN q.v END)` is how SQL without FILTER narrows a window.
void WindowJoins::take_case_as_filter(AggregateCall& call) const {
  static constexpr std::string_view skipping_nulls[] = {"count", "sum", "avg", "min", "max"};
  if (call.args.size() != 1 || call.filter ||
      std::ranges::count(skipping_nulls, call.function->name()) == 0) {
    return;
  }
  const ExprPtr arg = call.args[0];
  if (!arg->is(ExprKind::Case) || arg->args.size() != 3 ||
      right_columns_.contains_all(columns_of(*arg))) {
    return;
  }
  const Expr& otherwise = *arg->args[2];
  if (!otherwise.is(ExprKind::Constant) || !otherwise.value.is_null()) return;
  call.filter = arg->args[0];
  call.args[0] = arg->args[1];
}

ExprPtr WindowJoins::add(AggregateCall call) {
  const auto is_of_right_row = [&](const ExprPtr& expr) {
    return right_columns_.contains_all(columns_of(*expr)) && !is_volatile(*expr);
  };
  take_case_as_filter(call);
  if (call.distinct || !has_small_states(*call.function) ||
      !std::ranges::all_of(call.args, is_of_right_row) || !take_order(call)) {
    return nullptr;
  }
  ExprList narrowing;
  if (call.filter && !is_of_right_row(call.filter)) {
    if (is_volatile(*call.filter)) return nullptr;
    ExprList own;
    for (const ExprPtr& conjunct : conjuncts_of(call.filter)) {
      (is_of_right_row(conjunct) ? own : narrowing).push_back(conjunct);
    }
    call.filter = own.empty() ? nullptr : make_and(std::move(own));
  }
  Part* part = part_for(narrowing);
  if (part == nullptr) return nullptr;
  const ExprPtr result = add_to(*part, std::move(call));
  if (part->checks.empty()) return result;
  const ExprPtr is_empty =
      make_compare(CompareOp::Equal, add_to(*part, count_rows()), make_constant(Value::int8(0)));
  return make_case(
      {is_empty, result, make_and(part->checks), result, make_constant(Value::null(result->type))});
}

ExprPtr WindowJoins::has_rows() {
  return make_compare(CompareOp::Greater, add(count_rows()), make_constant(Value::int8(0)));
}

PlanPtr WindowJoins::build(PlanPtr left, PlanPtr right) {
  if (needs_written_order_) edit_each_node(*right, keep_written_order);
  std::erase_if(parts_, [](const Part& part) { return part.join->calls.empty(); });
  for (Part& part : parts_) {
    WindowJoin& join = *part.join;
    join.inputs.push_back(std::move(left));
    join.inputs.push_back(copy_plan(*right));
    ExprPtr time = join.range.right_time();
    postpone_right_errors(join, {&time}, part.written, context_);
    for (TimeBound& bound : join.range.bounds) bound.right = time;
    for (TimeJoinKey& key : join.keys) key.left = guarded_left_operand(join, key.left);
    join.right() = make_filter(std::move(join.right()), std::move(part.right_conjuncts));
    if (&part != &parts_.front()) {
      ColumnMap renamed;
      join.right() = clone_plan(*join.right(), context_.columns, renamed);
      rename_in_node(join, renamed);
    }
    left = std::move(part.join);
  }
  return left;
}

}  // namespace asofdb

// Operators that act on a whole subquery, rebuilt to act on each outer row's share of it.

#include "functions/aggregates/constant_results.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/lock_rows_node.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/window_node.h"
#include "planner/rules/subqueries/unnesting.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

// The input's order as keys. A Sort is taken off it, since the window will sort anyway.
std::vector<SortKey> take_order(PlanPtr& input, ColumnTable& columns) {
  auto* sort = input->as<Sort>();
  if (!sort || is_volatile_node(*sort)) return {{number_rows(input, "position", columns)}};
  std::vector<SortKey> keys = std::move(sort->keys);
  input = std::move(input->input());
  return keys;
}

ExprPtr int8_constant(int64_t value) {
  return make_constant(Value::int8(value));
}

// The operand of LIMIT or OFFSET, which raises an error if it is negative.
ExprPtr checked_count(const ExprPtr& count, SqlState state, std::string clause) {
  const bool is_valid =
      count->is(ExprKind::Constant) && (count->value.is_null() || count->value.as_integer() >= 0);
  if (is_valid) return count;
  auto function = std::make_shared<ScalarFunction>();
  function->name = "checked_" + clause;
  function->kernel = [state, clause](const ScalarCall& call) {
    const Vector& counts = call.args[0];
    for (uint32_t row = 0; row < call.size; ++row) {
      if (!counts.is_null(row) && counts.at<int64_t>(row) < 0) {
        throw SqlError(state, "{} must not be negative", clause);
      }
    }
    return counts;
  };
  return make_call(std::move(function), TypeId::Int8, {count});
}

// A subquery that locks rows runs for each outer row, so its one key is that row's number.
void limit_locking(const Limit& limit, PlanNode& input, const ExprList& keys,
                   RuleContext& context) {
  if (input.kind == PlanKind::Project) return limit_locking(limit, *input.input(), keys, context);
  auto* locking = input.as<LockRows>();
  if (!locking || !limit.count || !limit.tie_keys.empty()) return;
  if (is_volatile(*limit.count) || (limit.offset && is_volatile(*limit.offset))) return;
  locking->group = keys.at(0);
  locking->rows_in_group =
      limit.offset
          ? resolve_operator("+", {limit.count, make_coalesce({limit.offset, int8_constant(0)})},
                             context.resolve)
          : limit.count;
}

// The number of the first row that ties with the current one.
ExprPtr first_of_ties(PlanPtr& input, ExprList keys, const ExprPtr& number, ColumnTable& columns) {
  const ColumnId id = columns.add(TypeId::Int8, "first_tie");
  auto window = make_node<Window>(std::move(input));
  window->partition_keys = std::move(keys);
  window->order = {{number}};
  window->calls.push_back({.column = id, .function = WindowFunction::FirstValue, .args = {number}});
  input = std::move(window);
  return columns.ref(id);
}

}  // namespace

void limit_each_group(PlanPtr& node, const ExprList& keys, RuleContext& context) {
  const Limit& limit = *node->as<Limit>();
  PlanPtr input = std::move(node->input());
  limit_locking(limit, *input, keys, context);
  const std::vector<SortKey> order = take_order(input, context.columns);
  const ExprPtr number = number_rows_within(input, keys, order, context.columns);
  ExprPtr rank = number;
  if (!limit.tie_keys.empty()) {
    ExprList tie_keys = keys;
    tie_keys.insert(tie_keys.end(), limit.tie_keys.begin(), limit.tie_keys.end());
    rank = first_of_ties(input, std::move(tie_keys), number, context.columns);
  }
  ExprList conjuncts;
  if (limit.offset) {
    const ExprPtr offset = make_coalesce(
        {checked_count(limit.offset, SqlState::InvalidRowCountInResultOffsetClause, "OFFSET"),
         int8_constant(0)});
    conjuncts.push_back(make_compare(CompareOp::Greater, number, offset));
    rank = resolve_operator("-", {rank, offset}, context.resolve);
  }
  if (limit.count) {
    const ExprPtr count =
        make_coalesce({checked_count(limit.count, SqlState::InvalidRowCountInLimitClause, "LIMIT"),
                       int8_constant(INT64_MAX)});
    conjuncts.push_back(make_compare(CompareOp::Greater, count, int8_constant(0)));
    conjuncts.push_back(make_compare(CompareOp::LessEqual, rank, count));
  }
  node = make_sort(make_filter(std::move(input), simplify_conjuncts(conjuncts, context.resolve)),
                   order);
}

void distinct_in_each_group(PlanPtr& node, ExprList keys, ColumnTable& columns) {
  const ExprList& own_keys = node->as<DistinctOn>()->keys;
  keys.insert(keys.end(), own_keys.begin(), own_keys.end());
  PlanPtr input = std::move(node->input());
  const std::vector<SortKey> order = take_order(input, columns);
  node = make_sort(keep_first_rows(std::move(input), std::move(keys), order, columns), order);
}

std::vector<Assignment> restore_empty_results(Aggregate& aggregate, RuleContext& context) {
  std::vector<Assignment> restored;
  for (AggregateCall& call : aggregate.calls) {
    Value empty = result_for_no_rows(*call.function, context.resolve.function_context);
    if (empty.is_null()) continue;
    // Such an aggregate is never NULL for a real group, so COALESCE replaces only the padding.
    const ColumnId original = call.column;
    call.column = add_column_like(original, context.columns);
    restored.push_back({original, make_coalesce({context.columns.ref(call.column),
                                                 make_constant(std::move(empty))})});
  }
  return restored;
}

ExprPtr add_presence_marker(PlanPtr& input, ColumnTable& columns) {
  const ColumnId id = columns.add(TypeId::Bool, "matched");
  input = extend_with(std::move(input), {{id, make_bool(true)}}, columns);
  return columns.ref(id);
}

}  // namespace asofdb

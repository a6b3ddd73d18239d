// Makes a window join of a join on a span of time whose pairs are about to be aggregated:
//
//   SELECT t.id, avg(q.bid) FROM t JOIN q ON q.k = t.k AND q.ts BETWEEN ... GROUP BY t.id
//
// If each group is one left row, the join replaces the aggregate. Otherwise that stays, and
// combines the results of its left rows; further joins of those rows may then lie between.
//
// Not if a left row's pairs can fall into different groups, something else reads the right side, or
// so few pairs have equal keys that hashing is cheaper.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/estimate/estimator.h"
#include "planner/estimate/join_estimates.h"
#include "planner/join_order/cost_model.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"
#include "planner/properties/keys.h"
#include "planner/rules/asof/first_row_forms.h"
#include "planner/rules/windows/grouped_windows.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// An aggregate with the filters and projections below it, as they act on the first other node.
struct AggregatedPairs {
  Aggregate aggregate;  // without its input
  ExprList conjuncts;
  PlanPtr* rows;
};

std::optional<AggregatedPairs> aggregated_pairs(PlanNode& node) {
  if (node.kind != PlanKind::Aggregate || is_volatile_node(node)) return std::nullopt;
  AggregatedPairs pairs{*node.as<Aggregate>(), {}, &node.input()};
  for (; is_row_wise(**pairs.rows); pairs.rows = &(*pairs.rows)->input()) {
    if (const auto* filter = (*pairs.rows)->as<Filter>()) {
      pairs.conjuncts.insert(pairs.conjuncts.end(), filter->conjuncts.begin(),
                             filter->conjuncts.end());
      continue;
    }
    Substitution columns;
    define_columns(*(*pairs.rows)->as<Project>(), columns);
    if (!substitute_in_node(pairs.aggregate, columns)) return std::nullopt;
    for (ExprPtr& conjunct : pairs.conjuncts) conjunct = substitute(conjunct, columns);
  }
  if ((*pairs.rows)->kind != PlanKind::Join) return std::nullopt;
  return pairs;
}

bool may_become_window_join(const PlanNode& node) {
  const auto* join = node.as<Join>();
  return join && (join->type == JoinType::Inner || join->type == JoinType::Left) &&
         !join->keeps_left_order && !JoinCondition(*join).others.empty();
}

// One try, with one input of one join as the right side.
class WindowAttempt {
 public:
  WindowAttempt(AggregatedPairs pairs, PlanPtr& join, size_t right_side, RuleContext& context)
      : pairs_(std::move(pairs)),
        node_(join),
        join_(*join->as<Join>()),
        left_(join_.inputs[1 - right_side]),
        right_(join_.inputs[right_side]),
        right_columns_(output_set(*right_)),
        is_top_(pairs_.rows == &join),
        is_inner_(join_.type == JoinType::Inner),
        context_(context) {}

  // What replaces the aggregate. A null pointer, with no change, on failure.
  PlanPtr run(const ColumnSet& read_by_other_joins) {
    ExprList conjuncts = join_.conjuncts;
    if (read_by_other_joins.intersects(right_columns_) || !take_conjuncts_above(conjuncts) ||
        !group_by_left_row(conjuncts) || !is_cheaper_than_hashing()) {
      return nullptr;
    }
    std::optional<WindowJoins> joins = WindowJoins::plan({}, conjuncts, *right_, context_);
    if (!joins) return nullptr;
    GroupedWindows windows(*joins, !is_inner_, context_);
    const bool combines = !has_one_left_row_in_each_group();
    std::vector<Assignment> results;
    for (const AggregateCall& call : pairs_.aggregate.calls) {
      const ExprPtr result = combines ? windows.of_many_rows(call) : windows.of_one_row(call);
      if (!result) return nullptr;
      results.push_back({call.column, as_type(result, context_.columns[call.column].type)});
    }
    // Left rows that a later join rejects must raise no error.
    if (!is_top_ && joins->may_raise()) return nullptr;
    join_windows(*joins);
    PlanPtr rows = make_filter(std::move(*pairs_.rows), std::move(pairs_.conjuncts));
    if (combines) return combine(std::move(rows), windows.combining_calls(), std::move(results));
    results.insert(results.begin(), pairs_.aggregate.keys.begin(), pairs_.aggregate.keys.end());
    return make_project(std::move(rows), std::move(results));
  }

 private:
  bool reads_right(const Expr& expr) const { return columns_of(expr).intersects(right_columns_); }

  ExprPtr as_type(const ExprPtr& expr, Type type) const {
    return expr->type == type ? expr : coerce(expr, type, Coercion::Explicit, context_.resolve);
  }

  // Those that read the right side become the join's, if it is an inner one.
  bool take_conjuncts_above(ExprList& conjuncts) {
    const ColumnSet own = output_set(join_);
    for (const ExprPtr& conjunct : std::exchange(pairs_.conjuncts, {})) {
      if (!reads_right(*conjunct)) {
        pairs_.conjuncts.push_back(conjunct);
      } else if (is_inner_ && own.contains_all(columns_of(*conjunct))) {
        conjuncts.push_back(conjunct);
      } else {
        return false;
      }
    }
    // Move the conjuncts into the join, or windows would be computed for rows that a recheck
    // rejects.
    if (is_top_ && is_inner_) {
      conjuncts.insert(conjuncts.end(), pairs_.conjuncts.begin(), pairs_.conjuncts.end());
      pairs_.conjuncts.clear();
    }
    return true;
  }

  // A right key of an inner join is as good as the left one.
  bool group_by_left_row(const ExprList& conjuncts) {
    for (auto& [column, key] : pairs_.aggregate.keys) {
      for (const ExprPtr& conjunct : conjuncts) {
        const auto sides = is_inner_ ? split_equality(*conjunct, right_columns_) : std::nullopt;
        if (sides && same_expr(*sides->inside, *key) && sides->outside->type == key->type &&
            equal_means_identical(key->type)) {
          key = sides->outside;
        }
      }
      if (reads_right(*key)) return false;
    }
    return true;
  }

  // A window join costs about what a range join does that yields a pair for each left row.
  bool is_cheaper_than_hashing() const {
    if (context_.settings().debug_asof_strategy != AsofStrategy::Auto) return true;
    if (matches_at_most_once(*right_, join_.conjuncts)) return false;
    JoinWork hashed = work_of(join_);
    hashed.tested_pairs = hashed.probe_rows * hashed.build_rows *
                          context_.estimator.columns().key_selectivity(JoinCondition(join_).keys);
    JoinWork swept = work_of(join_);
    swept.result_rows = left_->estimated_rows;
    return range_join_cost(swept) < best_join_cost(hashed);
  }

  bool has_one_left_row_in_each_group() const {
    const Aggregate& aggregate = pairs_.aggregate;
    if (!is_top_ || aggregate.keys.empty() || !aggregate.grouping_sets.empty()) return false;
    ColumnSet columns;
    for (const Assignment& key : aggregate.keys) {
      if (key.expr->is(ExprKind::Column)) columns.add(key.expr->column);
    }
    return is_unique_on(*left_, columns, NullKeys::AreEqual);
  }

  void join_windows(WindowJoins& joins) {
    ExprList matched;
    if (is_inner_) matched.push_back(joins.has_rows());
    if (is_top_) left_ = make_filter(std::move(left_), std::exchange(pairs_.conjuncts, {}));
    // A key may have kept the id of the right column that it was.
    ColumnMap renamed;
    for (const Assignment& key : pairs_.aggregate.keys) {
      if (!right_columns_.contains(key.column)) continue;
      renamed[key.column] = add_column_like(key.column, context_.columns);
    }
    PlanPtr rows = joins.build(std::move(left_), std::move(right_));
    rename_columns(*rows, renamed);
    node_ = make_filter(std::move(rows), std::move(matched));
  }

  PlanPtr combine(PlanPtr rows, std::vector<AggregateCall>& calls,
                  std::vector<Assignment> results) {
    auto aggregate = std::make_unique<Aggregate>(pairs_.aggregate);
    aggregate->inputs.push_back(std::move(rows));
    aggregate->calls = std::move(calls);
    return extend_with(std::move(aggregate), std::move(results), context_.columns);
  }

  AggregatedPairs pairs_;
  PlanPtr& node_;
  Join& join_;
  PlanPtr& left_;
  PlanPtr& right_;
  ColumnSet right_columns_;
  bool is_top_;
  bool is_inner_;
  RuleContext& context_;
};

// Tries the join, and then those among its inputs whose rows it only repeats or drops.
PlanPtr try_joins(const AggregatedPairs& pairs, PlanPtr& node, ColumnSet read_above,
                  RuleContext& context) {
  const auto* join = node->as<Join>();
  if (!join || join->type == JoinType::Full || is_volatile_node(*join)) return nullptr;
  const bool is_inner = join->type == JoinType::Inner;
  // Where either will do, the larger side is better aggregated.
  const bool prefers_first = is_inner && join->left().estimated_rows > join->right().estimated_rows;
  for (const bool is_first : {prefers_first, !prefers_first}) {
    if (!may_become_window_join(*join) || (is_first && !is_inner)) continue;
    PlanPtr done = WindowAttempt(pairs, node, is_first ? 0 : 1, context).run(read_above);
    if (done) return done;
  }
  read_above.add_all(columns_read(*join));
  PlanPtr done = try_joins(pairs, node->left(), read_above, context);
  return done || !is_inner ? std::move(done) : try_joins(pairs, node->right(), read_above, context);
}

}  // namespace

bool aggregate_in_windows(RuleContext& context) {
  if (!any_node(*context.plan.root, may_become_window_join)) return false;
  bool changed = false;
  context.estimator.estimate_all(context.plan.root, [&](PlanPtr& node) {
    const std::optional<AggregatedPairs> pairs = aggregated_pairs(*node);
    if (!pairs || pairs->aggregate.calls.empty()) return false;
    PlanPtr replacement = try_joins(*pairs, *pairs->rows, {}, context);
    if (!replacement) return false;
    node = std::move(replacement);
    context.estimator.estimate_all(node);
    changed = true;
    return true;
  });
  return changed;
}

}  // namespace asofdb

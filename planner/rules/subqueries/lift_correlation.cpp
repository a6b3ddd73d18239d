// The simple way to unnest. A correlated subtree is rewritten as an uncorrelated one, some
// predicates to apply to its rows, and some expressions to compute for the rows that pass. Those
// then become part of the join.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/window_node.h"
#include "planner/properties/failures.h"
#include "planner/properties/keys.h"
#include "planner/rules/subqueries/unnesting.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// Whether a join at the top of the subtree has a condition that can fail.
bool has_fallible_join(const PlanNode& node) {
  if (node.kind == PlanKind::Join) {
    return node_may_raise(node) || has_fallible_join(node.left()) ||
           has_fallible_join(node.right());
  }
  return (node.kind == PlanKind::Filter || node.kind == PlanKind::Project) &&
         has_fallible_join(node.input());
}

class Lifter {
 public:
  Lifter(const ColumnSet& outer, RuleContext& context) : outer_(outer), context_(context) {}

  bool has_failed() const { return has_failed_; }
  void fail() { has_failed_ = true; }
  bool reads_outer(const Expr& expr) const { return columns_of(expr).intersects(outer_); }

  // The expression with each deferred column replaced by its definition.
  ExprPtr expanded(const ExprPtr& expr) {
    ExprPtr result = substitute(expr, deferred_);
    if (result == expr || part_count(*result) <= max_substituted_parts) return result;
    fail();
    return expr;
  }

  void defer(const std::vector<Assignment>& assignments) {
    for (const Assignment& assignment : assignments) {
      if (!passes_on(assignment)) deferred_[assignment.column] = expanded(assignment.expr);
    }
  }

  // Returns the predicates taken out of the subtree, which is spoilt if this fails.
  ExprList lift(PlanPtr& node) {
    const auto is_correlated = [&](const PlanNode& part) {
      return columns_read(part).intersects(outer_);
    };
    if (has_failed_ || !any_node(*node, is_correlated)) return {};
    switch (node->kind) {
      case PlanKind::Filter: return lift_filter(node);
      case PlanKind::Project: return lift_project(node);
      case PlanKind::Join: return lift_join(*node->as<Join>());
      case PlanKind::TimeJoin: return lift_left_side(*node);
      case PlanKind::Sort:
      case PlanKind::AssignUniqueId: return lift_input(*node);
      case PlanKind::Aggregate:
        if (is_scalar_aggregate(*node)) break;
        return lift_aggregate(*node->as<Aggregate>());
      case PlanKind::Window:
      case PlanKind::Limit:
      case PlanKind::DistinctOn: return lift_grouped(node);
      case PlanKind::Scan:
      case PlanKind::FunctionScan:
      case PlanKind::Values:
      case PlanKind::ExpandSets:
      case PlanKind::JoinGraph:
      case PlanKind::UnionAll:
      case PlanKind::WithCte:
      case PlanKind::CteScan:
      case PlanKind::RecursiveUnion:
      case PlanKind::LockRows:
      case PlanKind::Modify: break;
    }
    fail();
    return {};
  }

  ExprList lift_project(PlanPtr& node) {
    ExprList predicates = lift(node->input());
    defer(node->as<Project>()->assignments);
    node = std::move(node->input());
    return predicates;
  }

  // Each equality with the outer row becomes a grouping key.
  ExprList lift_aggregate(Aggregate& aggregate) {
    if (!aggregate.grouping_sets.empty()) fail();
    ExprList predicates = lift_input(aggregate);
    for (const Assignment& key : aggregate.keys) deferred_.erase(key.column);
    for (ExprPtr& predicate : predicates) {
      const auto sides = split_correlation(*predicate, predicates);
      if (!sides) continue;
      const ExprPtr key = context_.columns.ref(key_for(aggregate, sides->outside));
      predicate = make_compare(predicate->op, sides->inside, key);
    }
    return predicates;
  }

 private:
  ExprList lift_filter(PlanPtr& node) {
    ExprList predicates = lift(node->input());
    ExprList kept = split_off(node->as<Filter>()->conjuncts, predicates);
    // An inner subquery's select list, once expanded here, has had no prefilter made of it.
    const bool keeps_fallible =
        std::ranges::any_of(kept, [](const ExprPtr& each) { return may_raise_as_conjunct(*each); });
    node = make_filter(std::move(node->input()), std::move(kept));
    if (!predicates.empty() && (keeps_fallible || has_fallible_join(*node))) fail();
    return predicates;
  }

  ExprList split_off(const ExprList& conjuncts, ExprList& predicates) {
    ExprList kept;
    for (const ExprPtr& written : conjuncts) {
      for (const ExprPtr& conjunct : conjuncts_of(expanded(written))) {
        // A recheck must wait for the correlated predicates.
        (reads_outer(*conjunct) || is_recheck(conjunct) ? predicates : kept).push_back(conjunct);
      }
    }
    return kept;
  }

  ExprList lift_join(Join& join) {
    if (join.type != JoinType::Inner) {
      ExprList predicates = lift_left_side(join);
      const bool may_find_two =
          join.type == JoinType::Single && !matches_at_most_once(*join.right(), join.conjuncts);
      if (join.type == JoinType::Full || (may_find_two && !predicates.empty())) fail();
      return predicates;
    }
    ExprList predicates = lift(join.left());
    for (ExprPtr& predicate : lift(join.right())) predicates.push_back(std::move(predicate));
    join.conjuncts = split_off(join.conjuncts, predicates);
    if (!predicates.empty() && has_fallible_join(join)) fail();
    return predicates;
  }

  ExprList lift_left_side(PlanNode& join) {
    if (free_columns(*join.right()).intersects(outer_)) fail();
    return lift_input(join);
  }

  // The node will see the rows that the predicates would have removed.
  ExprList lift_input(PlanNode& node) {
    ExprList predicates = lift(node.input());
    rewrite_exprs(node, [&](ExprPtr& expr) {
      expr = expanded(expr);
      if (reads_outer(*expr) || (!predicates.empty() && may_raise(*expr))) fail();
    });
    return predicates;
  }

  // Its `inside` is the outer operand. A predicate of the outer row alone needs no key, and any
  // other that is no equality cannot be lifted past a node that looks at several rows.
  std::optional<EquatedSides> split_correlation(const Expr& predicate, const ExprList& all) {
    if (outer_.contains_all(columns_of(predicate))) return std::nullopt;
    auto sides = split_equality(predicate, outer_);
    // As a key it would be computed for the rows that the others reject.
    if (!sides || (all.size() > 1 && may_raise(*sides->outside))) fail();
    return sides;
  }

  ColumnId key_for(Aggregate& aggregate, const ExprPtr& expr) {
    for (const Assignment& key : aggregate.keys) {
      if (same_expr(*key.expr, *expr)) return key.column;
    }
    const ColumnId id = expr->is(ExprKind::Column) ? add_column_like(expr->column, context_.columns)
                                                   : context_.columns.add(expr->type, "key");
    aggregate.keys.push_back({id, expr});
    return id;
  }

  ExprList lift_grouped(PlanPtr& node) {
    ExprList predicates = lift_input(*node);
    ExprList keys;
    for (const ExprPtr& predicate : predicates) {
      if (const auto sides = split_correlation(*predicate, predicates))
        keys.push_back(sides->outside);
    }
    if (has_failed_ || keys.empty()) return predicates;
    if (auto* window = node->as<Window>()) {
      window->partition_keys.insert(window->partition_keys.begin(), keys.begin(), keys.end());
    } else if (node->kind == PlanKind::Limit) {
      limit_each_group(node, keys, context_);
    } else {
      distinct_in_each_group(node, std::move(keys), context_.columns);
    }
    return predicates;
  }

  const ColumnSet& outer_;
  RuleContext& context_;
  Substitution deferred_;
  bool has_failed_ = false;
};

bool any_may_raise(const ExprList& exprs) {
  return std::ranges::any_of(exprs, [](const ExprPtr& expr) { return may_raise(*expr); });
}

// One try, on a copy of the right input, so that failing leaves the join as it was.
class LiftAttempt {
 public:
  LiftAttempt(Join& join, const ColumnSet& outer, RuleContext& context)
      : join_(join),
        context_(context),
        lifter_(outer, context),
        is_guarded_(!guards_of(join).empty()),
        right_(clone_plan(*join.right(), context.columns, renamed_)) {}

  // A null pointer on failure.
  PlanPtr run() {
    const PlanNode* bottom = right_.get();
    while ((bottom->kind == PlanKind::Project && !is_barrier(*bottom)) ||
           bottom->kind == PlanKind::Filter) {
      bottom = &bottom->input();
    }
    return is_one_row(*bottom) || is_scalar_aggregate(*bottom) ? join_one_row() : join_rows();
  }

 private:
  ExprPtr lifted(const ExprPtr& expr) { return lifter_.expanded(rename_columns(expr, renamed_)); }

  std::vector<Assignment> lifted_outputs() {
    std::vector<Assignment> outputs;
    if (join_.type == JoinType::Mark) return outputs;
    for (const ColumnId id : output_columns(*join_.right())) {
      if (renamed_.contains(id)) outputs.push_back({id, lifted(context_.columns.ref(id))});
    }
    return outputs;
  }

  // A hash key is computed for every left row, including those that a guard excludes.
  bool is_usable(const ExprList& predicates) const {
    return !lifter_.has_failed() && !(is_guarded_ && any_may_raise(predicates));
  }

  std::unique_ptr<Join> joined(JoinType type, ExprList conjuncts) {
    auto join = make_join(type, std::move(join_.left()), std::move(right_), std::move(conjuncts));
    join->keeps_left_order = join_.keeps_left_order;
    return join;
  }

  PlanPtr join_rows() {
    const bool defers_list =
        is_guarded_ && right_->kind == PlanKind::Project && !is_barrier(*right_);
    const ExprList predicates = defers_list ? lifter_.lift_project(right_) : lifter_.lift(right_);
    ExprList conjuncts;
    for (const ExprPtr& conjunct : join_.conjuncts) conjuncts.push_back(lifted(conjunct));
    conjuncts.insert(conjuncts.end(), predicates.begin(), predicates.end());
    const ExprPtr test = join_.mark_test ? lifted(join_.mark_test) : nullptr;
    if (test && may_raise(*test) && !may_raise(*join_.mark_test)) lifter_.fail();
    std::vector<Assignment> outputs = lifted_outputs();
    if (!is_usable(predicates)) return nullptr;
    if (join_.type != JoinType::Inner) null_where_unmatched(outputs);
    auto join = joined(join_.type, std::move(conjuncts));
    join->mark = join_.mark;
    join->mark_test = test;
    return extend_with(std::move(join), std::move(outputs), context_.columns);
  }

  void null_where_unmatched(std::vector<Assignment>& outputs) {
    const ColumnSet right = output_set(*right_);
    ExprPtr marker;
    for (auto& [column, expr] : outputs) {
      if (!lifter_.reads_outer(*expr) && is_null_on_padding(expr, right, context_.resolve))
        continue;
      if (!marker) marker = add_presence_marker(right_, context_.columns);
      expr = only_if({marker}, expr, make_constant(Value::null(expr->type)));
    }
  }

  // Defers the projections above the one row, and returns the conditions on which it is yielded.
  ExprList peel(PlanPtr& node, ExprList& predicates) {
    if (auto* aggregate = node->as<Aggregate>()) {
      predicates = lifter_.lift_aggregate(*aggregate);
      if (!predicates.empty()) lifter_.defer(restore_empty_results(*aggregate, context_));
      return {};
    }
    if (is_one_row(*node)) return {};
    ExprList conditions = peel(node->input(), predicates);
    if (const auto* project = node->as<Project>()) {
      lifter_.defer(project->assignments);
    } else {
      for (const ExprPtr& conjunct : node->as<Filter>()->conjuncts) {
        conditions.push_back(lifter_.expanded(conjunct));
      }
    }
    node = std::move(node->input());
    return conditions;
  }

  // Each left row meets exactly one right row, so the join's own work is done by expressions.
  PlanPtr join_one_row() {
    ExprList predicates;
    ExprList conditions = guards_of(join_);
    for (ExprPtr& condition : peel(right_, predicates)) conditions.push_back(std::move(condition));
    for (const ExprPtr& conjunct : join_.conjuncts) {
      if (std::ranges::count(conditions, conjunct) == 0) conditions.push_back(lifted(conjunct));
    }
    std::vector<Assignment> outputs = lifted_outputs();
    if (join_.type == JoinType::Mark) {
      outputs.push_back({join_.mark, join_.mark_test ? lifted(join_.mark_test) : make_bool(true)});
    }
    if (!is_usable(predicates)) return nullptr;
    const JoinType type = predicates.empty() ? JoinType::Inner : JoinType::Left;
    PlanPtr rows = is_one_row(*right_) ? std::move(join_.left()) : joined(type, predicates);
    if (join_.type == JoinType::Inner) {
      rows = make_filter(std::move(rows), std::move(conditions));
      return extend_with(std::move(rows), std::move(outputs), context_.columns);
    }
    for (auto& [column, expr] : outputs) {
      const bool is_mark = join_.type == JoinType::Mark;
      expr = only_if(conditions, expr,
                     is_mark ? make_bool(false) : make_constant(Value::null(expr->type)));
    }
    return extend_with(std::move(rows), std::move(outputs), context_.columns);
  }

  Join& join_;
  RuleContext& context_;
  Lifter lifter_;
  bool is_guarded_;
  ColumnMap renamed_;
  PlanPtr right_;
};

}  // namespace

std::optional<LiftedRows> lift_rows(const PlanNode& subquery, const ColumnSet& outer,
                                    RuleContext& context) {
  if (is_volatile_plan(subquery)) return std::nullopt;
  ColumnMap renamed;
  LiftedRows lifted{clone_plan(subquery, context.columns, renamed)};
  Lifter lifter(outer, context);
  lifted.predicates = lifter.lift(lifted.rows);
  for (const ColumnId id : output_columns(subquery)) {
    lifted.columns[id] = lifter.expanded(rename_columns(context.columns.ref(id), renamed));
  }
  if (lifter.has_failed()) return std::nullopt;
  return lifted;
}

bool lift_correlation(PlanPtr& node, const ColumnSet& outer, RuleContext& context) {
  Join& join = *node->as<Join>();
  if (is_volatile_plan(*join.right()) || is_volatile_node(join)) return false;
  PlanPtr unnested = LiftAttempt(join, outer, context).run();
  if (!unnested) return false;
  node = std::move(unnested);
  return true;
}

}  // namespace asofdb

// A derived table that aggregates, and joins on a grouping key to a relation that keeps few of the
// keys, computes many groups in vain. Where that relation is unique on the key, the aggregate is
// lifted above the join with it. Otherwise a semi join with a copy of it filters the aggregate's
// input, or likewise a window's. Either is done only if the estimates say that it is cheaper.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/estimate/estimator.h"
#include "planner/join_order/cost_model.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/window_node.h"
#include "planner/properties/keys.h"
#include "planner/properties/row_order.h"
#include "planner/properties/sharing.h"
#include "planner/rules/joins/join_graphs.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_numbering.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// Lifting makes grouping keys of the other relation's columns.
constexpr size_t max_lifted_columns = 3;
constexpr double max_kept_share = 0.5;

// The Aggregate or Window under a relation's filters and projections, and its key for one column.
struct Grouping {
  PlanNode* node = nullptr;
  ExprPtr key;
};

bool is_row_wise(const PlanNode& node) {
  return node.kind == PlanKind::Filter || node.kind == PlanKind::Project;
}

bool forms_groups(const PlanNode& node) {
  return node.kind == PlanKind::Aggregate || node.kind == PlanKind::Window;
}

ExprPtr assigned_to(const std::vector<Assignment>& assignments, ColumnId column) {
  const auto found = std::ranges::find(assignments, column, &Assignment::column);
  return found == assignments.end() ? nullptr : found->expr;
}

Grouping find_grouping(PlanNode& node, const ExprPtr& expr) {
  if (!expr || !expr->is(ExprKind::Column) || is_volatile_node(node)) return {};
  if (node.kind == PlanKind::Filter) return find_grouping(*node.input(), expr);
  if (const auto* project = node.as<Project>()) {
    return find_grouping(*node.input(), assigned_to(project->assignments, expr->column));
  }
  ExprPtr key;
  if (const auto* aggregate = node.as<Aggregate>()) {
    if (aggregate->grouping_sets.empty()) key = assigned_to(aggregate->keys, expr->column);
  } else if (const auto* window = node.as<Window>()) {
    const auto is_key = [&](const ExprPtr& each) { return same_expr(*each, *expr); };
    if (std::ranges::any_of(window->partition_keys, is_key)) key = expr;
  }
  // A Sort that is still there is needed, and a join would lose its order.
  if (!key || !is_harmless(*key) || row_order(*node.input()).shows_order_by) return {};
  return {&node, key};
}

struct Move {
  size_t grouped = 0;  // the relations, as inputs of the graph
  size_t reducer = 0;
  Grouping grouping;
  ExprPtr grouped_operand;
  ExprPtr reducer_operand;
  double saving = 0;
};

// The expressions that are equal in every row of the result in which `grouped` finds a match.
std::vector<ExprList> equal_operands(const JoinGraph& graph, size_t grouped) {
  EqualityClasses classes;
  const auto equate = [&](const ExprList& conjuncts) {
    for (const ExprPtr& each : conjuncts) {
      if (each->is(ExprKind::Compare) && each->op == CompareOp::Equal && is_harmless(*each)) {
        classes.equate(each->args[0], each->args[1]);
      }
    }
  };
  equate(graph.conjuncts);
  for (size_t i = 0; i < graph.relations.size(); ++i) {
    if (i == grouped || graph.relations[i].type == JoinType::Semi) {
      equate(graph.relations[i].conjuncts);
    }
  }
  return classes.classes();
}

class AggregationMover {
 public:
  AggregationMover(JoinGraph& graph, RuleContext& context) : graph_(graph), context_(context) {}

  bool move_all() {
    std::vector<const PlanNode*> grouped;
    for (const PlanPtr& input : graph_.inputs) grouped.push_back(input.get());
    bool changed = false;
    for (const PlanNode* relation : grouped) {
      const auto input = std::ranges::find(graph_.inputs, relation, &PlanPtr::get);
      if (input == graph_.inputs.end() || !is_grouped(*relation)) continue;
      const Move move = best_move(input - graph_.inputs.begin());
      if (move.saving <= 0) continue;
      can_lift(move) ? lift(move) : reduce(move);
      changed = true;
    }
    return changed;
  }

 private:
  static bool is_grouped(const PlanNode& node) {
    return is_row_wise(node) ? is_grouped(node.input()) : forms_groups(node);
  }

  Move best_move(size_t grouped) const {
    Move best;
    for (const ExprList& operands : equal_operands(graph_, grouped)) {
      for (const ExprPtr& own : operands) {
        const Grouping grouping = find_grouping(*graph_.inputs[grouped], own);
        if (!grouping.node) continue;
        for (const ExprPtr& other : operands) {
          const std::optional<size_t> reducer = reducer_of(*other);
          if (!reducer || *reducer == grouped) continue;
          Move move{grouped, *reducer, grouping, own, other};
          move.saving = saving_of(move);
          if (move.saving > best.saving) best = std::move(move);
        }
      }
    }
    return best;
  }

  // The relation of an operand, if every row of the result has a match in it.
  std::optional<size_t> reducer_of(const Expr& operand) const {
    const ColumnSet columns = columns_of(operand);
    for (size_t i = 0; i < graph_.inputs.size() && !columns.empty(); ++i) {
      const JoinType type = graph_.relations[i].type;
      const bool must_match = type == JoinType::Inner || type == JoinType::Semi;
      if (must_match && output_set(*graph_.inputs[i]).contains_all(columns)) return i;
    }
    return std::nullopt;
  }

  double saving_of(const Move& move) const {
    const PlanNode& reducer = *graph_.inputs[move.reducer];
    const bool lifts = can_lift(move);
    if (!lifts && !is_cheap_to_repeat(reducer)) return 0;
    const PlanNode& grouper = *move.grouping.node;
    const PlanNode& input = grouper.input();
    const double kept = context_.estimator.columns().share_with_match(
        {{move.grouping.key, move.reducer_operand}}, reducer.estimated_rows);
    if (kept > max_kept_share) return 0;
    // The join hands its keys to the scans below, which then do less too.
    const double avoided = (1 - kept) * (grouper.estimated_cost - input.estimated_cost / 2);
    const double joining = best_join_cost({JoinType::Semi, input.estimated_rows,
                                           reducer.estimated_rows, kept * input.estimated_rows});
    return avoided - joining - (lifts ? 0 : reducer.estimated_cost);
  }

  ExprList::const_iterator direct_conjunct(const Move& move) const {
    return std::ranges::find_if(graph_.conjuncts, [&](const ExprPtr& conjunct) {
      const auto is_operand = [&](const ExprPtr& arg) {
        return same_expr(*arg, *move.grouped_operand) || same_expr(*arg, *move.reducer_operand);
      };
      return conjunct->is(ExprKind::Compare) && conjunct->op == CompareOp::Equal &&
             std::ranges::all_of(conjunct->args, is_operand) && columns_of(*conjunct).size() > 1;
    });
  }

  bool can_lift(const Move& move) const {
    const PlanNode& reducer = *graph_.inputs[move.reducer];
    const ColumnList columns = output_columns(reducer);
    const auto can_group = [&](ColumnId id) { return context_.columns[id].type.is_orderable(); };
    return move.grouping.node->kind == PlanKind::Aggregate &&
           graph_.relations[move.grouped].type == JoinType::Inner &&
           graph_.relations[move.reducer].type == JoinType::Inner &&
           columns.size() <= max_lifted_columns && std::ranges::all_of(columns, can_group) &&
           direct_conjunct(move) != graph_.conjuncts.end() &&
           matches_at_most_once(reducer, {*direct_conjunct(move)});
  }

  void lift(const Move& move) {
    graph_.conjuncts.erase(direct_conjunct(move));
    const ColumnList columns = output_columns(*graph_.inputs[move.reducer]);
    Aggregate& aggregate = *move.grouping.node->as<Aggregate>();
    for (Assignment& key : pass_through(columns, context_.columns)) {
      aggregate.keys.push_back(std::move(key));
    }
    for (PlanNode* node = graph_.inputs[move.grouped].get(); node != &aggregate;
         node = node->input().get()) {
      if (auto* project = node->as<Project>()) pass_on(*project, columns, context_.columns);
    }
    JoinGraph& below = as_join_graph(aggregate.input());
    add_relation(below, std::move(graph_.inputs[move.reducer]), {});
    below.conjuncts.push_back(
        make_compare(CompareOp::Equal, move.grouping.key, move.reducer_operand));
    graph_.inputs.erase(graph_.inputs.begin() + move.reducer);
    graph_.relations.erase(graph_.relations.begin() + move.reducer);
  }

  void reduce(const Move& move) {
    ColumnMap renamed;
    PlanPtr copy = clone_plan(*graph_.inputs[move.reducer], context_.columns, renamed);
    const ExprPtr test = make_compare(CompareOp::Equal, move.grouping.key,
                                      rename_columns(move.reducer_operand, renamed));
    add_relation(as_join_graph(move.grouping.node->input()), std::move(copy),
                 {JoinType::Semi, {test}});
  }

  JoinGraph& graph_;
  RuleContext& context_;
};

}  // namespace

bool move_aggregation(RuleContext& context) {
  const auto joins_aggregate = [&](const PlanNode& node) {
    return node.kind == PlanKind::JoinGraph && any_node(node, forms_groups);
  };
  if (!any_node(*context.plan.root, joins_aggregate)) return false;
  bool changed = false;
  context.estimator.estimate_all(context.plan.root, [&](PlanPtr& node) {
    if (auto* graph = node->as<JoinGraph>())
      changed |= AggregationMover(*graph, context).move_all();
    return false;
  });
  return changed;
}

}  // namespace asofdb

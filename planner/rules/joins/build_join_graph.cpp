// Gathers adjacent joins, and the filters among them, into one JoinGraph.
// A FULL join, an ASOF join, a join that must keep its order or call a volatile function, an outer,
// semi or anti join whose condition can fail, and a correlated subquery that may raise 21000 are
// each one relation of the graph around them. Rechecks stay above the graph.

#include <algorithm>

#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"
#include "planner/rules/joins/join_graphs.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

// An uncorrelated scalar subquery in a predicate goes wherever that predicate does.
bool is_subquery_of(const Filter& filter, const PlanNode& node) {
  const auto* join = node.as<Join>();
  return join && join->type == JoinType::Single && join->conjuncts.empty() &&
         !join->keeps_left_order && columns_read(filter).intersects(output_set(join->right()));
}

bool is_reorderable(const PlanNode& node) {
  if (is_volatile_node(node)) return false;
  if (const auto* filter = node.as<Filter>()) {
    if (std::ranges::any_of(filter->conjuncts, is_recheck)) return false;
    return is_reorderable(node.input()) || is_subquery_of(*filter, node.input());
  }
  const auto* join = node.as<Join>();
  return join && !join->keeps_left_order && join->type != JoinType::Full &&
         join->type != JoinType::Single && (join->type == JoinType::Inner || !node_may_raise(node));
}

// Leaves a filter only its rechecks, if the rest of it can join a graph.
void separate_rechecks(PlanNode& node) {
  auto* filter = node.as<Filter>();
  if (!filter || is_volatile_node(node) || node.input()->kind != PlanKind::Join) return;
  ExprList rest = filter->conjuncts;
  ExprList rechecks = take_rechecks(rest);
  if (rechecks.empty()) return;
  filter->conjuncts = std::move(rechecks);
  node.input() = make_filter(std::move(node.input()), std::move(rest));
}

bool build_graphs(PlanPtr& node);

void absorb(PlanPtr node, JoinGraph& graph);

void absorb_input(PlanPtr node, JoinGraph& graph) {
  if (is_reorderable(*node)) return absorb(std::move(node), graph);
  build_graphs(node);
  add_relation(graph, std::move(node), {});
}

void absorb(PlanPtr node, JoinGraph& graph) {
  auto* join = node->as<Join>();
  join ? absorb_input(std::move(node->left()), graph) : absorb(std::move(node->input()), graph);
  if (join && join->type != JoinType::Inner) {
    build_graphs(join->right());
    return add_relation(graph, std::move(join->right()),
                        {join->type, join->conjuncts, join->mark, join->mark_test});
  }
  if (join) absorb_input(std::move(join->right()), graph);
  const ExprList& conjuncts = join ? join->conjuncts : node->as<Filter>()->conjuncts;
  graph.conjuncts.insert(graph.conjuncts.end(), conjuncts.begin(), conjuncts.end());
}

bool build_graphs(PlanPtr& node) {
  if (is_reorderable(*node)) {
    auto graph = make_node<JoinGraph>();
    absorb(std::move(node), *graph);
    node = std::move(graph);
    return true;
  }
  separate_rechecks(*node);
  bool changed = false;
  for (PlanPtr& input : node->inputs) changed |= build_graphs(input);
  return changed;
}

}  // namespace

bool build_join_graph(RuleContext& context) {
  // Only order_joins turns a graph back into joins.
  return is_rule_enabled("order_joins", context.settings()) && build_graphs(context.plan.root);
}

}  // namespace asofdb

// Replaces each JoinGraph with the cheapest tree of joins that the search finds.

#include <utility>

#include "planner/estimate/estimator.h"
#include "planner/estimate/graph_model.h"
#include "planner/join_order/join_search.h"
#include "planner/plan/plan_edit.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

class TreeBuilder {
 public:
  TreeBuilder(JoinGraph& graph, const GraphModel& model, const JoinTrees& trees,
              Estimator& estimator)
      : graph_(graph), model_(model), trees_(trees), estimator_(estimator) {}

  PlanPtr build(const JoinTree& tree) {
    if (tree.is_leaf()) return build_leaf(tree);
    const JoinTree& left = trees_[tree.left];
    const JoinTree& right = trees_[tree.right];
    GraphRelation how;
    if (right.is_leaf()) how = graph_.relations[model_.input_of(right.relations.first())];
    ExprList tests = model_.conjuncts_between(left.relations, right.relations);
    if (how.type == JoinType::Inner) how.conjuncts = std::exchange(tests, {});
    PlanPtr left_plan = build(left);
    auto join = make_join(how.type, std::move(left_plan), build(right), std::move(how.conjuncts));
    join->mark = how.mark;
    join->mark_test = how.mark_test;
    if (tests.empty()) join->planned_rows = tree.rows;
    estimator_.estimate(*join);
    return filtered(std::move(join), std::move(tests));
  }

 private:
  PlanPtr build_leaf(const JoinTree& tree) {
    const size_t relation = tree.relations.first();
    return filtered(std::move(graph_.inputs[model_.input_of(relation)]),
                    model_.conjuncts_within(relation));
  }

  PlanPtr filtered(PlanPtr input, ExprList conjuncts) {
    if (conjuncts.empty()) return input;
    auto filter = make_node<Filter>(std::move(input));
    filter->conjuncts = std::move(conjuncts);
    estimator_.estimate(*filter);
    return filter;
  }

  JoinGraph& graph_;
  const GraphModel& model_;
  const JoinTrees& trees_;
  Estimator& estimator_;
};

}  // namespace

bool order_joins(RuleContext& context) {
  Estimator& estimator = context.estimator;
  estimator.estimate_all(context.plan.root, [&](PlanPtr& node) {
    auto* graph = node->as<JoinGraph>();
    if (!graph) return false;
    const GraphModel model(*graph, estimator.columns());
    const JoinTrees trees =
        find_join_order(model.hypergraph(), context.resolve.function_context.cancellation);
    node = TreeBuilder(*graph, model, trees, estimator).build(trees.back());
    return true;
  });
  return true;
}

}  // namespace asofdb

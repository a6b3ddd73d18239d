// An outer join need not pad a side with NULLs if a predicate above removes the padded rows anyway.
// Such predicates are carried down wherever they could be pushed, but none is moved.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/rules/predicates/pushdown.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

bool is_outer_join(const PlanNode& node) {
  if (const auto* join = node.as<AsofJoin>()) return join->keeps_unmatched();
  const auto* join = node.as<Join>();
  return join && (join->type == JoinType::Left || join->type == JoinType::Full);
}

ExprList concatenated(ExprList first, const ExprList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class OuterJoinReducer {
 public:
  explicit OuterJoinReducer(const RuleContext& context)
      : columns_(context.columns), context_(context.resolve) {}

  // The query has no use for a row of the node that fails one of `tests`.
  bool reduce(PlanNode& node, const ExprList& tests) {
    if (node.inputs.empty()) return false;
    if (auto* join = node.as<Join>()) return reduce_join(*join, tests);
    if (auto* join = node.as<AsofJoin>()) return reduce_asof_join(*join, tests);
    bool changed = false;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      changed |= reduce(*node.inputs[i], tests_below(node, i, tests));
    }
    return changed;
  }

 private:
  bool rejects(const ExprList& tests, const ColumnSet& columns) const {
    return std::ranges::any_of(
        tests, [&](const ExprPtr& test) { return rejects_nulls(test, columns, context_); });
  }

  ExprList tests_below(const PlanNode& node, size_t input, const ExprList& tests) const {
    if (node.kind == PlanKind::WithCte) return input == 1 ? tests : ExprList{};
    ExprList below;
    const auto* all = node.as<UnionAll>();
    for (const ExprPtr& test : tests) {
      ExprPtr restated = all ? predicate_below(*all, input, test) : predicate_below(node, test);
      restated ? below.push_back(std::move(restated)) : add_null_tests(node, test, below);
    }
    if (const auto* aggregate = node.as<Aggregate>()) {
      if (ExprPtr test = test_from_having(*aggregate, tests)) below.push_back(std::move(test));
    }
    const auto* filter = node.as<Filter>();
    return filter ? concatenated(std::move(below), filter->conjuncts) : below;
  }

  // A test that cannot pass the node may still rule out NULL in a column that can, such as a key.
  void add_null_tests(const PlanNode& node, const ExprPtr& test, ExprList& below) const {
    for (const ColumnId id : columns_of(*test)) {
      ExprPtr restated = predicate_below(node, make_is_not_null(columns_.ref(id)));
      if (restated && rejects_nulls(test, {id}, context_)) below.push_back(std::move(restated));
    }
  }

  // If every call skips the rows whose x is NULL, and HAVING drops a group that has no others, as
  // `sum(x) > 0` does, then those rows count for nothing.
  ExprPtr test_from_having(const Aggregate& aggregate, const ExprList& tests) const {
    if (tests.empty() || aggregate.calls.empty() || is_volatile_node(aggregate)) return nullptr;
    const ExprList& shared_args = aggregate.calls[0].args;
    ColumnSet null_results;
    for (const AggregateCall& call : aggregate.calls) {
      const std::string& name = call.function->name();
      const bool gives_null = name == "sum" || name == "avg" || name == "min" || name == "max";
      if (!gives_null && name != "count") return nullptr;
      if (call.args.size() != 1 || !same_expr(*call.args[0], *shared_args[0])) return nullptr;
      if (gives_null) null_results.add(call.column);
    }
    return rejects(tests, null_results) ? make_is_not_null(shared_args[0]) : nullptr;
  }

  bool change_type(Join& join, const ExprList& tests) const {
    if (!is_outer_join(join)) return false;
    const bool drops_left = rejects(tests, output_set(*join.right()));
    const bool drops_right =
        join.type == JoinType::Full && rejects(tests, output_set(*join.left()));
    if (!drops_left && !drops_right) return false;
    const bool keeps_right = join.type == JoinType::Full && !drops_right;
    if (keeps_right) std::swap(join.left(), join.right());
    join.type = drops_left && !keeps_right ? JoinType::Inner : JoinType::Left;
    return true;
  }

  // Tests from above do not enter a side that may be padded: removing a row there makes padding.
  bool reduce_join(Join& join, const ExprList& tests) {
    bool changed = change_type(join, tests);
    ExprList left;
    ExprList right;
    if (join.type != JoinType::Full) {
      const bool drops_left = join.type == JoinType::Inner || join.type == JoinType::Semi;
      left = drops_left ? concatenated(tests, join.conjuncts) : tests;
      right = join.type == JoinType::Inner ? left : join.conjuncts;
    }
    changed |= reduce(*join.left(), left);
    return reduce(*join.right(), right) || changed;
  }

  bool reduce_asof_join(AsofJoin& join, const ExprList& tests) {
    bool changed = join.keeps_unmatched() && rejects(tests, output_set(*join.right()));
    if (changed) join.type = JoinType::Inner;
    changed |= reduce(*join.left(), tests);
    return reduce(*join.right(), {}) || changed;
  }

  const ColumnTable& columns_;
  const ResolveContext& context_;
};

}  // namespace

bool reduce_outer_joins(RuleContext& context) {
  PlanNode& root = *context.plan.root;
  return any_node(root, is_outer_join) && OuterJoinReducer(context).reduce(root, {});
}

}  // namespace asofdb

// Makes an ASOF join of a LATERAL or scalar subquery that asks for the first rows in some order:
//
//   (SELECT ... FROM q WHERE q.k = t.k AND q.ts <= t.ts ORDER BY q.ts DESC LIMIT n)
//   (SELECT max(q.ts) FROM q WHERE q.k = t.k AND q.ts <= t.ts), and likewise last(q.v, q.ts)
//
// Not if a sort key reads both sides, for WITH TIES, or for a scalar subquery that may find two
// rows. One that relates to the left row by keys alone stays a hash join, unless left rows are few.

#include <algorithm>
#include <ranges>

#include "functions/expr/expr_analysis.h"
#include "planner/estimate/estimator.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/failures.h"
#include "planner/rules/asof/closest_rows.h"
#include "planner/rules/asof/first_row_forms.h"
#include "planner/rules/subqueries/unnesting.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// The filters and projections at the top of a subquery, as they act on the first other node.
struct SubqueryTop {
  explicit SubqueryTop(PlanPtr& subquery) : below(&subquery) {
    std::vector<const PlanNode*> chain;
    for (; is_row_wise(**below); below = &(*below)->input()) chain.push_back(below->get());
    for (const PlanNode* node : chain | std::views::reverse) {
      if (const auto* filter = node->as<Filter>()) {
        for (const ExprPtr& each : filter->conjuncts)
          conjuncts.push_back(substitute(each, columns));
      } else {
        define_columns(*node->as<Project>(), columns);
      }
    }
  }

  PlanPtr* below;
  ExprList conjuncts;
  Substitution columns;
};

// An ASOF join reads back from the table's end until it finds each key. That beats a hash join only
// for a few left rows.
bool is_worth_seeking(const PlanNode& left, const PlanNode& right) {
  constexpr double min_right_rows_per_left_row = 64;
  return any_node(right, [&](const PlanNode& node) {
    return node.kind == PlanKind::Scan &&
           node.estimated_rows >= left.estimated_rows * min_right_rows_per_left_row;
  });
}

class SubqueryJoiner {
 public:
  SubqueryJoiner(PlanPtr& node, RuleContext& context)
      : node_(node),
        join_(*node->as<Join>()),
        context_(context),
        outer_(free_columns(*join_.right()).intersection(output_set(*join_.left()))),
        top_(join_.right()) {}

  bool run() {
    if (outer_.empty() || is_volatile_plan(*join_.right()) || is_volatile_node(join_)) return false;
    return is_scalar_aggregate(**top_.below) ? join_aggregate() : join_limited_rows();
  }

 private:
  // Fills in the question's conjuncts, and makes its order read the lifted rows.
  std::optional<ClosestJoin> plan(const PlanNode& rows, FirstRows& question) {
    lifted_ = lift_rows(rows, outer_, context_);
    if (!lifted_) return std::nullopt;
    question.guards = guards_of(join_);
    question.conjuncts = lifted_->predicates;
    for (SortKey& key : question.order) key.expr = substitute(key.expr, lifted_->columns);
    return ClosestJoin::plan(question, *lifted_->rows, context_);
  }

  // Its groups must be fixed by the left row, so that there is one for each.
  bool is_one_group(const ExprList& groups) const {
    const ColumnSet right = output_set(*lifted_->rows);
    return std::ranges::all_of(groups, [&](const ExprPtr& group) {
      return is_fixed_by_left_row(*substitute(group, lifted_->columns), lifted_->predicates, right);
    });
  }

  bool join_limited_rows() {
    const auto form = limited_rows(**top_.below);
    if (!form || join_.type == JoinType::Mark) return false;
    FirstRows question{.type = join_.type == JoinType::Inner ? JoinType::Inner : JoinType::Left,
                       .order = form->order,
                       .limit = form->limit,
                       .offset = form->offset};
    if (join_.type == JoinType::Single && question.limit != 1) return false;
    std::optional<ClosestJoin> closest = plan(*form->rows, question);
    if (!closest || !is_one_group(form->groups)) return false;
    if (!closest->compares_rows() && (closest->method() != ClosestJoin::Method::LastOfKey ||
                                      !is_worth_seeking(*join_.left(), *lifted_->rows))) {
      return false;
    }
    const auto lifted = [&](const ExprPtr& expr) {
      return substitute(substitute(expr, form->columns), lifted_->columns);
    };
    ExprList after = conditions_after_limit();
    for (ExprPtr& condition : after) condition = lifted(condition);
    if (!after.empty() && question.type == JoinType::Left && question.limit != 1) return false;
    std::vector<Assignment> outputs;
    for (const ColumnId id : output_columns(*join_.right())) {
      outputs.push_back({id, lifted(substitute(context_.columns.ref(id), top_.columns))});
    }
    if (question.type == JoinType::Left) null_where_unmatched(outputs);
    node_ = finish(*closest, std::move(after), std::move(outputs));
    return true;
  }

  ExprList conditions_after_limit() const {
    ExprList conditions = top_.conjuncts;
    const ExprList guards = guards_of(join_);
    for (const ExprPtr& conjunct : join_.conjuncts) {
      if (std::ranges::count(guards, conjunct) > 0) continue;
      conditions.push_back(substitute(conjunct, top_.columns));
    }
    for (ExprPtr& condition : conditions) {
      if (is_recheck(condition)) condition = condition->args[0];
    }
    return conditions;
  }

  void null_where_unmatched(std::vector<Assignment>& outputs) {
    const ColumnSet right = output_set(*lifted_->rows);
    ExprPtr marker;
    for (auto& [column, expr] : outputs) {
      if (is_null_on_padding(expr, right, context_.resolve)) continue;
      if (!marker) marker = add_presence_marker(lifted_->rows, context_.columns);
      expr = only_if({marker}, expr, make_constant(Value::null(expr->type)));
    }
  }

  // The aggregate becomes a column of the left side, and what is above it stays a subquery.
  bool join_aggregate() {
    const Aggregate& aggregate = *(*top_.below)->as<Aggregate>();
    const auto form = extreme_row(aggregate.calls);
    if (!form) return false;
    FirstRows question{.order = form->order};
    std::optional<ClosestJoin> closest = plan(aggregate.input(), question);
    if (!closest || closest->method() != ClosestJoin::Method::Closest) return false;
    std::vector<Assignment> outputs;
    for (const AggregateCall& call : aggregate.calls) {
      outputs.push_back({call.column, substitute(call.args[0], lifted_->columns)});
    }
    null_where_unmatched(outputs);
    const ColumnList yielded = output_columns(join_);
    join_.left() = finish(*closest, {}, std::move(outputs));
    read_results_from_left(aggregate.calls);
    node_ = make_project(std::move(node_), pass_through(yielded, context_.columns));
    return true;
  }

  // The subquery must define the columns that it yields, so the left side's get new ids.
  void read_results_from_left(const std::vector<AggregateCall>& calls) {
    ColumnMap renamed;
    std::vector<Assignment> results;
    for (const AggregateCall& call : calls) {
      renamed[call.column] = add_column_like(call.column, context_.columns);
      results.push_back({call.column, context_.columns.ref(renamed[call.column])});
    }
    rename_columns(*join_.left(), renamed);
    *top_.below = make_project(make_one_row(), std::move(results));
  }

  // An ASOF join yields rows in time order, which must not replace an order that shows.
  PlanPtr finish(ClosestJoin& closest, ExprList after, std::vector<Assignment> outputs) {
    const double left_rows = join_.left()->estimated_rows;
    std::vector<Assignment> assignments =
        pass_through(output_columns(*join_.left()), context_.columns);
    assignments.insert(assignments.end(), outputs.begin(), outputs.end());
    std::vector<SortKey> order;
    if (join_.keeps_left_order) order = {{number_rows(join_.left(), "position", context_.columns)}};
    auto asof = closest.build(std::move(join_.left()), std::move(lifted_->rows));
    if (asof->keeps_unmatched()) {
      asof->match_conjuncts.insert(asof->match_conjuncts.end(), after.begin(), after.end());
      after.clear();
    }
    PlanPtr rows = make_sort(make_filter(std::move(asof), std::move(after)), std::move(order));
    rows = make_project(std::move(rows), std::move(assignments));
    rows->estimated_rows = left_rows;
    return rows;
  }

  PlanPtr& node_;
  Join& join_;
  RuleContext& context_;
  ColumnSet outer_;
  SubqueryTop top_;
  std::optional<LiftedRows> lifted_;
};

bool is_dependent_join(const PlanNode& node) {
  return node.kind == PlanKind::Join && node.as<Join>()->is_dependent;
}

bool join_below(PlanPtr& node, RuleContext& context) {
  bool changed = false;
  for (PlanPtr& input : node->inputs) changed |= join_below(input, context);
  return (is_dependent_join(*node) && join_to_first_rows(node, context)) || changed;
}

}  // namespace

bool join_to_first_rows(PlanPtr& join, RuleContext& context) {
  return context.settings().enable_asof_operator && SubqueryJoiner(join, context).run();
}

bool join_closest_rows(RuleContext& context) {
  PlanPtr& root = context.plan.root;
  if (!any_node(*root, is_dependent_join)) return false;
  if (any_node(*root, [](const PlanNode& node) { return node.kind == PlanKind::Sort; })) {
    context.estimator.estimate_all(root);
  }
  return join_below(root, context);
}

}  // namespace asofdb

#pragma once

#include "functions/resolve.h"
#include "planner/plan/plan_node.h"

// Every rule, by folder. Each has a file of its own name, which says what it does and where it
// must not. planner/optimizer.cpp puts them in order. All return whether they changed the plan.
namespace asofdb {

class Estimator;

struct RuleContext {
  Plan& plan;
  ColumnTable& columns;
  const ResolveContext& resolve;
  Estimator& estimator;

  const Settings& settings() const { return resolve.function_context.settings; }
};

bool is_rule_enabled(std::string_view name, const Settings& settings);

// The driver offers a rule of this form every node, inputs first. It may replace the node.
using NodeRule = bool(PlanPtr& node, RuleContext& context);
// A rule of this form walks the plan itself.
using PlanRule = bool(RuleContext& context);

// effects/
PlanRule reread_settings;
PlanRule inline_plain_subqueries;
NodeRule keep_subquery_order;
NodeRule stop_exists_early;
NodeRule limit_before_subqueries;

// predicates/
NodeRule simplify_expressions;
NodeRule bound_rising_columns;
PlanRule postpone_errors;
NodeRule merge_rechecks;
PlanRule remove_barriers;
PlanRule push_predicates_down;
PlanRule propagate_predicates;
NodeRule derive_filters_from_or;
NodeRule compare_range_ends;
NodeRule filter_shared_cte;

// subqueries/
NodeRule sink_joining_subquery;
PlanRule join_closest_rows;
NodeRule join_window_subqueries;
PlanRule unnest_subqueries;
NodeRule mark_join_to_semi;
NodeRule single_join_to_left;
NodeRule inline_ctes;
NodeRule unfold_derived_tables;

// joins/
NodeRule flip_right_joins;
PlanRule keep_row_order;
PlanRule reduce_outer_joins;
NodeRule left_join_to_anti;
PlanRule build_join_graph;
PlanRule move_aggregation;
PlanRule order_joins;
PlanRule use_range_joins;
PlanRule choose_build_side;

// pruning/
PlanRule prune_columns;
NodeRule remove_empty_inputs;
PlanRule remove_unused_joins;
NodeRule remove_distinct;
PlanRule remove_sorts;
NodeRule use_top_n;

// asof/
NodeRule keep_closest_pairs;
NodeRule share_time_joins;
NodeRule limit_asof_distance;
NodeRule evaluate_asof_tolerance;
PlanRule bound_asof_time;
PlanRule remove_unused_asof_joins;
NodeRule expand_asof_join;
PlanRule relax_asof_order;

// ordered/
NodeRule count_whole_blocks;
NodeRule read_leading_rows;
NodeRule read_in_steps;

// windows/
PlanRule aggregate_in_windows;

// ties/
PlanRule settle_ties;

}  // namespace asofdb

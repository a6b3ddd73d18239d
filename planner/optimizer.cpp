#include "planner/optimizer.h"

#include <algorithm>

#include "functions/check_cancellation.h"
#include "planner/estimate/estimator.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/validate.h"
#include "planner/properties/barrier_watch.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

using KindSet = uint32_t;

template <typename... Kinds>
constexpr KindSet kinds(Kinds... kind) {
  return ((KindSet{1} << static_cast<int>(kind)) | ...);
}

constexpr KindSet any_kind = ~KindSet{0};
constexpr KindSet scans = kinds(PlanKind::Scan);
constexpr KindSet joins = kinds(PlanKind::Join);
constexpr KindSet asof_joins = kinds(PlanKind::TimeJoin);
constexpr KindSet graphs = kinds(PlanKind::JoinGraph);
constexpr KindSet ctes = kinds(PlanKind::WithCte);

enum class Need : uint8_t { Optional, Required };

struct Rule {
  constexpr Rule(std::string_view rule_name, NodeRule* rule, KindSet when, Need is = Need::Optional)
      : name(rule_name), node_rule(rule), triggers(when), need(is) {}
  constexpr Rule(std::string_view rule_name, PlanRule* rule, KindSet when, Need is = Need::Optional)
      : name(rule_name), plan_rule(rule), triggers(when), need(is) {}

  std::string_view name;
  NodeRule* node_rule = nullptr;
  PlanRule* plan_rule = nullptr;
  KindSet triggers;  // it runs only on a plan that has one of these
  Need need;
};

#define ASOFDB_RULE(name, ...) Rule(#name, name, __VA_ARGS__)

constexpr Rule preparing_rules[] = {
    // These settle which side effects happen, so they see the subqueries as written.
    ASOFDB_RULE(reread_settings, any_kind, Need::Required),
    ASOFDB_RULE(inline_plain_subqueries, joins, Need::Required),
    ASOFDB_RULE(keep_subquery_order, joins, Need::Required),
    ASOFDB_RULE(stop_exists_early, joins, Need::Required),
    ASOFDB_RULE(limit_before_subqueries, kinds(PlanKind::Limit), Need::Required),
    // From here until the build sides are chosen, no rule meets a right join.
    ASOFDB_RULE(flip_right_joins, joins, Need::Required),
    // These fix what the query means, so they see it as written, whatever else is switched off.
    ASOFDB_RULE(keep_row_order, joins, Need::Required),
    ASOFDB_RULE(evaluate_asof_tolerance, asof_joins, Need::Required),
    ASOFDB_RULE(settle_ties,
                kinds(PlanKind::TimeJoin, PlanKind::Aggregate, PlanKind::Window, PlanKind::Sort),
                Need::Required),
    // A merged CTE may show an ORDER BY to the joins above it.
    ASOFDB_RULE(inline_ctes, ctes),
    ASOFDB_RULE(keep_row_order, joins, Need::Required),
    // Runs only once: it keeps the conditions that it derives from, and would derive the same
    // again.
    ASOFDB_RULE(compare_range_ends, kinds(PlanKind::Filter) | joins),
    // Unnesting may store the outer side of a subquery, so that side is first made small.
    ASOFDB_RULE(simplify_expressions, joins),
    ASOFDB_RULE(postpone_errors, joins, Need::Required),
    ASOFDB_RULE(push_predicates_down, joins),
    // These see each correlation in one filter, and every condition that can fail split in two.
    ASOFDB_RULE(sink_joining_subquery, joins),
    ASOFDB_RULE(join_closest_rows, joins),
    ASOFDB_RULE(join_window_subqueries, joins),
    ASOFDB_RULE(unnest_subqueries, joins, Need::Required),
};

// These feed each other, so they repeat until none changes the plan.
constexpr Rule rewriting_rules[] = {
    ASOFDB_RULE(simplify_expressions, any_kind),
    ASOFDB_RULE(bound_rising_columns, scans),
    ASOFDB_RULE(remove_empty_inputs, ~kinds(PlanKind::Project, PlanKind::Values)),
    ASOFDB_RULE(postpone_errors, kinds(PlanKind::Filter) | joins | asof_joins, Need::Required),
    // The next four look for a filter directly above a join, which is where this leaves one.
    ASOFDB_RULE(push_predicates_down, kinds(PlanKind::Filter, PlanKind::Join)),
    ASOFDB_RULE(mark_join_to_semi, joins),
    ASOFDB_RULE(single_join_to_left, joins),
    ASOFDB_RULE(reduce_outer_joins, joins | asof_joins),
    ASOFDB_RULE(left_join_to_anti, joins),
    ASOFDB_RULE(keep_closest_pairs, joins),
    ASOFDB_RULE(limit_asof_distance, asof_joins),
    // Pruning shows which joins are unused, and leaves less to unfold.
    ASOFDB_RULE(prune_columns, any_kind),
    ASOFDB_RULE(remove_unused_joins, joins),
    ASOFDB_RULE(remove_unused_asof_joins, asof_joins),
    ASOFDB_RULE(share_time_joins, asof_joins),
    ASOFDB_RULE(remove_distinct, kinds(PlanKind::Aggregate)),
    ASOFDB_RULE(inline_ctes, ctes),
    ASOFDB_RULE(unfold_derived_tables, kinds(PlanKind::Project)),
    // New predicates come last, when the written ones have reached their places.
    ASOFDB_RULE(derive_filters_from_or, joins),
    ASOFDB_RULE(propagate_predicates, joins | asof_joins),
    ASOFDB_RULE(bound_asof_time, asof_joins),
    ASOFDB_RULE(filter_shared_cte, ctes),
};

constexpr Rule finishing_rules[] = {
    // Late, so that the rules for ASOF joins serve the reference plan too.
    ASOFDB_RULE(expand_asof_join, asof_joins, Need::Required),
    ASOFDB_RULE(remove_sorts, kinds(PlanKind::Sort)),
    // Again, since unnesting drops a LIMIT under EXISTS.
    ASOFDB_RULE(stop_exists_early, joins, Need::Required),
    ASOFDB_RULE(use_top_n, kinds(PlanKind::Limit)),
    // No predicate moves from here on, so it is known which barriers guard nothing.
    ASOFDB_RULE(remove_barriers, joins),
    ASOFDB_RULE(unfold_derived_tables, joins),
    // The rest choose by cost, from estimates that every filter has already shaped.
    ASOFDB_RULE(build_join_graph, joins),
    ASOFDB_RULE(move_aggregation, graphs),
    ASOFDB_RULE(order_joins, graphs),
    ASOFDB_RULE(merge_rechecks, any_kind),
    ASOFDB_RULE(aggregate_in_windows, kinds(PlanKind::Aggregate)),
    ASOFDB_RULE(use_range_joins, joins),
    ASOFDB_RULE(choose_build_side, kinds(PlanKind::Join, PlanKind::TimeJoin)),
    ASOFDB_RULE(relax_asof_order, asof_joins),
    ASOFDB_RULE(count_whole_blocks, kinds(PlanKind::Aggregate)),
    ASOFDB_RULE(prune_columns, any_kind),
    // These hold only while no operator is added between a scan and the one that they serve.
    ASOFDB_RULE(read_leading_rows, scans),
    ASOFDB_RULE(read_in_steps, kinds(PlanKind::Sort)),
};

constexpr Rule constant_rules[] = {
    ASOFDB_RULE(simplify_expressions, any_kind),
    ASOFDB_RULE(bound_rising_columns, scans),
    ASOFDB_RULE(remove_empty_inputs, ~kinds(PlanKind::Project, PlanKind::Values)),
    ASOFDB_RULE(use_top_n, kinds(PlanKind::Limit)),
    ASOFDB_RULE(read_leading_rows, kinds(PlanKind::Limit, PlanKind::Window)),
    ASOFDB_RULE(read_in_steps, kinds(PlanKind::Sort)),
};

#undef ASOFDB_RULE

// Each round leaves a correct plan, so stopping early costs only speed.
constexpr int max_rewriting_rounds = 10;

KindSet kinds_in(const PlanNode& node) {
  KindSet found = kinds(node.kind);
  for (const PlanPtr& input : node.inputs) found |= kinds_in(*input);
  return found;
}

class Driver {
 public:
  Driver(Plan& plan, const OptimizerContext& context)
      : options_(context),
        resolve_{context.functions, context.function_context, {}, {}, context.folds_stable_calls},
        present_(kinds_in(*plan.root)),
        estimator_(resolve_, context.rows, context.is_for_explain || (present_ & joins) != 0),
        context_{plan, plan.columns, resolve_, estimator_},
        barriers_(*plan.root) {}

  void run() {
    validate("binding");
    apply_all(preparing_rules);
    for (int round = 0; round < max_rewriting_rounds && apply_all(rewriting_rules);) ++round;
    apply_all(finishing_rules);
    estimator_.estimate_all(context_.plan.root);
    if (!options_.trace) return;
    for (RuleStep& step : *options_.trace) estimator_.estimate_all(step.plan);
  }

  bool apply_all(std::span<const Rule> rules) {
    bool changed = false;
    for (const Rule& rule : rules) {
      if ((rule.triggers & present_) != 0 && is_enabled(rule)) changed |= apply(rule);
    }
    return changed;
  }

 private:
  bool is_enabled(const Rule& rule) const {
    return rule.need == Need::Required || is_rule_enabled(rule.name, context_.settings());
  }

  bool apply(const Rule& rule) {
    if (std::ranges::find(settled_, rule.name) != settled_.end()) return false;
    check_cancellation(options_.function_context);
    PlanPtr& root = context_.plan.root;
    if (!(rule.plan_rule ? rule.plan_rule(context_) : apply_to_each(*rule.node_rule, root))) {
      settled_.push_back(rule.name);
      return false;
    }
    settled_.clear();
    present_ = kinds_in(*root);
    validate(rule.name);
    enforce_barriers(rule);
    if (options_.trace) options_.trace->push_back({rule.name, copy_plan(*root)});
    return true;
  }

  bool apply_to_each(NodeRule& rule, PlanPtr& node) {
    bool changed = false;
    for (PlanPtr& input : node->inputs) changed |= apply_to_each(rule, input);
    check_cancellation(options_.function_context);
    return rule(node, context_) || changed;
  }

  // In every build, since a fault here would be a leak.
  void enforce_barriers(const Rule& rule) {
    const PlanNode& root = *context_.plan.root;
    if (rule.plan_rule == remove_barriers) return barriers_.accept(root);
    if (const std::optional<ColumnId> column = barriers_.find_exposed_column(root)) {
      throw SqlError(SqlState::InternalError, "{} would expose hidden rows of column \"{}\"",
                     rule.name, context_.columns[*column].name);
    }
  }

  void validate([[maybe_unused]] std::string_view step) const {
#ifndef NDEBUG
    if (const std::string fault = find_plan_fault(context_.plan); !fault.empty()) {
      throw SqlError(SqlState::InternalError, "invalid plan after {}: {}", step, fault);
    }
#endif
  }

  const OptimizerContext& options_;
  ResolveContext resolve_;
  KindSet present_;
  Estimator estimator_;
  RuleContext context_;
  BarrierWatch barriers_;
  std::vector<std::string_view> settled_;  // the rules that found nothing in the plan as it is
};

}  // namespace

void optimize(Plan& plan, const OptimizerContext& context) {
  Driver(plan, context).run();
}

void exploit_constants(Plan& plan, const OptimizerContext& context) {
  Driver(plan, context).apply_all(constant_rules);
}

bool is_rule_enabled(std::string_view name, const Settings& settings) {
  return settings.enable_optimizer &&
         std::ranges::find(settings.disabled_rules, name) == settings.disabled_rules.end();
}

std::span<const std::string_view> optional_rule_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all;
    for (const std::span<const Rule> rules :
         {std::span<const Rule>(preparing_rules), {rewriting_rules}, {finishing_rules}}) {
      for (const Rule& rule : rules) {
        if (rule.need == Need::Optional) all.push_back(rule.name);
      }
    }
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }();
  return names;
}

}  // namespace asofdb

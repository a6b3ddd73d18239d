// No error may come from a row that another conjunct rejects, wherever the optimizer puts that one.
// So among adjacent filters, projections and joins, what can fail is evaluated last:
//
// - A conjunct p becomes prefilter(p), which passes the rows on which p fails and so may move
//   anywhere, and recheck(p) above all the joins, which raises the error if such a row gets there.
// - A projection's expression that can fail moves above them, and into the conjuncts that read it.
//
// An equality that a join can hash on stays whole. Join ordering places it late, and the executor
// lets the join's other conjuncts guard it.
//
// Once very many rows have failed, a prefilter saves time by passing whole batches. It is made
// exact where the extra rows could show: as matches of an ASOF join, or in another error.

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// What may yet reject the rows of a node, among the operators that postponed work can pass.
enum class Rejecter : uint8_t { None, Filter, JoinOrCorrelation };

// Work taken out of a subtree, in terms of the columns that the subtree now yields.
struct Postponed {
  ExprList rechecks;
  std::vector<Assignment> definitions;

  bool empty() const { return rechecks.empty() && definitions.empty(); }
  void add(const Postponed& other) {
    rechecks.insert(rechecks.end(), other.rechecks.begin(), other.rechecks.end());
    definitions.insert(definitions.end(), other.definitions.begin(), other.definitions.end());
  }
  ColumnSet columns_read() const {
    ColumnSet read = columns_of(*make_and(rechecks));
    for (const Assignment& definition : definitions) add_columns_of(*definition.expr, read);
    return read;
  }
};

// Makes the node read the definitions instead of their columns, unless that makes it too large.
bool inline_definitions(PlanNode& node, const std::vector<Assignment>& definitions) {
  if (definitions.empty()) return true;
  Substitution replacements;
  for (const auto& [column, expr] : definitions) replacements[column] = expr;
  return substitute_in_node(node, replacements);
}

// Whether the node is a join that can fail before the rechecks above it have run.
bool fails_before_rechecks(const PlanNode& node) {
  const auto* join = node.as<Join>();
  if (!join) return false;
  const auto is_fallible_key = [](const Expr& each) {
    return is_equality(each) && may_raise(each);
  };
  return any_expr(node, is_fallible_key) || (joins_subquery(*join) && subquery_may_raise(*join));
}

// Joins will be reordered, so one that can fail may come to lie above any prefilter, except those
// of its own subquery.
void protect_fallible_joins(PlanNode& root) {
  std::vector<const Join*> fallible;
  for_each_node(root, [&](const PlanNode& node) {
    if (fails_before_rechecks(node)) fallible.push_back(node.as<Join>());
  });
  if (fallible.empty()) return;
  std::unordered_set<const PlanNode*> spared;
  if (fallible.size() == 1 && joins_subquery(*fallible[0])) {
    for_each_node(fallible[0]->right(), [&](const PlanNode& node) { spared.insert(&node); });
  }
  edit_each_node(root, [&](PlanNode& node) {
    if (!spared.contains(&node)) make_prefilters_exact(node);
  });
}

// Whether the node computes with the input's columns in a way that can fail, or reads one that is
// so computed. Nothing can then be postponed from that input until after the node.
bool reads_fallibly(const PlanNode& node, const PlanNode& input) {
  const ColumnSet own = output_set(input);
  bool is_fallible = false;
  for_each_expr(node, [&](const ExprPtr& expr) {
    is_fallible |= may_raise(*expr) && columns_of(*expr).intersects(own);
  });
  ColumnSet sources = columns_read(node);
  for_each_node(input, [&](const PlanNode& below) {
    const auto* project = below.as<Project>();
    if (!project) return;
    for (const auto& [column, expr] : project->assignments) {
      if (!sources.contains(column)) continue;
      is_fallible |= may_raise(*expr);
      add_columns_of(*expr, sources);
    }
  });
  return is_fallible;
}

class Postponer {
 public:
  explicit Postponer(RuleContext& context) : columns_(context.columns), resolve_(context.resolve) {}

  bool changed() const { return changed_; }

  // Returns nothing if there is no rejecter.
  Postponed visit(PlanPtr& node, Rejecter above) {
    Postponed work;
    if (node->kind == PlanKind::Filter) {
      work = visit_filter(*node->as<Filter>(), above);
      if (node->as<Filter>()->conjuncts.empty()) node = std::move(node->input());
    } else if (node->kind == PlanKind::Join) {
      work = visit_join(*node->as<Join>());
    } else if (node->as<AsofJoin>() && !is_volatile_node(*node)) {
      work = visit_asof_join(*node->as<AsofJoin>(), above);
    } else if (node->kind == PlanKind::Sort && above == Rejecter::JoinOrCorrelation) {
      const bool is_passable = !is_volatile_node(*node) && !reads_fallibly(*node, *node->input());
      work = visit(node->input(), is_passable ? above : Rejecter::None);
    } else if (node->kind == PlanKind::Project && is_passable(*node->as<Project>(), above)) {
      work = visit_project(*node->as<Project>(), above);
    } else if (node->kind == PlanKind::Scan && above == Rejecter::JoinOrCorrelation) {
      work = visit_scan(*node->as<Scan>());
    } else if (node->kind == PlanKind::WithCte) {
      visit(node->left(), Rejecter::None);
      work = visit(node->right(), above);
    } else {
      for (PlanPtr& input : node->inputs) visit(input, Rejecter::None);
    }
    changed_ |=
        !work.empty() && (above == Rejecter::JoinOrCorrelation || node->kind == PlanKind::Join);
    if (above == Rejecter::None) place(work, node);
    return work;
  }

 private:
  static bool is_passable(const Project& project, Rejecter above) {
    return above != Rejecter::None && !project.is_barrier && !is_volatile_node(project);
  }

  void place(Postponed& work, PlanPtr& node) const {
    node = extend_with(make_filter(std::move(node), std::exchange(work.rechecks, {})),
                       std::exchange(work.definitions, {}), columns_);
  }

  // Puts a recheck after each conjunct that needs one.
  template <typename StaysWhole>
  void split(ExprList& conjuncts, StaysWhole stays_whole) {
    const auto needs_split = [&](const ExprPtr& conjunct) {
      return may_raise_as_conjunct(*conjunct) && !is_recheck(conjunct) && !is_volatile(*conjunct) &&
             !stays_whole(*conjunct);
    };
    if (std::ranges::none_of(conjuncts, [](const ExprPtr& each) { return may_raise(*each); })) {
      return;
    }
    for (const ExprPtr& conjunct : conjuncts_of(make_and(std::exchange(conjuncts, {})))) {
      if (needs_split(conjunct)) {
        conjuncts.insert(conjuncts.end(), {make_prefilter(conjunct), make_recheck(conjunct)});
        changed_ = true;
      } else {
        conjuncts.push_back(conjunct);
      }
    }
  }

  Postponed visit_scan(Scan& scan) {
    split(scan.filters, [](const Expr&) { return false; });
    Postponed work{take_rechecks(scan.filters)};
    if (work.empty()) return work;
    const ColumnSet read = work.columns_read();
    std::erase_if(scan.filter_columns, [&](const ScanColumn& column) {
      if (read.contains(column.id)) scan.columns.push_back(column);
      return read.contains(column.id);
    });
    return work;
  }

  // Only a join's own conjuncts guard a key that can fail, so the filter's are moved into the join.
  void guard_keys_below(Filter& filter) {
    auto* join = filter.input()->as<Join>();
    if (!join || join->type != JoinType::Inner || join->is_dependent || is_volatile_node(*join)) {
      return;
    }
    const auto is_fallible_key = [&](const ExprPtr& conjunct) {
      return may_raise(*conjunct) && is_join_key_within(*conjunct, *join);
    };
    if (std::ranges::none_of(join->conjuncts, is_fallible_key)) return;
    ExprList moved = std::move(filter.conjuncts);
    filter.conjuncts = take_rechecks(moved);
    join->conjuncts.insert(join->conjuncts.end(), moved.begin(), moved.end());
    changed_ |= !moved.empty();
  }

  Postponed visit_filter(Filter& filter, Rejecter above) {
    const bool has_effects = is_volatile_node(filter);
    if (!has_effects) guard_keys_below(filter);
    const ColumnSet own = output_set(*filter.input());
    const bool is_correlated = !own.contains_all(columns_read(filter));
    Rejecter here = is_correlated ? Rejecter::JoinOrCorrelation : std::max(above, Rejecter::Filter);
    if (has_effects && !is_correlated) here = Rejecter::Filter;
    Postponed work = visit(filter.input(), here);
    if (!inline_definitions(filter, work.definitions)) place(work, filter.input());
    // Conjuncts that will all meet in one scan guard each other there.
    if (here == Rejecter::JoinOrCorrelation || !is_filtered_scan(*filter.input())) {
      split(filter.conjuncts, [&](const Expr& conjunct) {
        return is_join_key_within(conjunct, *filter.input()) ||
               (is_correlated && split_equality(conjunct, output_set(*filter.input())));
      });
    }
    filter.conjuncts.insert(filter.conjuncts.begin(), work.rechecks.begin(), work.rechecks.end());
    const bool keeps_rechecks = has_effects || above == Rejecter::None;
    work.rechecks = keeps_rechecks ? ExprList() : take_rechecks(filter.conjuncts);
    return work;
  }

  Postponed visit_project(Project& project, Rejecter above) {
    Postponed work = visit(project.input(), above);
    if (!inline_definitions(project, work.definitions)) place(work, project.input());
    work.definitions.clear();
    if (work.empty() && !should_compute_late(project)) return work;
    std::erase_if(project.assignments, [&](const Assignment& assignment) {
      const bool moves = may_raise(*assignment.expr);
      if (moves) work.definitions.push_back(assignment);
      return moves;
    });
    changed_ |= !work.definitions.empty();
    const ColumnSet needed = work.columns_read().intersection(output_set(*project.input()));
    pass_on(project, {needed.begin(), needed.end()}, columns_);
    return work;
  }

  Postponed visit_join(Join& join) {
    const bool has_effects =
        is_volatile_node(join) || (join.is_dependent && is_volatile_plan(*join.right()));
    const bool is_inner = join.type == JoinType::Inner && !has_effects;
    Postponed work = visit_side(join, 0, join.type != JoinType::Full && !has_effects);
    work.add(visit_side(join, 1, is_inner && !join.is_dependent));
    split(join.conjuncts,
          [&](const Expr& conjunct) { return stays_whole_in(join, conjunct, is_inner); });
    if (!is_inner) return work;
    for (ExprPtr& recheck : take_rechecks(join.conjuncts)) work.rechecks.push_back(recheck);
    return work;
  }

  // Another join rechecks in its own condition, so only what could leave that needs a prefilter.
  static bool stays_whole_in(const Join& join, const Expr& conjunct, bool is_inner) {
    if (is_join_key_within(conjunct, join) || join.type == JoinType::Full) return true;
    const ColumnSet read = columns_of(conjunct);
    if (is_inner) {
      const ColumnSet own = output_set(join);
      return !own.contains_all(read) && split_equality(conjunct, own);
    }
    return !output_set(join.right()).contains_all(read) &&
           (join.type != JoinType::Semi || !output_set(join.left()).contains_all(read));
  }

  Postponed visit_side(Join& join, size_t side, bool is_passable) {
    Postponed work =
        visit(join.inputs[side], is_passable ? Rejecter::JoinOrCorrelation : Rejecter::None);
    const auto is_read_by_subquery = [&](const Assignment& definition) {
      return join.is_dependent && free_columns(*join.right()).contains(definition.column);
    };
    if (std::ranges::any_of(work.definitions, is_read_by_subquery) ||
        !inline_definitions(join, work.definitions)) {
      place(work, join.inputs[side]);
    }
    return work;
  }

  // A right row on which a conjunct fails stays a candidate, and raises its error if it is matched.
  Postponed visit_asof_join(AsofJoin& join, Rejecter above) {
    const auto visit_input = [&](PlanPtr& input, bool is_passable) {
      is_passable = is_passable && !reads_fallibly(join, *input);
      return visit(input, is_passable ? Rejecter::JoinOrCorrelation : Rejecter::None);
    };
    Postponed work = visit_input(join.left(), !join.keeps_unmatched() || above != Rejecter::None);
    // A group tends to be matched many times, so its expressions are better computed once.
    const bool is_grouped = any_node(
        *join.right(), [](const PlanNode& node) { return node.kind == PlanKind::Aggregate; });
    const bool shows_padding =
        is_null_on_padding(join.right_time, output_set(*join.right()), resolve_);
    Postponed right = visit_input(join.right(), !is_grouped && shows_padding);
    if (!right.rechecks.empty()) edit_each_node(*join.right(), make_prefilters_exact);
    if (join.keeps_unmatched()) restrict_to_matches(right, join);
    work.add(right);
    return work;
  }

  void restrict_to_matches(Postponed& work, const AsofJoin& join) const {
    const ExprPtr is_matched = make_is_not_null(join.right_time);
    for (ExprPtr& recheck : work.rechecks) {
      recheck = make_recheck(make_case({is_matched, recheck->args[0], make_bool(true)}));
    }
    const ColumnSet padded = output_set(join.right());
    for (auto& [column, expr] : work.definitions) {
      if (is_null_on_padding(expr, padded, resolve_)) continue;
      expr = make_case({is_matched, expr, make_constant(Value::null(expr->type))});
    }
  }

  ColumnTable& columns_;
  const ResolveContext& resolve_;
  bool changed_ = false;
};

}  // namespace

bool postpone_errors(RuleContext& context) {
  const auto can_raise = [](const PlanNode& node) { return any_expr(node, may_raise); };
  if (!any_node(*context.plan.root, can_raise)) return false;
  Postponer postponer(context);
  postponer.visit(context.plan.root, Rejecter::None);
  protect_fallible_joins(*context.plan.root);
  return postponer.changed();
}

}  // namespace asofdb

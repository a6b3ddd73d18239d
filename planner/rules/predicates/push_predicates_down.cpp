// Moves each conjunct as close to the scans as it can go, and into them.
// A volatile conjunct stays where it was written, as does one that reads an enclosing query. One
// that can fail passes nothing that may reject its row; postpone_errors gives it a prefilter, which
// does. The conjuncts that meet at a node keep the order in which they would have been evaluated.

#include <algorithm>
#include <functional>
#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"
#include "planner/rules/predicates/pushdown.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/simplify.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

struct Pending {
  explicit Pending(ExprPtr expr, bool moved)
      : predicate(std::move(expr)), columns(columns_of(*predicate)), has_moved(moved) {}

  ExprPtr predicate;
  ColumnSet columns;
  bool has_moved;
};
using PendingList = std::vector<Pending>;

void move_to(PendingList& list, Pending pending) {
  pending.has_moved = true;
  list.push_back(std::move(pending));
}

bool any_implies(const ExprList& premises, const Expr& conclusion) {
  return std::ranges::any_of(premises,
                             [&](const ExprPtr& premise) { return implies(*premise, conclusion); });
}

bool can_raise(const Pending& pending) {
  return may_raise_as_conjunct(*pending.predicate);
}

// Removes the conjuncts for which `test` holds, and returns them.
PendingList take_pending(PendingList& list, const std::function<bool(const Pending&)>& test) {
  const auto rest = std::stable_partition(list.begin(), list.end(), std::not_fn(test));
  PendingList taken(rest, list.end());
  list.erase(rest, list.end());
  return taken;
}

class Pusher {
 public:
  // In the mode for implied predicates, the plan's own stay where they are.
  enum class Mode : uint8_t { Written, Implied };

  Pusher(Mode mode, RuleContext& context) : mode_(mode), context_(context) {}

  bool changed() const { return changed_; }

  void push(PlanPtr& node, PendingList pending) {
    if (mode_ == Mode::Implied && pending.empty()) return;
    switch (node->kind) {
      case PlanKind::Filter: return into_filter(node, std::move(pending));
      case PlanKind::Scan: return into_scan(node, std::move(pending));
      case PlanKind::Join: return into_join(node, std::move(pending));
      case PlanKind::TimeJoin: return into_time_join(node, std::move(pending));
      case PlanKind::UnionAll: return into_union(*node->as<UnionAll>(), pending);
      case PlanKind::WithCte:
        push(node->left(), {});
        for (Pending& each : pending) each.has_moved = true;
        return push(node->right(), std::move(pending));
      case PlanKind::FunctionScan:
      case PlanKind::Values:
      case PlanKind::Project:
      case PlanKind::ExpandSets:
      case PlanKind::AssignUniqueId:
      case PlanKind::Aggregate:
      case PlanKind::Window:
      case PlanKind::Sort:
      case PlanKind::LockRows:
      case PlanKind::Limit:
      case PlanKind::DistinctOn:
      case PlanKind::JoinGraph:
      case PlanKind::CteScan:
      case PlanKind::RecursiveUnion:
      case PlanKind::Modify: return into_other(node, std::move(pending));
    }
    ASOFDB_UNREACHABLE();
  }

 private:
  void append(ExprList& conjuncts, PendingList pending) {
    for (Pending& each : pending) {
      if (mode_ == Mode::Implied && any_implies(conjuncts, *each.predicate)) continue;
      changed_ |= each.has_moved;
      conjuncts.push_back(std::move(each.predicate));
    }
  }

  void place_above(PlanPtr& node, PendingList pending) {
    ExprList conjuncts;
    append(conjuncts, std::move(pending));
    node = make_filter(std::move(node), std::move(conjuncts));
  }

  void into_filter(PlanPtr& node, PendingList pending) {
    ExprList conjuncts = std::move(node->as<Filter>()->conjuncts);
    node = std::move(node->input());
    ExprList pinned;
    PendingList above;
    if (mode_ == Mode::Implied) {
      std::erase_if(pending,
                    [&](const Pending& p) { return any_implies(conjuncts, *p.predicate); });
      pinned = std::move(conjuncts);
    } else {
      const ColumnSet outputs = output_set(*node);
      const bool is_correlated = !outputs.contains_all(columns_of(*make_and(conjuncts)));
      PendingList own;
      for (const ExprPtr& conjunct : conjuncts_of(make_and(std::move(conjuncts)))) {
        Pending each(conjunct, false);
        const bool stays = is_volatile(*conjunct) || !outputs.contains_all(each.columns) ||
                           (is_correlated && is_recheck(conjunct));
        stays ? pinned.push_back(conjunct) : own.push_back(std::move(each));
      }
      if (!pinned.empty()) above = take_pending(pending, can_raise);
      pending.insert(pending.begin(), own.begin(), own.end());
    }
    push(node, std::move(pending));
    node = make_filter(std::move(node), std::move(pinned));
    place_above(node, std::move(above));
  }

  void into_scan(PlanPtr& node, PendingList pending) {
    Scan& scan = *node->as<Scan>();
    PendingList inside;
    PendingList above;
    for (Pending& each : pending) {
      const bool stays = scan.sample || (scan.row_id && each.columns.contains(*scan.row_id)) ||
                         (scan.row_address && each.columns.contains(*scan.row_address));
      stays ? above.push_back(std::move(each)) : move_to(inside, std::move(each));
    }
    append(scan.filters, std::move(inside));
    place_above(node, std::move(above));
  }

  // One that can fail enters a join only to become its key, or that of a join below.
  static bool may_enter(const Join& join, const Expr& conjunct) {
    return !may_raise_as_conjunct(conjunct) || is_join_key_within(conjunct, join);
  }

  // A conjunct of ON may move into a side whose unmatched rows the join drops.
  void release_own_conjuncts(Join& join, const ColumnSet& left, const ColumnSet& right,
                             PendingList& to_left, PendingList& to_right) {
    const bool drops_left = join.type == JoinType::Inner || join.type == JoinType::Semi;
    if (join.conjuncts.empty() || join.type == JoinType::Full) return;
    for (const ExprPtr& conjunct : conjuncts_of(make_and(std::exchange(join.conjuncts, {})))) {
      Pending each(conjunct, true);
      const bool may_move = !is_volatile(*conjunct) && may_enter(join, *conjunct);
      if (may_move && drops_left && left.contains_all(each.columns)) {
        to_left.push_back(std::move(each));
      } else if (may_move && right.contains_all(each.columns)) {
        to_right.push_back(std::move(each));
      } else {
        join.conjuncts.push_back(conjunct);
      }
    }
  }

  // A conjunct from above may move into a side that the join never pads with NULLs.
  void into_join(PlanPtr& node, PendingList pending) {
    Join& join = *node->as<Join>();
    const ColumnSet left = output_set(*join.left());
    const ColumnSet right = output_set(*join.right());
    PendingList to_left;
    PendingList to_right;
    PendingList inside;
    PendingList above;
    if (mode_ == Mode::Written) release_own_conjuncts(join, left, right, to_left, to_right);
    for (Pending& each : pending) {
      if (!may_enter(join, *each.predicate)) {
        above.push_back(std::move(each));
      } else if (join.type != JoinType::Full && left.contains_all(each.columns)) {
        move_to(to_left, std::move(each));
      } else if (join.type == JoinType::Inner) {
        PendingList& target = right.contains_all(each.columns) ? to_right : inside;
        const ExprPtr tested = without_prefilter(each.predicate);
        if (is_join_key_within(*tested, join)) each.predicate = tested;
        move_to(target, std::move(each));
      } else {
        above.push_back(std::move(each));
      }
    }
    append(join.conjuncts, std::move(inside));
    push(join.left(), std::move(to_left));
    push(join.right(), std::move(to_right));
    place_above(node, std::move(above));
  }

  // Removing the closest right row would let a more distant one match. So a conjunct enters the
  // right input only if it removes all the rows of a key or none, and only for an inner join.
  void into_time_join(PlanPtr& node, PendingList pending) {
    TimeJoin& join = *node->as<TimeJoin>();
    const ColumnSet left = output_set(*join.left());
    ExprList right_keys;
    for (const TimeJoinKey& key : join.keys) right_keys.push_back(key.right);
    PendingList to_left;
    PendingList to_right;
    PendingList above;
    for (Pending& each : pending) {
      if (can_raise(each)) {
        above.push_back(std::move(each));
      } else if (left.contains_all(each.columns)) {
        move_to(to_left, std::move(each));
      } else if (!join.keeps_unmatched() && is_determined_by(*each.predicate, right_keys)) {
        move_to(to_right, std::move(each));
      } else {
        above.push_back(std::move(each));
      }
    }
    push(join.left(), std::move(to_left));
    push(join.right(), std::move(to_right));
    place_above(node, std::move(above));
  }

  void into_union(UnionAll& all, const PendingList& pending) {
    for (size_t i = 0; i < all.inputs.size(); ++i) {
      PendingList below;
      for (const Pending& each : pending) {
        below.emplace_back(predicate_below(all, i, each.predicate), true);
      }
      push(all.inputs[i], std::move(below));
    }
  }

  void into_other(PlanPtr& node, PendingList pending) {
    PendingList below;
    PendingList above;
    const bool has_input = !pending.empty() && !node->inputs.empty();
    const ColumnSet input_columns = has_input ? output_set(*node->input()) : ColumnSet{};
    const auto restate = [&](const Pending& each) {
      const ExprPtr restated = predicate_below(*node, each.predicate);
      return restated && input_columns.contains_all(columns_of(*restated)) ? restated : nullptr;
    };
    // What can fail overtakes neither another conjunct nor a node that may drop its row.
    const bool lets_errors_pass =
        std::ranges::any_of(pending, can_raise) &&
        (node->kind == PlanKind::Project || node->kind == PlanKind::Sort) &&
        std::ranges::all_of(pending, [&](const Pending& each) { return restate(each) != nullptr; });
    for (Pending& each : pending) {
      const ExprPtr restated = lets_errors_pass || !can_raise(each) ? restate(each) : nullptr;
      if (!restated) {
        above.push_back(std::move(each));
      } else if (mode_ == Mode::Written) {
        below.emplace_back(restated, true);
      } else if (!may_raise(*restated)) {
        for (const ExprPtr& conjunct : simplify_conjuncts({restated}, context_.resolve)) {
          below.emplace_back(conjunct, true);
        }
      } else if (is_filtered_scan(*node) && !is_applied(*restated, *node->input())) {
        above.push_back(std::move(each));
      }
    }
    for (PlanPtr& input : node->inputs) push(input, std::exchange(below, {}));
    place_above(node, std::move(above));
  }

  static bool is_applied(const Expr& predicate, const PlanNode& node) {
    const auto* scan = node.as<Scan>();
    return scan && any_implies(scan->filters, predicate);
  }

  Mode mode_;
  RuleContext& context_;
  bool changed_ = false;
};

}  // namespace

bool push_predicates_down(RuleContext& context) {
  Pusher pusher(Pusher::Mode::Written, context);
  pusher.push(context.plan.root, {});
  return pusher.changed();
}

bool add_implied_predicates(PlanPtr& node, const ExprList& predicates, RuleContext& context) {
  PendingList pending;
  for (const ExprPtr& predicate : simplify_conjuncts(predicates, context.resolve)) {
    pending.emplace_back(predicate, true);
  }
  Pusher pusher(Pusher::Mode::Implied, context);
  pusher.push(node, std::move(pending));
  return pusher.changed();
}

}  // namespace asofdb

#include "planner/properties/facts.h"

#include <algorithm>
#include <map>

#include "functions/check_cancellation.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/simplify.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

// Equalities such as a = b % 7 AND b = a % 5 would otherwise derive predicates without end.
constexpr size_t max_restrictions = 512;
constexpr size_t max_restriction_parts = 64;
constexpr size_t max_restriction_operands = 4096;

// x op constant => CAST(x) op CAST(constant), or the predicate itself if it is not of that form.
ExprPtr widened(const ExprPtr& predicate, const ExprPtr& cast, const ResolveContext& context) {
  const ExprPtr tested = is_widening_cast(*cast) ? tested_expr(*predicate) : nullptr;
  if (!tested || !same_expr(*tested, *cast->args[0])) return predicate;
  bool is_complete = true;
  ExprPtr wide = replace_parts(predicate, [&](const ExprPtr& part) -> ExprPtr {
    if (part == tested) return cast;
    if (!part->is(ExprKind::Constant)) return nullptr;
    const auto value = try_evaluate(with_args(*cast, {part}), context);
    is_complete = is_complete && value;
    return value ? make_constant(*value) : part;
  });
  return is_complete ? wide : predicate;
}

// The predicate with `to` for `from`, or a null pointer if it reads anything but `from`.
ExprPtr restated(const ExprPtr& original, const ExprPtr& from, const ExprPtr& to,
                 const ResolveContext& context) {
  const ExprPtr predicate = widened(original, from, context);
  if (!is_determined_by(*predicate, {from})) return nullptr;
  const ExprPtr copy = simplify_predicate(
      replace_parts(predicate,
                    [&](const ExprPtr& part) { return same_expr(*part, *from) ? to : nullptr; }),
      context);
  return may_raise(*copy) ? nullptr : copy;
}

bool reads_column(const Expr& expr, ColumnId column) {
  return expr.is(ExprKind::Column) ? expr.column == column : columns_of(expr).contains(column);
}

class FactGatherer {
 public:
  using Visitor = std::function<void(PlanNode&, const JoinFacts&)>;

  FactGatherer(const ColumnTable& columns, const ResolveContext& context, const Visitor& visit)
      : columns_(columns), context_(context), visit_(visit) {}

  Facts gather(PlanNode& node) {
    if (auto* with = node.as<WithCte>()) {
      ctes_[with->cte] = {with->stored_columns, gather(*with->left())};
      return gather(*with->right());
    }
    std::vector<Facts> inputs;
    for (const PlanPtr& input : node.inputs) inputs.push_back(gather(*input));
    switch (node.kind) {
      case PlanKind::Scan: return with_conjuncts({}, node.as<Scan>()->filters);
      case PlanKind::Filter:
        return with_conjuncts(std::move(inputs[0]), node.as<Filter>()->conjuncts);
      case PlanKind::Project:
        return inputs[0].through(node.as<Project>()->assignments, columns_, context_);
      case PlanKind::Aggregate:
        if (!node.as<Aggregate>()->grouping_sets.empty()) return {};
        return inputs[0].through(node.as<Aggregate>()->keys, columns_, context_);
      case PlanKind::Join: return of_join(*node.as<Join>(), inputs);
      case PlanKind::TimeJoin:
        return node.as<RangeJoin>() ? Facts() : of_time_join(*node.as<TimeJoin>(), inputs);
      case PlanKind::UnionAll: return of_union(*node.as<UnionAll>(), inputs);
      case PlanKind::CteScan: return of_cte(*node.as<CteScan>());
      case PlanKind::ExpandSets:
      case PlanKind::AssignUniqueId:
      case PlanKind::Window:
      case PlanKind::Sort:
      case PlanKind::LockRows:
      case PlanKind::Limit:
      case PlanKind::DistinctOn: return std::move(inputs[0]);
      case PlanKind::FunctionScan:
      case PlanKind::Values:
      case PlanKind::JoinGraph:
      case PlanKind::WithCte:
      case PlanKind::RecursiveUnion:
      case PlanKind::Modify: return {};
    }
    ASOFDB_UNREACHABLE();
  }

 private:
  struct StoredFacts {
    ColumnList columns;
    Facts facts;
  };

  Facts with_conjuncts(Facts facts, const ExprList& conjuncts) const {
    for (const ExprPtr& conjunct : conjuncts) facts.add(conjunct);
    facts.close(context_);
    return facts;
  }

  Facts of_matching(PlanNode& join, std::vector<Facts>& inputs, const ExprList& conjuncts,
                    bool keeps_unmatched) const {
    Facts both = inputs[0];
    both.add_all(inputs[1]);
    Facts matched = with_conjuncts(std::move(both), conjuncts);
    visit_(join, {inputs[0], inputs[1], matched});
    return keeps_unmatched ? std::move(inputs[0]) : std::move(matched);
  }

  Facts of_join(Join& join, std::vector<Facts>& inputs) const {
    if (join.type == JoinType::Full) return {};
    return of_matching(join, inputs, join.conjuncts,
                       join.type != JoinType::Inner && join.type != JoinType::Semi);
  }

  Facts of_time_join(TimeJoin& join, std::vector<Facts>& inputs) const {
    ExprList equalities;
    for (const TimeJoinKey& key : join.keys) {
      equalities.push_back(make_compare(CompareOp::NotDistinct, key.left, key.right));
    }
    return of_matching(join, inputs, equalities, join.keeps_unmatched());
  }

  // A column is restricted if every input restricts it.
  Facts of_union(const UnionAll& all, const std::vector<Facts>& inputs) const {
    Facts facts;
    for (size_t column = 0; column < all.columns.size(); ++column) {
      ExprList arms;
      for (size_t i = 0; i < inputs.size() && arms.size() == i; ++i) {
        const ExprList known = inputs[i].copied(columns_.ref(all.input_columns[i][column]),
                                                columns_.ref(all.columns[column]), context_);
        if (!known.empty()) arms.push_back(make_and(known));
      }
      if (arms.size() < inputs.size()) continue;
      for (const ExprPtr& conjunct : simplify_conjuncts({make_or(arms)}, context_)) {
        facts.add(conjunct);
      }
    }
    return facts;
  }

  Facts of_cte(const CteScan& scan) const {
    const auto found = ctes_.find(scan.cte);
    if (found == ctes_.end()) return {};
    std::vector<Assignment> renames;
    for (const auto& [id, index] : scan.columns) {
      renames.push_back({id, columns_.ref(found->second.columns[index])});
    }
    return found->second.facts.through(renames, columns_, context_);
  }

  const ColumnTable& columns_;
  const ResolveContext& context_;
  const Visitor& visit_;
  std::map<CteId, StoredFacts> ctes_;
};

}  // namespace

void Facts::add(const ExprPtr& conjunct) {
  if (is_volatile(*conjunct)) return;
  if (is_equality(*conjunct) && columns_of(*conjunct).size() > 1) {
    add_equality(conjunct->args[0], conjunct->args[1]);
  } else {
    add_restriction(conjunct);
  }
}

void Facts::add_restriction(const ExprPtr& predicate) {
  // A join on `=` already drops NULLs.
  if (predicate->is(ExprKind::IsNotNull) || restrictions_.size() >= max_restrictions) return;
  if (predicate->args.size() > max_restriction_operands) return;
  const ColumnSet columns = columns_of(*predicate);
  if (columns.size() != 1 || part_count(*predicate) > max_restriction_parts) return;
  Restriction restriction{*columns.begin(), predicate};
  if (!implies(restriction)) restrictions_.push_back(std::move(restriction));
}

void Facts::add_equality(const ExprPtr& a, const ExprPtr& b) {
  if (classes_.equate(a, b)) equalities_.push_back({a, b});
}

void Facts::add_all(const Facts& other) {
  for (const Restriction& restriction : other.restrictions_) add_restriction(restriction.predicate);
  for (const auto& [a, b] : other.equalities_) add_equality(a, b);
}

void Facts::close(const ResolveContext& context) {
  const auto copy = [&](const Restriction& known, const ExprPtr& from, const ExprPtr& to) {
    if (!reads_column(*from, known.column)) return;
    if (const ExprPtr copied = restated(known.predicate, from, to, context))
      add_restriction(copied);
  };
  for (size_t i = 0; i < restrictions_.size(); ++i) {
    check_cancellation(context.function_context);
    const Restriction known = restrictions_[i];
    for (const auto& [a, b] : equalities_) {
      copy(known, a, b);
      copy(known, b, a);
    }
  }
}

Facts Facts::through(const std::vector<Assignment>& assignments, const ColumnTable& columns,
                     const ResolveContext& context) const {
  Facts result;
  ExprNumbering sources;
  ColumnList holders;  // of each source
  for (const auto& [column, expr] : assignments) {
    if (expr->is(ExprKind::Constant)) {
      if (expr->value.is_null() || !expr->type.is_orderable()) continue;
      result.add_restriction(make_compare(CompareOp::Equal, columns.ref(column), expr));
    } else if (!is_volatile(*expr)) {
      if (!equalities_.empty() && sources.add(expr)) holders.push_back(column);
      if (restrictions_.empty()) continue;
      for (const ExprPtr& copy : copied(expr, columns.ref(column), context)) {
        result.add_restriction(copy);
      }
    }
  }
  for (const ExprList& members : classes_.classes()) {
    ExprPtr first;
    for (const ExprPtr& member : members) {
      const auto source = sources.find(*member);
      if (source && first) result.add_equality(first, columns.ref(holders[*source]));
      if (source && !first) first = columns.ref(holders[*source]);
    }
  }
  return result;
}

bool Facts::implies(const Restriction& restriction) const {
  return std::ranges::any_of(restrictions_, [&](const Restriction& known) {
    return known.column == restriction.column &&
           asofdb::implies(*known.predicate, *restriction.predicate);
  });
}

ExprList Facts::copied(const ExprPtr& from, const ExprPtr& to,
                       const ResolveContext& context) const {
  ExprList copies;
  for (const auto& [column, predicate] : restrictions_) {
    if (!reads_column(*from, column)) continue;
    if (ExprPtr copy = restated(predicate, from, to, context)) copies.push_back(std::move(copy));
  }
  return copies;
}

void visit_join_facts(PlanNode& root, const ColumnTable& columns, const ResolveContext& context,
                      const std::function<void(PlanNode&, const JoinFacts&)>& visit) {
  FactGatherer(columns, context, visit).gather(root);
}

}  // namespace asofdb

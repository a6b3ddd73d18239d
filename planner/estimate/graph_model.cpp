#include "planner/estimate/graph_model.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/estimate/join_estimates.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/failures.h"
#include "planner/simplify/expr_numbering.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

size_t last_of(const RelationSet& relations) {
  size_t last = relations.first();
  for (size_t later = relations.size() - 1; later > 0;) later -= relations.contains(++last) ? 1 : 0;
  return last;
}

}  // namespace

GraphModel::GraphModel(const JoinGraph& graph, const ColumnEstimates& columns)
    : graph_(graph),
      columns_(columns),
      required_(graph.inputs.size()),
      within_(graph.inputs.size()) {
  number_relations();
  find_required();
  classify_conjuncts();
  add_relations();
  for (const Predicate& predicate : predicates_) add_predicate(predicate);
  for (const std::vector<Member>& members : key_classes_) add_key_class(members);
  add_corrections();
  add_pair_tests();
}

double GraphModel::rows() const {
  RelationSet all;
  for (size_t i = 0; i < inputs_.size(); ++i) all.add(i);
  return hypergraph_.rows(all);
}

ExprList GraphModel::conjuncts_between(const RelationSet& a, const RelationSet& b) const {
  ExprList conjuncts;
  // The largest relation of a side gains the most from the filter that the join passes down.
  for (const std::vector<Member>& members : key_classes_) {
    const auto first_in = [&](const RelationSet& side) {
      return std::ranges::find_if(members,
                                  [&](const Member& m) { return side.contains(m.relation); });
    };
    const auto left = first_in(a);
    const auto right = first_in(b);
    if (left == members.end() || right == members.end()) continue;
    conjuncts.push_back(make_compare(CompareOp::Equal, left->expr, right->expr));
  }
  const RelationSet both = a | b;
  for (const Predicate& predicate : predicates_) {
    const RelationSet& relations = predicate.relations;
    if (both.contains_all(relations) && !a.contains_all(relations) && !b.contains_all(relations)) {
      conjuncts.push_back(predicate.conjunct);
    }
  }
  return conjuncts;
}

RelationSet GraphModel::relations_of(const Expr& expr) const {
  RelationSet relations;
  for (const ColumnId id : columns_of(expr)) {
    if (const auto owner = owners_.find(id); owner != owners_.end()) relations.add(owner->second);
  }
  return relations;
}

RelationSet GraphModel::with_required(const RelationSet& relations) const {
  RelationSet closed = relations;
  if (inner_.contains_all(relations)) return closed;
  for (size_t i = 0; i < required_.size(); ++i) {
    if (relations.contains(i)) closed |= required_[i];
  }
  return closed;
}

bool GraphModel::is_inner_operand(const Expr& expr) const {
  const RelationSet relations = relations_of(expr);
  return relations.size() == 1 && inner_.contains_all(relations) && !may_raise(expr);
}

RelationSet GraphModel::with_rejecters(RelationSet relations, const RelationSet& excluded) const {
  std::vector<RelationSet> tests;
  for (const ExprPtr& conjunct : graph_.conjuncts) {
    if (!may_raise_as_conjunct(*conjunct)) tests.push_back(with_required(relations_of(*conjunct)));
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const JoinType type = relation_at(i).type;
    if (type == JoinType::Semi || type == JoinType::Anti) {
      tests.push_back(with_required(RelationSet::only(i)));
    }
  }
  for (size_t known = 0; std::exchange(known, relations.size()) < relations.size();) {
    for (const RelationSet& test : tests) {
      if (test.intersects(relations) && !test.intersects(excluded)) relations |= test;
    }
  }
  return relations;
}

// A key that can fail waits for the joins that may reject its row.
GraphModel::Predicate GraphModel::make_predicate(const ExprPtr& conjunct,
                                                 const RelationSet& relations) const {
  Predicate predicate{conjunct, relations};
  const Expr& test = *without_prefilter(conjunct);
  if (!test.is(ExprKind::Compare)) return predicate;
  RelationSet& first = predicate.first = relations_of(*test.args[0]);
  RelationSet& second = predicate.second = relations_of(*test.args[1]);
  if (!is_equality(*conjunct) || first.intersects(second)) return predicate;
  if (may_raise(*test.args[0])) first = with_rejecters(first, second);
  if (may_raise(*test.args[1])) second = with_rejecters(second, first);
  predicate.relations |= first | second;
  return predicate;
}

void GraphModel::number_relations() {
  inputs_.resize(graph_.inputs.size());
  std::iota(inputs_.begin(), inputs_.end(), 0);
  std::ranges::sort(inputs_, {}, [&](size_t input) {
    const PlanNode& node = *graph_.inputs[input];
    return std::tuple(-node.estimated_rows, -node.estimated_cost, input);
  });
  for (size_t relation = 0; relation < inputs_.size(); ++relation) {
    for (const ColumnId id : output_columns(*graph_.inputs[inputs_[relation]])) {
      owners_[id] = relation;
    }
    const GraphRelation& how = relation_at(relation);
    if (how.type == JoinType::Mark) owners_[how.mark] = relation;
    if (how.type == JoinType::Inner) inner_.add(relation);
  }
}

void GraphModel::find_required() {
  std::vector<size_t> as_written(inputs_.size());
  for (size_t i = 0; i < inputs_.size(); ++i) as_written[inputs_[i]] = i;
  for (const size_t relation : as_written) {
    if (inner_.contains(relation)) continue;
    const GraphRelation& how = relation_at(relation);
    ColumnSet read = columns_of(*make_and(how.conjuncts));
    if (how.mark_test) add_columns_of(*how.mark_test, read);
    RelationSet left;
    for (const ColumnId id : read) {
      const auto owner = owners_.find(id);
      if (owner != owners_.end() && owner->second != relation) left.add(owner->second);
    }
    if (how.type == JoinType::Single) left = compared_with(relation);
    required_[relation] = left.empty() ? inner_ : with_required(left);
  }
}

RelationSet GraphModel::compared_with(size_t subquery) const {
  RelationSet compared;
  for (const ExprPtr& conjunct : graph_.conjuncts) {
    const RelationSet read = relations_of(*conjunct);
    for (size_t i = 0; i < inputs_.size() && read.contains(subquery); ++i) {
      if (read.contains(i) && inner_.contains(i)) compared.add(i);
    }
  }
  return compared;
}

void GraphModel::classify_conjuncts() {
  EqualityClasses classes;
  for (const ExprPtr& conjunct : graph_.conjuncts) {
    const RelationSet relations = with_required(relations_of(*conjunct));
    if (relations.size() <= 1) {
      within_[(relations.empty() ? inner_ : relations).first()].push_back(conjunct);
    } else if (conjunct->is(ExprKind::Compare) && conjunct->op == CompareOp::Equal &&
               is_inner_operand(*conjunct->args[0]) && is_inner_operand(*conjunct->args[1])) {
      classes.equate(conjunct->args[0], conjunct->args[1]);
    } else {
      predicates_.push_back(make_predicate(conjunct, relations));
    }
  }
  for (const ExprList& exprs : classes.classes()) {
    std::vector<Member>& members = key_classes_.emplace_back();
    for (const ExprPtr& expr : exprs) {
      const size_t relation = relations_of(*expr).first();
      const auto twin = std::ranges::find(members, relation, &Member::relation);
      if (twin == members.end()) {
        members.push_back({relation, expr});
      } else {
        within_[relation].push_back(make_compare(CompareOp::Equal, twin->expr, expr));
      }
    }
    std::ranges::sort(members, {}, &Member::relation);
  }
}

void GraphModel::add_relations() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    hypergraph_.add_relation(graph_.inputs[inputs_[i]]->estimated_rows *
                             columns_.selectivity(within_[i]));
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inner_.contains(i)) continue;
    const GraphRelation& how = relation_at(i);
    const PlanNode& input = *graph_.inputs[inputs_[i]];
    const JoinCondition condition(how.conjuncts, how.mark_test, output_set(input));
    std::optional<Hypergraph::PairTest> test;
    if (!condition.others.empty()) {
      const double key_share = columns_.key_selectivity(condition.keys);
      test = {input.estimated_rows * key_share,
              estimate_others(condition.others, condition.right_columns, key_share, columns_)
                  .has_range};
    }
    hypergraph_.attach(i, how.type, required_[i],
                       rows_per_left_row(how.type, condition, input.estimated_rows, columns_),
                       !condition.keys.empty(), test);
  }
}

void GraphModel::add_predicate(const Predicate& predicate) {
  const Expr& conjunct = *without_prefilter(predicate.conjunct);
  if (is_equality(conjunct)) {
    hypergraph_.add_selectivity(predicate.relations, columns_.selectivity({predicate.conjunct}));
  }
  if (conjunct.is(ExprKind::Compare)) {
    const RelationSet& a = predicate.first;
    const RelationSet& b = predicate.second;
    if (!a.empty() && !b.empty() && !a.intersects(b)) {
      hypergraph_.add_edge({a, b, is_equality(conjunct)});
      add_crossings(relations_of(*conjunct.args[0]));
      add_crossings(relations_of(*conjunct.args[1]));
      if (!is_equality(conjunct) || predicate.relations.size() > 2) return;
      const bool is_ascending = a.first() < b.first();
      keys_by_pair_[std::minmax({a.first(), b.first()})].push_back(
          {conjunct.args[is_ascending ? 0 : 1], conjunct.args[is_ascending ? 1 : 0],
           conjunct.op == CompareOp::NotDistinct});
      return;
    }
  }
  // Any other predicate is an edge between two relations. Among more, it only filters.
  const RelationSet read = relations_of(conjunct);
  if (read.size() != 2) return;
  hypergraph_.add_edge({RelationSet::only(read.first()), RelationSet::only(last_of(read)), false});
}

// An operand of two relations, such as a time plus one of a few offsets, is a key or a bound only
// once they have met. Nothing else may connect them.
void GraphModel::add_crossings(const RelationSet& operand) {
  if (operand.size() != 2 || !inner_.contains_all(operand)) return;
  hypergraph_.add_edge(
      {RelationSet::only(operand.first()), RelationSet::only(last_of(operand)), false});
}

// The predicates among the same relations are estimated together, as two of them may be a range.
void GraphModel::add_pair_tests() {
  std::vector<std::pair<RelationSet, ExprList>> groups;
  for (const Predicate& predicate : predicates_) {
    if (is_equality(*without_prefilter(predicate.conjunct))) continue;
    auto group =
        std::ranges::find(groups, predicate.relations, [](auto& each) { return each.first; });
    if (group == groups.end()) group = groups.insert(group, {predicate.relations, {}});
    group->second.push_back(predicate.conjunct);
  }
  for (const auto& [relations, conjuncts] : groups) {
    const auto keys = keys_by_pair_.find({relations.first(), last_of(relations)});
    const double key_share =
        keys == keys_by_pair_.end() ? 1 : columns_.key_selectivity(keys->second);
    OtherConjuncts others{1, false};
    for (size_t i = relations.first(); i < inputs_.size() && !others.has_range; ++i) {
      if (!relations.contains(i)) continue;
      others =
          estimate_others(conjuncts, output_set(*graph_.inputs[inputs_[i]]), key_share, columns_);
    }
    hypergraph_.add_pair_test(relations, {others.share, others.has_range});
  }
}

void GraphModel::add_key_class(const std::vector<Member>& members) {
  std::vector<ColumnEstimate> keys;
  for (const Member& member : members) keys.push_back(columns_.of(*member.expr));
  const size_t narrowest =
      std::ranges::min_element(keys, {}, &ColumnEstimate::domain) - keys.begin();
  std::vector<Hypergraph::KeyMember> added;
  for (size_t i = 0; i < members.size(); ++i) {
    const size_t relation = members[i].relation;
    added.push_back({relation, joined_domain(keys[i], keys[narrowest]), 1 - keys[i].null_share});
    add_calendar_filter(members[i], members[narrowest]);
    for (size_t j = 0; j < i; ++j) {
      keys_by_pair_[{members[j].relation, relation}].push_back({members[j].expr, members[i].expr});
      if (!are_filtered_alike(keys[i], keys[j])) continue;
      hypergraph_.add_selectivity(
          RelationSet::only(relation) | RelationSet::only(members[j].relation),
          std::max(added[i].domain, added[j].domain) /
              std::max(keys[i].distinct, keys[j].distinct));
    }
  }
  hypergraph_.add_key_class(std::move(added));
}

// A join on another key may narrow a calendar (date dimension) table as a filter would. See
// ColumnEstimates::joined_domain.
void GraphModel::add_calendar_filter(const Member& calendar, const Member& facts) {
  const ColumnEstimate key = columns_.of(*calendar.expr);
  const ColumnEstimate other = columns_.of(*facts.expr);
  for (const std::vector<Member>& members : key_classes_) {
    const auto own = std::ranges::find(members, calendar.relation, &Member::relation);
    if (own == members.end() || own->expr == calendar.expr) continue;
    for (const Member& filter : members) {
      if (filter.relation == calendar.relation || filter.relation == facts.relation) continue;
      ColumnEstimate narrowed = key;
      // A filter on a calendar keeps adjacent rows, which have fewer values than random ones would.
      constexpr double clustering = 2;
      narrowed.distinct *=
          columns_.of(*filter.expr).distinct / columns_.of(*own->expr).domain / clustering;
      const double factor = joined_domain(key, other) / joined_domain(narrowed, other);
      if (factor <= 1) continue;
      RelationSet relations = RelationSet::only(filter.relation);
      relations.add(calendar.relation);
      relations.add(facts.relation);
      return hypergraph_.add_selectivity(std::move(relations), factor);
    }
  }
}

void GraphModel::add_corrections() {
  for (const auto& [pair, keys] : keys_by_pair_) {
    if (keys.size() < 2) continue;
    double independent = 1;
    for (const EquatedColumns& key : keys) independent *= columns_.key_selectivity({key});
    if (independent <= 0) continue;
    hypergraph_.add_correction(pair.first, pair.second,
                               columns_.key_selectivity(keys) / independent);
  }
}

}  // namespace asofdb

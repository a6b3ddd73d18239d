#include "planner/join_order/hypergraph.h"

#include <algorithm>
#include <cmath>

#include "planner/join_order/cost_model.h"

namespace asofdb {
namespace {

double log_of(double factor) {
  return std::log(std::max(factor, 1e-30));
}

}  // namespace

double clamp_rows(double rows) {
  return std::clamp(rows, 1.0, 1e30);
}

size_t Hypergraph::add_relation(double rows) {
  relations_.push_back({clamp_rows(rows), log_of(clamp_rows(rows))});
  return relations_.size() - 1;
}

void Hypergraph::attach(size_t relation, JoinType type, const RelationSet& required, double factor,
                        bool has_keys, std::optional<PairTest> test) {
  Relation& attached = relations_[relation];
  attached.type = type;
  attached.required = required;
  attached.log_factor = log_of(factor);
  attached.has_keys = has_keys;
  attached.test = test;
  add_edge({required, RelationSet::only(relation), has_keys});
}

void Hypergraph::add_edge(const Edge& edge) {
  if (edge.a.size() > 1 || edge.b.size() > 1) return hyperedges_.push_back(edge);
  const auto link = [&](const RelationSet& from, const RelationSet& to) {
    Relation& relation = relations_[from.first()];
    relation.neighbors |= to;
    if (edge.is_equality) relation.keyed_neighbors |= to;
  };
  link(edge.a, edge.b);
  link(edge.b, edge.a);
}

void Hypergraph::add_selectivity(RelationSet relations, double selectivity) {
  selectivities_.push_back({std::move(relations), log_of(selectivity)});
}

void Hypergraph::add_pair_test(const RelationSet& relations, PairTest test) {
  add_selectivity(relations, test.factor);
  pair_tests_.emplace_back(relations, test);
}

void Hypergraph::add_key_class(std::vector<KeyMember> members) {
  std::ranges::sort(members, {}, &KeyMember::domain);
  std::vector<LogMember>& added = key_classes_.emplace_back();
  for (const auto& [relation, domain, non_null_share] : members) {
    for (const LogMember& other : added) {
      add_edge({RelationSet::only(relation), RelationSet::only(other.relation), true});
    }
    added.push_back({relation, log_of(domain), log_of(non_null_share)});
  }
  key_members_ += members.size();
}

void Hypergraph::add_correction(size_t earlier, size_t later, double factor) {
  relations_[later].corrections.push_back({earlier, log_of(factor)});
}

// The values of the smallest domain are taken to be in each of the others.
double Hypergraph::log_selectivity(const std::vector<LogMember>& members, const RelationSet& set) {
  double sum = 0;
  size_t present = 0;
  for (const LogMember& member : members) {
    if (!set.contains(member.relation)) continue;
    sum += member.log_non_null - (present++ > 0 ? member.log_domain : 0);
  }
  return present > 1 ? sum : 0;
}

double Hypergraph::rows(const RelationSet& set) const {
  double sum = 0;
  for (size_t i = 0; i < relations_.size(); ++i) {
    if (!set.contains(i)) continue;
    sum += relations_[i].log_factor;
    const auto& corrections = relations_[i].corrections;
    const auto first = std::ranges::find_if(corrections, [&](const Correction& correction) {
      return set.contains(correction.earlier);
    });
    if (first != corrections.end()) sum += first->log_factor;
  }
  for (const Selectivity& selectivity : selectivities_) {
    if (set.contains_all(selectivity.relations)) sum += selectivity.log_factor;
  }
  for (const std::vector<LogMember>& members : key_classes_) sum += log_selectivity(members, set);
  return clamp_rows(std::exp(sum));
}

JoinTree Hypergraph::leaf(size_t relation) const {
  const Relation& own = relations_[relation];
  return {RelationSet::only(relation), own.neighbors, own.keyed_neighbors, own.rows};
}

bool Hypergraph::is_unattached(const JoinTree& tree) const {
  return tree.is_leaf() && relations_[tree.relations.first()].type != JoinType::Inner;
}

std::optional<Hypergraph::Connection> Hypergraph::connect(const JoinTree& a,
                                                          const JoinTree& b) const {
  const bool is_reversed = is_unattached(a);
  if (is_reversed || is_unattached(b)) {
    const Relation& right = relations_[(is_reversed ? a : b).relations.first()];
    if (!(is_reversed ? b : a).relations.contains_all(right.required)) return std::nullopt;
    return Connection{right.type, right.has_keys, is_reversed, right.test};
  }
  bool is_connected = a.neighbors.intersects(b.relations);
  bool has_keys = a.keyed_neighbors.intersects(b.relations);
  for (const Edge& edge : hyperedges_) {
    if (has_keys) break;
    const bool spans = (a.relations.contains_all(edge.a) && b.relations.contains_all(edge.b)) ||
                       (a.relations.contains_all(edge.b) && b.relations.contains_all(edge.a));
    is_connected |= spans;
    has_keys = spans && edge.is_equality;
  }
  if (!is_connected) return std::nullopt;
  return Connection{JoinType::Inner, has_keys, false, test_between(a.relations, b.relations)};
}

std::optional<Hypergraph::PairTest> Hypergraph::test_between(const RelationSet& a,
                                                             const RelationSet& b) const {
  std::optional<PairTest> all;
  for (const auto& [relations, test] : pair_tests_) {
    if (!relations.intersects(a) || !relations.intersects(b) || !(a | b).contains_all(relations)) {
      continue;
    }
    all = all ? PairTest{all->factor * test.factor, all->has_range || test.has_range} : test;
  }
  return all;
}

double Hypergraph::cost(const JoinTree& a, const JoinTree& b, Connection connection, double rows) {
  const JoinTree& left = connection.is_reversed ? b : a;
  const JoinTree& right = connection.is_reversed ? a : b;
  JoinWork work{connection.type, left.rows, right.rows, rows, connection.has_keys};
  if (const std::optional<PairTest>& test = connection.test) {
    const double pairs = connection.type == JoinType::Inner ? rows / std::max(test->factor, 1e-30)
                                                            : left.rows * test->factor;
    work.tested_pairs = std::min(pairs, left.rows * right.rows);
    work.has_range = test->has_range;
  }
  return a.cost + b.cost + best_join_cost(work);
}

JoinTree Hypergraph::join(const JoinTrees& trees, uint32_t a, uint32_t b, Connection connection,
                          double rows) {
  return {trees[a].relations | trees[b].relations,
          trees[a].neighbors | trees[b].neighbors,
          trees[a].keyed_neighbors | trees[b].keyed_neighbors,
          rows,
          cost(trees[a], trees[b], connection, rows),
          connection.is_reversed ? b : a,
          connection.is_reversed ? a : b};
}

}  // namespace asofdb

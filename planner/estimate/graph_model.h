#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "planner/estimate/column_estimates.h"
#include "planner/join_order/hypergraph.h"
#include "planner/plan/join_graph_node.h"

namespace asofdb {

// Translates a JoinGraph, whose inputs are estimated, into a Hypergraph, and tells which conjuncts
// each join of a tree must test. Relations are numbered by size, so that the order in which a query
// lists its tables has no bearing on the plan.
class GraphModel {
 public:
  GraphModel(const JoinGraph& graph, const ColumnEstimates& columns);

  const Hypergraph& hypergraph() const { return hypergraph_; }
  // Its index among the JoinGraph's inputs.
  size_t input_of(size_t relation) const { return inputs_[relation]; }
  double rows() const;

  // The conjuncts that read no other relation.
  const ExprList& conjuncts_within(size_t relation) const { return within_[relation]; }
  // Those that can first be tested when the sets meet, including equalities that follow from
  // others.
  ExprList conjuncts_between(const RelationSet& a, const RelationSet& b) const;

 private:
  struct Predicate {
    ExprPtr conjunct;
    RelationSet relations;
    // If it is a comparison, those that must be present to compute each operand.
    RelationSet first;
    RelationSet second;
  };
  struct Member {
    size_t relation;
    ExprPtr expr;
  };

  const GraphRelation& relation_at(size_t relation) const {
    return graph_.relations[inputs_[relation]];
  }
  RelationSet relations_of(const Expr& expr) const;
  // With the left sides of those that are not inner, without which their columns do not exist.
  RelationSet with_required(const RelationSet& relations) const;
  // The inner relations in the conjuncts that read a scalar subquery.
  RelationSet compared_with(size_t subquery) const;
  bool is_inner_operand(const Expr& expr) const;
  // `relations`, and all others that can reject their rows without the help of `excluded`.
  RelationSet with_rejecters(RelationSet relations, const RelationSet& excluded) const;
  Predicate make_predicate(const ExprPtr& conjunct, const RelationSet& relations) const;

  void number_relations();
  void find_required();
  void classify_conjuncts();
  void add_relations();
  void add_predicate(const Predicate& predicate);
  void add_crossings(const RelationSet& operand);
  void add_pair_tests();
  void add_key_class(const std::vector<Member>& members);
  void add_calendar_filter(const Member& calendar, const Member& facts);
  void add_corrections();

  const JoinGraph& graph_;
  const ColumnEstimates& columns_;
  Hypergraph hypergraph_;
  std::vector<size_t> inputs_;
  RelationSet inner_;
  std::unordered_map<ColumnId, size_t> owners_;
  std::vector<RelationSet> required_;
  std::vector<ExprList> within_;
  std::vector<Predicate> predicates_;
  std::vector<std::vector<Member>> key_classes_;  // one member for each relation, largest first
  std::map<std::pair<size_t, size_t>, std::vector<EquatedColumns>> keys_by_pair_;
};

}  // namespace asofdb

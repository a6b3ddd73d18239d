#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "planner/join_order/relation_set.h"
#include "planner/plan/join_nodes.h"

namespace asofdb {

// One way to join a set of relations. Its inputs are earlier trees of the same list.
struct JoinTree {
  static constexpr uint32_t none = UINT32_MAX;

  RelationSet relations;
  RelationSet neighbors;        // those that a simple edge reaches
  RelationSet keyed_neighbors;  // likewise, if it is an equality
  double rows = 0;
  double cost = 0;
  uint32_t left = none;
  uint32_t right = none;

  bool is_leaf() const { return left == none; }
};
using JoinTrees = std::vector<JoinTree>;

// A join graph reduced to numbers: which sets of relations may be joined, how many rows they give
// and what that costs. The rows of a set do not depend on the order in which it is joined.
class Hypergraph {
 public:
  struct Edge {
    RelationSet a;
    RelationSet b;
    bool is_equality;
  };
  // One relation's part in a class of expressions that are all equal.
  struct KeyMember {
    size_t relation;
    double domain;  // the number of values that it draws from
    double non_null_share = 1;
  };
  // The conjuncts of a join that are not its keys.
  struct PairTest {
    // For an inner join, the share of the pairs with equal keys that pass. For another, the number
    // of such pairs for each left row.
    double factor;
    bool has_range;
  };
  // How two disjoint trees can be joined.
  struct Connection {
    JoinType type;
    bool has_keys;
    bool is_reversed;  // the first tree must be the right input
    std::optional<PairTest> test;
  };

  size_t add_relation(double rows);
  // Makes a relation the right side of a join that is not inner, whose left side must include
  // `required` and has its rows multiplied by `factor`.
  void attach(size_t relation, JoinType type, const RelationSet& required, double factor,
              bool has_keys, std::optional<PairTest> test = {});
  void add_edge(const Edge& edge);
  // It applies to each set that includes `relations`.
  void add_selectivity(RelationSet relations, double selectivity);
  // The same for conjuncts that the join which completes `relations` tests pair by pair.
  void add_pair_test(const RelationSet& relations, PairTest test);
  // Also adds an edge between each two members.
  void add_key_class(std::vector<KeyMember> members);
  // Makes up for treating the parts of a composite key as independent. Of the corrections for
  // `later` whose two relations are in a set, only the first applies.
  void add_correction(size_t earlier, size_t later, double factor);

  size_t size() const { return relations_.size(); }
  // The edges with more than one relation at an end.
  const std::vector<Edge>& hyperedges() const { return hyperedges_; }
  // About how many steps `rows` takes.
  size_t estimation_steps() const { return size() + selectivities_.size() + key_members_; }

  double rows(const RelationSet& set) const;
  JoinTree leaf(size_t relation) const;
  // Whether the tree is the right side of a join that is not inner, and nothing else yet.
  bool is_unattached(const JoinTree& tree) const;
  // Empty if no edge joins them.
  std::optional<Connection> connect(const JoinTree& a, const JoinTree& b) const;
  // With that of the inputs.
  static double cost(const JoinTree& a, const JoinTree& b, Connection connection, double rows);
  static JoinTree join(const JoinTrees& trees, uint32_t a, uint32_t b, Connection connection,
                       double rows);

 private:
  // Factors are kept as logarithms, as their product over many tables overflows.
  struct Correction {
    size_t earlier;
    double log_factor;
  };
  struct Relation {
    double rows;
    double log_factor;
    JoinType type = JoinType::Inner;
    bool has_keys = false;
    std::optional<PairTest> test;
    RelationSet required;
    RelationSet neighbors;
    RelationSet keyed_neighbors;
    std::vector<Correction> corrections;
  };
  struct Selectivity {
    RelationSet relations;
    double log_factor;
  };
  struct LogMember {
    size_t relation;
    double log_domain;
    double log_non_null;
  };

  static double log_selectivity(const std::vector<LogMember>& members, const RelationSet& set);
  std::optional<PairTest> test_between(const RelationSet& a, const RelationSet& b) const;

  std::vector<Relation> relations_;
  std::vector<Edge> hyperedges_;
  std::vector<Selectivity> selectivities_;
  std::vector<std::pair<RelationSet, PairTest>> pair_tests_;
  std::vector<std::vector<LogMember>> key_classes_;  // each by ascending domain
  size_t key_members_ = 0;
};

// Estimates stay within these, so that costs can be added and compared.
double clamp_rows(double rows);

}  // namespace asofdb

#include "planner/join_order/join_search.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace asofdb {
namespace {

constexpr size_t unlimited = size_t{1} << 40;

class RandomGraphs {
 public:
  explicit RandomGraphs(uint32_t seed) : random_(seed) {}

  // Connected, with cycles, hyperedges, key classes and joins that are not inner.
  Hypergraph next(size_t size) {
    Hypergraph graph;
    for (size_t i = 0; i < size; ++i) graph.add_relation(magnitude(6));
    const size_t inner = size - below(size / 3 + 1);
    for (size_t i = 1; i < inner; ++i) add_predicate(graph, RelationSet::only(below(i)), {i});
    for (size_t i = inner; i < size; ++i) {
      constexpr JoinType types[] = {JoinType::Left, JoinType::Semi, JoinType::Anti, JoinType::Mark};
      graph.attach(i, types[below(4)],
                   RelationSet::only(below(inner)) | RelationSet::only(below(inner)),
                   magnitude(2) / 30, below(4) > 0);
    }
    for (size_t extra = below(size); extra > 0; --extra) add_extra(graph, inner);
    return graph;
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  double magnitude(int digits) { return std::pow(10, below(100 * digits) / 100.0); }

  void add_predicate(Hypergraph& graph, const RelationSet& a,
                     std::initializer_list<size_t> others) {
    RelationSet b;
    for (const size_t relation : others) b.add(relation);
    if (a.intersects(b)) return;
    graph.add_edge({a, b, below(5) > 0});
    graph.add_selectivity(a | b, 1 / magnitude(5));
  }

  void add_extra(Hypergraph& graph, size_t inner) {
    const size_t size = graph.size();
    const RelationSet one = RelationSet::only(below(size));
    switch (below(4)) {
      case 0: return add_predicate(graph, one, {below(size)});
      case 1: return add_predicate(graph, one, {below(size), below(size)});
      case 2:
        return add_predicate(graph, one | RelationSet::only(below(size)),
                             {below(size), below(size)});
      default:
        if (inner < 3) return;
        const size_t first = below(inner - 2);
        graph.add_key_class(
            {{first, magnitude(4)}, {first + 1, magnitude(4)}, {first + 2, magnitude(4)}});
    }
  }

  std::mt19937 random_;
};

// Tries every way to split every set. Returns infinity if the graph is not connected.
double exhaustive_cost(const Hypergraph& graph) {
  const uint64_t all = (uint64_t{1} << graph.size()) - 1;
  JoinTrees best(all + 1, JoinTree{.cost = INFINITY});
  for (size_t i = 0; i < graph.size(); ++i) best[uint64_t{1} << i] = graph.leaf(i);
  for (uint64_t set = 1; set <= all; ++set) {
    for (uint64_t a = (set - 1) & set; a != 0; a = (a - 1) & set) {
      const uint64_t b = set ^ a;
      if (std::isinf(best[a].cost + best[b].cost)) continue;
      const auto connection = graph.connect(best[a], best[b]);
      if (!connection) continue;
      JoinTree tree =
          Hypergraph::join(best, a, b, *connection, graph.rows(RelationSet::of_mask(set)));
      if (tree.cost < best[set].cost) best[set] = std::move(tree);
    }
  }
  return best[all].cost;
}

// Checks that the tree holds each of its relations once, and counts its joins that have no edge.
size_t cross_products(const Hypergraph& graph, const JoinTrees& trees, const JoinTree& tree) {
  if (tree.is_leaf()) return 0;
  const JoinTree& left = trees[tree.left];
  const JoinTree& right = trees[tree.right];
  EXPECT_EQ(left.relations.size() + right.relations.size(), tree.relations.size());
  EXPECT_FALSE(graph.is_unattached(left));
  const bool is_connected = graph.connect(left, right).has_value();
  EXPECT_TRUE(is_connected || !graph.is_unattached(right));
  return (is_connected ? 0 : 1) + cross_products(graph, trees, left) +
         cross_products(graph, trees, right);
}

Hypergraph chain_graph(size_t size) {
  Hypergraph graph;
  for (size_t i = 0; i < size; ++i) graph.add_relation(100 + i * 37 % 1000);
  // Neighbours in the chain are far apart in number.
  const auto at = [&](size_t place) { return place * 7 % size; };
  for (size_t i = 1; i < size; ++i) graph.add_key_class({{at(i - 1), 100}, {at(i), 500}});
  return graph;
}

TEST(JoinSearch, DphypFindsTheCostOfExhaustiveSearch) {
  size_t compared = 0;
  for (uint32_t seed = 0; seed < 400; ++seed) {
    const Hypergraph graph = RandomGraphs(seed).next(2 + seed % 7);
    const double expected = exhaustive_cost(graph);
    if (std::isinf(expected)) continue;
    ++compared;
    EXPECT_NEAR(find_join_order(graph, nullptr, unlimited).back().cost / expected, 1, 1e-9)
        << "seed " << seed;
  }
  EXPECT_GT(compared, 350U);
}

TEST(JoinSearch, GreedyOrderingIsCompleteAndNeverBeatsDphyp) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const Hypergraph graph = RandomGraphs(seed).next(2 + seed % 7);
    const JoinTrees trees = find_join_order(graph, nullptr, 0);
    ASSERT_EQ(trees.back().relations.size(), graph.size());
    if (cross_products(graph, trees, trees.back()) > 0) continue;
    EXPECT_GE(trees.back().cost * (1 + 1e-9), exhaustive_cost(graph));
  }
}

TEST(JoinSearch, AChainOfAnyLengthHasNoCrossProduct) {
  for (const size_t size : {2, 60, 64, 65, 150}) {
    const Hypergraph graph = chain_graph(size);
    const JoinTrees trees = find_join_order(graph, nullptr);
    EXPECT_EQ(trees.back().relations.size(), size);
    EXPECT_EQ(cross_products(graph, trees, trees.back()), 0U) << size;
  }
}

TEST(JoinSearch, CrossProductsOnlyJoinComponents) {
  Hypergraph graph;
  for (size_t i = 0; i < 5; ++i) graph.add_relation(1000);
  graph.add_key_class({{0, 10}, {3, 10}});
  graph.add_key_class({{1, 10}, {4, 10}});
  for (const size_t budget : {size_t{0}, unlimited}) {
    const JoinTrees trees = find_join_order(graph, nullptr, budget);
    EXPECT_EQ(cross_products(graph, trees, trees.back()), 2U);
  }
}

TEST(JoinSearch, TheBudgetCoversAStarOfTwelveAndNotACliqueOfSixty) {
  Hypergraph star;
  Hypergraph clique;
  std::vector<Hypergraph::KeyMember> members;
  for (size_t i = 0; i < 12; ++i) star.add_relation(1000);
  for (size_t i = 1; i < 12; ++i) star.add_key_class({{0, 100}, {i, 1000}});
  for (size_t i = 0; i < 60; ++i) members.push_back({clique.add_relation(1000), 1000});
  clique.add_key_class(members);
  EXPECT_TRUE(search_with_dphyp(star, default_search_budget));
  EXPECT_FALSE(search_with_dphyp(clique, default_search_budget));
}

}  // namespace
}  // namespace asofdb

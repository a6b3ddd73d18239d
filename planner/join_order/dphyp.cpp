// Moerkotte and Neumann, "Dynamic Programming Strikes Back" (2008). It enumerates each pair of a
// connected set and a connected complement once, and every set before any that includes it.

#include <unordered_map>

#include "planner/join_order/join_search.h"

namespace asofdb {
namespace {

using Mask = uint64_t;

Mask lowest_of(Mask set) {
  return set & -set;
}

// A single relation and all those numbered below it.
Mask up_to(Mask single) {
  return single | (single - 1);
}

class Dphyp {
 public:
  Dphyp(const Hypergraph& graph, size_t budget)
      : graph_(graph), budget_(static_cast<int64_t>(budget)) {
    for (const Hypergraph::Edge& edge : graph.hyperedges()) {
      hyperedges_.push_back({edge.a.mask(), edge.b.mask()});
      hyperedges_.push_back({edge.b.mask(), edge.a.mask()});
    }
  }

  std::optional<JoinTrees> run() {
    for (uint32_t i = 0; i < graph_.size(); ++i) {
      trees_.push_back(graph_.leaf(i));
      best_[Mask{1} << i] = i;
    }
    for (size_t i = graph_.size(); i-- > 0;) {
      const Mask start = Mask{1} << i;
      find_complements(start, i);
      grow_set(start, up_to(start));
    }
    return budget_ < 0 ? std::nullopt : std::optional(std::move(trees_));
  }

 private:
  struct Arc {
    Mask from;
    Mask to;
  };

  // A hyperedge is entered by the lowest relation of its far end.
  Mask neighborhood(Mask set, Mask excluded) const {
    excluded |= set;
    Mask found = 0;
    for (Mask rest = set; rest != 0; rest &= rest - 1) {
      found |= trees_[std::countr_zero(rest)].neighbors.mask();
    }
    for (const auto& [from, to] : hyperedges_) {
      if ((from & ~set) == 0 && (to & excluded) == 0) found |= lowest_of(to);
    }
    return found & ~excluded;
  }

  // In ascending order, so each comes after its own subsets.
  template <typename Visit>
  void for_each_subset(Mask set, Visit visit) {
    for (Mask subset = lowest_of(set); subset != 0 && budget_ >= 0; subset = (subset - set) & set) {
      visit(subset);
    }
  }

  uint32_t tree_of(Mask set) {
    --budget_;
    const auto found = best_.find(set);
    return found == best_.end() ? JoinTree::none : found->second;
  }

  void grow_set(Mask set, Mask excluded) {
    const Mask neighbors = neighborhood(set, excluded);
    for_each_subset(neighbors, [&](Mask added) {
      const uint32_t tree = tree_of(set | added);
      if (tree != JoinTree::none) find_complements(set | added, tree);
    });
    for_each_subset(neighbors, [&](Mask added) { grow_set(set | added, excluded | neighbors); });
  }

  void find_complements(Mask set, uint32_t tree) {
    const Mask excluded = set | up_to(lowest_of(set));
    const Mask neighbors = neighborhood(set, excluded);
    for (Mask rest = neighbors; rest != 0;) {
      const Mask start = std::bit_floor(rest);
      rest ^= start;
      consider(tree, std::countr_zero(start));
      grow_complement(tree, start, excluded | (neighbors & up_to(start)));
    }
  }

  void grow_complement(uint32_t tree, Mask complement, Mask excluded) {
    const Mask neighbors = neighborhood(complement, excluded);
    for_each_subset(neighbors, [&](Mask added) {
      const uint32_t other = tree_of(complement | added);
      if (other != JoinTree::none) consider(tree, other);
    });
    for_each_subset(neighbors, [&](Mask added) {
      grow_complement(tree, complement | added, excluded | neighbors);
    });
  }

  void consider(uint32_t a, uint32_t b) {
    const auto connection = graph_.connect(trees_[a], trees_[b]);
    if (!connection) return;
    const Mask both = trees_[a].relations.mask() | trees_[b].relations.mask();
    const uint32_t known = tree_of(both);
    if (known == JoinTree::none) {
      budget_ -= static_cast<int64_t>(graph_.estimation_steps() / estimation_steps_per_lookup);
      best_[both] = trees_.size();
      const double rows = graph_.rows(RelationSet::of_mask(both));
      trees_.push_back(Hypergraph::join(trees_, a, b, *connection, rows));
      return;
    }
    const double rows = trees_[known].rows;
    if (Hypergraph::cost(trees_[a], trees_[b], *connection, rows) < trees_[known].cost) {
      trees_[known] = Hypergraph::join(trees_, a, b, *connection, rows);
    }
  }

  static constexpr size_t estimation_steps_per_lookup = 16;

  const Hypergraph& graph_;
  int64_t budget_;
  std::vector<Arc> hyperedges_;
  JoinTrees trees_;
  std::unordered_map<Mask, uint32_t> best_;
};

}  // namespace

std::optional<JoinTrees> search_with_dphyp(const Hypergraph& graph, size_t budget) {
  return Dphyp(graph, budget).run();
}

}  // namespace asofdb

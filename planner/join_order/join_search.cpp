#include "planner/join_order/join_search.h"

namespace asofdb {
namespace {

// The largest trees that share no relation: the graph's connected components.
std::vector<uint32_t> largest_parts(const JoinTrees& trees, size_t relation_count) {
  std::vector<uint32_t> parts;
  RelationSet covered;
  while (covered.size() < relation_count) {
    uint32_t largest = JoinTree::none;
    for (uint32_t i = 0; i < trees.size(); ++i) {
      if (trees[i].relations.intersects(covered)) continue;
      if (largest == JoinTree::none ||
          trees[i].relations.size() > trees[largest].relations.size()) {
        largest = i;
      }
    }
    parts.push_back(largest);
    covered |= trees[largest].relations;
  }
  return parts;
}

}  // namespace

JoinTrees find_join_order(const Hypergraph& graph, const Cancellation* cancellation,
                          size_t budget) {
  std::optional<JoinTrees> searched;
  if (graph.size() <= RelationSet::word_bits) searched = search_with_dphyp(graph, budget);
  JoinTrees trees;
  std::vector<uint32_t> parts;
  if (searched) {
    trees = *std::move(searched);
    parts = largest_parts(trees, graph.size());
  } else {
    for (uint32_t i = 0; i < graph.size(); ++i) {
      trees.push_back(graph.leaf(i));
      parts.push_back(i);
    }
  }
  if (parts.size() == 1) {
    trees.push_back(JoinTree(trees[parts[0]]));
  } else {
    join_greedily(graph, trees, parts, cancellation);
  }
  return trees;
}

}  // namespace asofdb

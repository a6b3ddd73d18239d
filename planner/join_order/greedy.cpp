// Greedy operator ordering: joins the two connected parts that give the fewest rows, again and
// again. It makes a cross product only when no two parts are connected.

#include <algorithm>

#include "planner/join_order/join_search.h"

namespace asofdb {
namespace {

struct Candidate {
  uint32_t a;
  uint32_t b;
  Hypergraph::Connection connection;
  double rows;
  double effort;  // by which candidates are ranked
};

Candidate make_candidate(const Hypergraph& graph, const JoinTrees& trees, uint32_t a, uint32_t b,
                         Hypergraph::Connection connection) {
  const double rows = graph.rows(trees[a].relations | trees[b].relations);
  return {a, b, connection, rows, connection.has_keys ? rows : trees[a].rows * trees[b].rows};
}

Candidate smallest_cross_product(const Hypergraph& graph, const JoinTrees& trees,
                                 std::vector<uint32_t> parts) {
  std::erase_if(parts, [&](uint32_t part) { return graph.is_unattached(trees[part]); });
  ASOFDB_CHECK(parts.size() >= 2);
  std::ranges::sort(parts, {}, [&](uint32_t part) { return std::pair(trees[part].rows, part); });
  return make_candidate(graph, trees, parts[0], parts[1], {JoinType::Inner, false, false});
}

}  // namespace

void join_greedily(const Hypergraph& graph, JoinTrees& trees, const std::vector<uint32_t>& parts,
                   const Cancellation* cancellation) {
  std::vector<Candidate> candidates;
  std::vector<uint32_t> open;
  const auto add_part = [&](uint32_t part) {
    for (const uint32_t other : open) {
      if (cancellation) cancellation->check();
      if (const auto connection = graph.connect(trees[other], trees[part])) {
        candidates.push_back(make_candidate(graph, trees, other, part, *connection));
      }
    }
    open.push_back(part);
  };
  for (const uint32_t part : parts) add_part(part);
  while (open.size() > 1) {
    const Candidate best = candidates.empty()
                               ? smallest_cross_product(graph, trees, open)
                               : std::ranges::min(candidates, {}, &Candidate::effort);
    const auto is_used = [&](uint32_t part) { return part == best.a || part == best.b; };
    std::erase_if(open, is_used);
    std::erase_if(candidates, [&](const Candidate& c) { return is_used(c.a) || is_used(c.b); });
    trees.push_back(Hypergraph::join(trees, best.a, best.b, best.connection, best.rows));
    add_part(trees.size() - 1);
  }
}

}  // namespace asofdb

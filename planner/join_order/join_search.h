#pragma once

#include "common/async/cancellation.h"
#include "planner/join_order/hypergraph.h"

namespace asofdb {

// In table look-ups: a few milliseconds of work, which covers a star of 12 relations.
constexpr size_t default_search_budget = 150'000;

// The last tree joins every relation. It is the cheapest if the graph is connected, has at most 64
// relations and can be searched within the budget. `cancellation` may be null.
JoinTrees find_join_order(const Hypergraph& graph, const Cancellation* cancellation,
                          size_t budget = default_search_budget);

// The cheapest tree of every connected set of relations, leaves first; or nothing if that takes
// more than `budget` steps. For at most 64 relations.
std::optional<JoinTrees> search_with_dphyp(const Hypergraph& graph, size_t budget);

// Appends joins of `parts`, which together hold every relation once, until one tree holds all.
void join_greedily(const Hypergraph& graph, JoinTrees& trees, const std::vector<uint32_t>& parts,
                   const Cancellation* cancellation);

}  // namespace asofdb

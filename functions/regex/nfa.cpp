#include "functions/regex/nfa.h"

#include <numeric>
#include <utility>

namespace asofdb::regex {

Nfa::Nfa(std::span<const Arc> arcs, size_t state_count)
    : state_count_(state_count),
      forward_(adjacency(arcs, Direction::Forward)),
      backward_(adjacency(arcs, Direction::Backward)) {}

// A counting sort.
Nfa::Adjacency Nfa::adjacency(std::span<const Arc> arcs, Direction direction) const {
  const bool is_forward = direction == Direction::Forward;
  Adjacency sorted{std::vector<Arc>(arcs.size()), std::vector<uint32_t>(state_count_ + 1)};
  for (const Arc& arc : arcs) ++sorted.starts[is_forward ? arc.from : arc.to];
  std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
  for (Arc arc : arcs) {
    if (!is_forward) std::swap(arc.from, arc.to);
    sorted.arcs[--sorted.starts[arc.from]] = arc;
  }
  return sorted;
}

size_t Nfa::bytes() const {
  return 2 * (forward_.arcs.size() * sizeof(Arc) + state_count_ * sizeof(uint32_t));
}

}  // namespace asofdb::regex

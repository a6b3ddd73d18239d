#pragma once

#include <vector>

#include "executor/operators/window/state_array.h"

namespace asofdb {

// Numbers a tree of aggregate states, in which each node holds `fanout` consecutive nodes of the
// level below. Any range of leaves is then a logarithmic number of nodes. The caller has the
// states.
class StateTree {
 public:
  static constexpr size_t fanout = 8;

  size_t level_count() const { return level_starts_.size(); }
  // The leaves come first. A level's states are consecutive, and it has no partly filled node.
  void add_level(uint32_t first_state) { level_starts_.push_back(first_state); }

  // Lists what makes the nodes [begin, end) of the top level from their children.
  void add_children(size_t begin, size_t end, StateMerges& merges) const;
  // Lists, in order, the nodes that hold a range of leaves.
  void add_leaves(StateRange leaves, StateMerges& merges) const { add_nodes(0, leaves, merges); }

 private:
  void add_nodes(size_t level, StateRange nodes, StateMerges& merges) const;

  std::vector<uint32_t> level_starts_;
};

}  // namespace asofdb

#include "executor/operators/window/state_tree.h"

#include "executor/pipeline/operator_context.h"

namespace asofdb {

void StateTree::add_children(size_t begin, size_t end, StateMerges& merges) const {
  const uint32_t parents = level_starts_.back();
  const uint32_t children = level_starts_[level_count() - 2];
  for (size_t child = begin * fanout; child < end * fanout; ++child) {
    merges.add(parents + child / fanout, children + child);
  }
}

void StateTree::add_nodes(size_t level, StateRange nodes, StateMerges& merges) const {
  const auto add_run = [&](size_t from, size_t to) {
    for (size_t node = from; node < to; ++node)
      merges.add(nodes.state, level_starts_[level] + node);
  };
  const uint32_t parents_begin = divide_up(nodes.begin, fanout);
  const uint32_t parents_end = nodes.end / fanout;
  if (level + 1 == level_count() || parents_begin >= parents_end) {
    return add_run(nodes.begin, nodes.end);
  }
  add_run(nodes.begin, parents_begin * fanout);
  add_nodes(level + 1, {nodes.state, parents_begin, parents_end}, merges);
  add_run(parents_end * fanout, nodes.end);
}

}  // namespace asofdb

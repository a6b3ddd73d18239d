#pragma once

#include <mutex>
#include <vector>

#include "executor/operators/window/paged_rows.h"
#include "executor/operators/window/range_aggregator.h"

namespace asofdb {

// Aggregates frames of any length over PagedRows. A frame is the end of one page, some whole pages
// and the start of another. Only the outer two are read: the whole ones come from a binary tree of
// states, whose nodes are computed when first needed. Thread-safe.
class PagedAggregator {
 public:
  // The call and the rows must outlive this.
  PagedAggregator(const PlacedWindowCall& call, const PagedRows& rows, OperatorContext context);

  // `parts` are the frames of these places, as FrameFinder gives them.
  Task<Vector> aggregate(std::vector<PlaceRanges> parts, const PlaceContext& places);

 private:
  class FrameStates;

  // Node 1 is the root, the children of node n are 2n and 2n + 1, and the leaves are the pages.
  Task<void> compute_node(uint32_t node);
  bool is_computed(uint32_t node);

  const PlacedWindowCall& call_;
  const PagedRows& rows_;
  const OperatorContext context_;
  const uint32_t first_leaf_;
  // Guards the rest, though a state that has been computed may be read without it.
  std::mutex mutex_;
  StateArray tree_;
  std::vector<bool> is_computed_;
  Arena arena_;
};

}  // namespace asofdb

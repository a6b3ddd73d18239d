#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "executor/operators/window_join/slice_feed.h"

// A window may hold many slices of the right side whole. Their rows are aggregated by key once, for
// all the left rows that need them, in a tree whose nodes are made when first asked for.
namespace asofdb {

// A node of the tree: `fanout` to the power of `level` consecutive slices.
struct SliceNode {
  static constexpr size_t fanout_bits = 2;
  static constexpr size_t fanout = size_t{1} << fanout_bits;

  static SliceNode root(size_t slice_count);
  size_t first_slice() const { return index << (level * fanout_bits); }
  size_t end_slice(size_t slice_count) const {
    return std::min((index + 1) << (level * fanout_bits), slice_count);
  }
  std::vector<SliceNode> children(size_t slice_count) const;

  size_t level;
  size_t index;

  friend auto operator<=>(const SliceNode&, const SliceNode&) = default;
};

// The rows of a node. Those of keys[i] are group i + 1.
struct KeyTotals {
  PodArray<KeyId> keys;
  CallStates states;
};
using KeyTotalsPtr = std::shared_ptr<const KeyTotals>;

// The totals that a join's workers share. It may drop any, since the side can be read again.
// Thread-safe.
class TotalsCache {
 public:
  explicit TotalsCache(const QueryContext& query) : query_(query) {}

  // A null pointer for a node with a row on which a call fails.
  std::optional<KeyTotalsPtr> find(SliceNode node) const;
  // True for the first worker that sets out to make the node.
  bool claim(SliceNode node);
  void add(SliceNode node, KeyTotalsPtr totals);

 private:
  const QueryContext& query_;
  mutable std::mutex mutex_;
  std::set<SliceNode> claimed_;
  std::set<SliceNode> failed_;
  std::map<SliceNode, KeyTotalsPtr> held_;
  size_t bytes_ = 0;
};

// One worker's way to the totals.
class TotalsMaker {
 public:
  TotalsMaker(const WindowJoin& node, const TimeSlices& slices, TotalsCache& cache, SliceFeed& feed,
              const JoinContext& join);

  // A null pointer if the node's rows must be read instead.
  Task<KeyTotalsPtr> totals_of(SliceNode node);

 private:
  bool is_worth_totals(size_t level) const;
  Task<KeyTotalsPtr> total_rows(SliceNode node);
  Task<KeyTotalsPtr> total_children(SliceNode node);
  void start();
  void find_groups(std::span<const KeyId> keys, PodArray<uint32_t>& groups);

  const WindowJoin& node_;
  size_t slice_count_;
  TotalsCache& cache_;
  SliceFeed& feed_;
  const JoinContext& join_;
  std::shared_ptr<KeyTotals> made_;
  PodArray<uint32_t> group_of_key_;  // in `made_`
};

}  // namespace asofdb

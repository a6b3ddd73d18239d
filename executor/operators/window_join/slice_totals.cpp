#include "executor/operators/window_join/slice_totals.h"

#include <numeric>

#include "executor/rows/spill_budget.h"
#include "functions/expr/row_errors.h"

namespace asofdb {
namespace {

size_t bytes_of(const KeyTotals& totals) {
  return totals.keys.capacity() * sizeof(KeyId) + totals.states.byte_size();
}

}  // namespace

SliceNode SliceNode::root(size_t slice_count) {
  SliceNode node{0, 0};
  while (node.end_slice(slice_count) < slice_count) ++node.level;
  return node;
}

std::vector<SliceNode> SliceNode::children(size_t slice_count) const {
  std::vector<SliceNode> nodes;
  for (SliceNode child{level - 1, index * fanout}; child.first_slice() < end_slice(slice_count);
       ++child.index) {
    nodes.push_back(child);
  }
  return nodes;
}

std::optional<KeyTotalsPtr> TotalsCache::find(SliceNode node) const {
  const std::lock_guard lock(mutex_);
  if (failed_.contains(node)) return KeyTotalsPtr();
  const auto found = held_.find(node);
  return found == held_.end() ? std::nullopt : std::optional(found->second);
}

bool TotalsCache::claim(SliceNode node) {
  const std::lock_guard lock(mutex_);
  return claimed_.insert(node).second;
}

void TotalsCache::add(SliceNode node, KeyTotalsPtr totals) {
  // The rest is for the sides, and for the left rows at hand.
  const size_t budget = spill_budget(query_) / 4;
  const std::lock_guard lock(mutex_);
  if (!totals) {
    failed_.insert(node);
  } else if (held_.emplace(node, totals).second) {
    bytes_ += bytes_of(*totals);
  }
  // Evict the lowest nodes, which are the cheapest to recompute, and of those the earliest in time.
  for (; bytes_ > budget; held_.erase(held_.begin())) bytes_ -= bytes_of(*held_.begin()->second);
}

TotalsMaker::TotalsMaker(const WindowJoin& node, const TimeSlices& slices, TotalsCache& cache,
                         SliceFeed& feed, const JoinContext& join)
    : node_(node),
      slice_count_(slices.count()),
      cache_(cache),
      feed_(feed),
      join_(join),
      group_of_key_(&join.memory()) {}

// Totals save nothing where each row has a key of its own.
bool TotalsMaker::is_worth_totals(size_t level) const {
  const uint64_t keys = join_.keys.size() - first_matching_key;
  return level > 0 && fed_slice_rows(join_) << (level * SliceNode::fanout_bits) >= keys;
}

Task<KeyTotalsPtr> TotalsMaker::totals_of(SliceNode node) {
  if (std::optional<KeyTotalsPtr> known = cache_.find(node)) co_return *known;
  if (!is_worth_totals(node.level)) co_return nullptr;
  cache_.claim(node);
  KeyTotalsPtr totals =
      co_await (is_worth_totals(node.level - 1) ? total_children(node) : total_rows(node));
  cache_.add(node, totals);
  co_return totals;
}

void TotalsMaker::start() {
  if (made_) {
    for (const KeyId key : made_->keys) group_of_key_[key] = 0;
  }
  made_ =
      std::make_shared<KeyTotals>(PodArray<KeyId>(&join_.memory()), CallStates(node_.calls, join_));
  made_->states.add_groups(1);
}

void TotalsMaker::find_groups(std::span<const KeyId> keys, PodArray<uint32_t>& groups) {
  group_of_key_.resize(std::max<size_t>(group_of_key_.size(), join_.keys.size()), 0);
  groups.resize(keys.size());
  const size_t old_count = made_->keys.size();
  uint32_t* group_of_key = group_of_key_.data();
  uint32_t* next = groups.data();
  for (const KeyId key : keys) {
    if (group_of_key[key] == 0 && key != unwanted_right_key) [[unlikely]] {
      made_->keys.push_back(key);
      group_of_key[key] = made_->keys.size();
    }
    *next++ = group_of_key[key];
  }
  made_->states.add_groups(made_->keys.size() - old_count);
}

// This computes rows that may lie in no window, so their errors must not count.
Task<KeyTotalsPtr> TotalsMaker::total_rows(SliceNode node) {
  start();
  PodArray<uint32_t> groups(&join_.memory());
  for (size_t slice = node.first_slice(); slice < node.end_slice(slice_count_); ++slice) {
    co_await feed_.read(slice);
    find_groups(feed_.rows().keys, groups);
    const auto add_rows = [&] { feed_.feed(groups, made_->states); };
    if (!runs_without_row_error(join_.query.functions, add_rows)) co_return nullptr;
  }
  co_return made_;
}

Task<KeyTotalsPtr> TotalsMaker::total_children(SliceNode node) {
  // Workers that want the same node divide its children: each first computes the unclaimed ones.
  const std::vector<SliceNode> nodes = node.children(slice_count_);
  std::vector<KeyTotalsPtr> children(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (cache_.claim(nodes[i])) children[i] = co_await totals_of(nodes[i]);
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!children[i]) children[i] = co_await totals_of(nodes[i]);
  }
  // A child has none if a call fails, or if keys have since become too many.
  if (std::ranges::count(children, nullptr) > 0) co_return co_await total_rows(node);
  start();
  StateMerges merges{PodArray<uint32_t>(&join_.memory()), PodArray<uint32_t>(&join_.memory())};
  for (const KeyTotalsPtr& child : children) {
    find_groups(child->keys, merges.targets);
    merges.sources.resize(child->keys.size());
    std::iota(merges.sources.begin(), merges.sources.end(), 1);
    const auto add_child = [&] { made_->states.merge(merges, child->states); };
    if (!runs_without_row_error(join_.query.functions, add_child)) co_return nullptr;
  }
  co_return made_;
}

}  // namespace asofdb

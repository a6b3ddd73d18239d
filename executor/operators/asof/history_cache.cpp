#include "executor/operators/asof/history_cache.h"

#include <algorithm>

#include "executor/rows/spill_budget.h"

namespace asofdb {

bool HistoryCache::may_have_any(size_t slice, std::span<const KeyId> keys) const {
  const PodArray<KeyId>* known = nullptr;
  {
    const std::lock_guard lock(mutex_);
    known = entries_[slice].keys.get();
  }
  return known == nullptr || std::ranges::any_of(keys, [&](KeyId key) {
           return std::ranges::binary_search(*known, key);
         });
}

std::shared_ptr<const SliceHistory> HistoryCache::find(size_t slice, size_t now) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[slice];
  entry.last_used = std::max(entry.last_used, now);
  return entry.history;
}

void HistoryCache::add(size_t slice, std::shared_ptr<const SliceHistory> history, size_t now) {
  auto keys = std::make_unique<PodArray<KeyId>>(&join_.memory());
  keys->append(history->keys());
  const size_t bytes = history->byte_size();
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[slice];
  if (entry.history) return;  // another worker was quicker
  entry.was_read_again = entry.keys != nullptr;
  if (!entry.keys) entry.keys = std::move(keys);
  entry.history = std::move(history);
  entry.bytes = bytes;
  bytes_ += bytes;
  held_.push_back(slice);
  trim(now);
}

void HistoryCache::trim(size_t now) {
  const size_t max_idle_slices = 2 * join_.query.scheduler.worker_count();
  const size_t budget = spill_budget(join_.query);
  // Among those used equally long ago the newest goes, since walks meet slices in the same order.
  std::ranges::stable_sort(held_, std::greater(),
                           [&](size_t slice) { return entries_[slice].last_used; });
  for (size_t i = held_.size(); i-- > 0;) {
    Entry& entry = entries_[held_[i]];
    const bool is_idle = !entry.was_read_again && entry.last_used + max_idle_slices < now;
    if (!is_idle && bytes_ <= budget) continue;
    entry.history.reset();
    bytes_ -= entry.bytes;
    held_.erase(held_.begin() + static_cast<ptrdiff_t>(i));
  }
}

}  // namespace asofdb

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "executor/operators/asof/slice_history.h"

namespace asofdb {

// The slice histories of one search, shared by a walk's workers. It may drop any, since the side
// can be read again. So memory follows how far the walks reach, within the operator's budget.
// Thread-safe.
class HistoryCache {
 public:
  HistoryCache(size_t slice_count, const JoinContext& join) : join_(join), entries_(slice_count) {}

  // False if the slice has been read before, and has none of these keys, which ascend.
  bool may_have_any(size_t slice, std::span<const KeyId> keys) const;
  // `now` is the left slice that asks. Null if the history is not at hand.
  std::shared_ptr<const SliceHistory> find(size_t slice, size_t now);
  void add(size_t slice, std::shared_ptr<const SliceHistory> history, size_t now);

 private:
  struct Entry {
    std::shared_ptr<const SliceHistory> history;
    // Outlives the history, and never changes once set.
    std::unique_ptr<const PodArray<KeyId>> keys;
    size_t bytes = 0;
    size_t last_used = 0;
    bool was_read_again = false;  // so it is likely to be wanted yet again
  };

  void trim(size_t now);

  JoinContext join_;
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::vector<size_t> held_;
  size_t bytes_ = 0;
};

}  // namespace asofdb

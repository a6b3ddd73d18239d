#pragma once

#include <memory>
#include <vector>

#include "executor/temporal/key_history.h"

namespace asofdb {

// Makes a KeyHistory of some slices of a right side. One for each worker.
class HistoryBuilder {
 public:
  HistoryBuilder(std::vector<Type> payload_types, const JoinContext& join);

  // Slices must be added in time order.
  Task<void> add_slice(SideReader& reader, size_t slice);
  uint32_t size() const { return rows_.size(); }
  // Starts afresh.
  std::shared_ptr<const KeyHistory> finish();

 private:
  void place_by_counting(KeyId first_key, KeyId last_key, KeyId* sorted_keys);
  void place_by_sorting(KeyId* sorted_keys);
  Vector placed_payload(size_t column);

  std::vector<Type> types_;
  JoinContext join_;
  SliceRows slice_;
  SliceRows rows_;
  std::vector<Batch> payload_;
  MemoryCharge payload_charge_;
  TimeSorter sorter_;
  PodArray<uint32_t> by_time_;
  PodArray<uint32_t> positions_;
  PodArray<uint32_t> scratch_;
};

}  // namespace asofdb

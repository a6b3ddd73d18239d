#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

#include "common/async/wait_list.h"
#include "common/memory/memory_pool.h"

namespace asofdb {

// The memory in which all builds of indexes sort their keys. A build waits for its turn rather than
// fail, since sealing depends on it. Thread-safe.
class SortAllowance {
 public:
  // Gives the bytes back when it is destroyed.
  using Turn = std::shared_ptr<void>;

  SortAllowance(Scheduler& scheduler, MemoryPool& memory);

  MemoryPool& pool() { return pool_; }
  // The most that one sort should take. More keys are sorted in runs, which are then merged.
  size_t run_bytes() const;

  Task<Turn> take(size_t bytes);

 private:
  MemoryPool pool_;
  const size_t total_bytes_;
  WaitList freed_;
  std::mutex mutex_;
  size_t taken_bytes_ = 0;
};

}  // namespace asofdb

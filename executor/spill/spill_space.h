#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "common/memory/memory_pool.h"

namespace asofdb {

// Where queries put what does not fit in memory. Its files have no names, so the system frees them
// when they are closed, after a crash too. Thread-safe; it must outlive its files.
class SpillSpace {
 public:
  // `directory` must exist. `limit` caps the bytes of all files together.
  explicit SpillSpace(std::string directory, uint64_t limit = MemoryPool::unlimited)
      : directory_(std::move(directory)), limit_(limit) {}

  const std::string& directory() const { return directory_; }
  uint64_t used() const { return used_; }

  // Throws 53400 past the limit.
  void reserve(uint64_t bytes);
  void release(uint64_t bytes) { used_ -= bytes; }

 private:
  std::string directory_;
  uint64_t limit_;
  std::atomic<uint64_t> used_ = 0;
};

}  // namespace asofdb

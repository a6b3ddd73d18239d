#pragma once

#include <atomic>
#include <cstdint>

#include "storage/store/committer.h"

namespace asofdb {

// Ends the state of a full disk when there is room again, even if nobody tries to write.
class FullDiskWatch {
 public:
  FullDiskWatch(DataDirectory& directory, Committer& committer)
      : directory_(directory), committer_(committer) {}

  // Blocks. One thread calls it a few times a second. Returns whether it has ended the state.
  bool tick();
  // Thread-safe. Makes the next tick look at once.
  void expect_room() { expects_room_ = true; }

 private:
  DataDirectory& directory_;
  Committer& committer_;
  std::atomic<bool> expects_room_ = false;
  uint64_t failures_seen_ = 0;
  uint32_t ticks_to_wait_ = 0;
};

}  // namespace asofdb

#pragma once

#include <atomic>

#include "common/async/wait_list.h"
#include "storage/store/committer.h"

namespace asofdb {

// Replaces the manifest, so that the log before it can go. Thread-safe.
class Checkpointer {
 public:
  // One is due after `log_bytes` of log, and on a full disk after any.
  Checkpointer(PartFiles& files, Committer& committer, uint64_t log_bytes,
               uint64_t log_reserve_bytes);

  bool is_due() const;
  // Whether the next start would have anything to replay.
  bool has_work() const { return is_unfinished_ || committer_.bytes_since_checkpoint() > 0; }
  uint64_t count() const { return count_; }

  // Waits for one that is under way. It seals nothing: tails go into the manifest.
  Task<void> run();
  // Blocks. No other may be under way.
  void write();

 private:
  void replace_manifest(bool borrows_reserve);

  PartFiles& files_;
  Committer& committer_;
  uint64_t log_bytes_;
  uint64_t log_reserve_bytes_;
  std::atomic<uint64_t> manifest_bytes_ = 0;
  std::atomic<bool> is_unfinished_ = false;
  std::atomic<uint64_t> count_ = 0;
  std::atomic<bool> is_running_ = false;
  WaitList ended_;
};

}  // namespace asofdb

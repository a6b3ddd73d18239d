#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "storage/store/committer.h"
#include "storage/store/store_options.h"
#include "storage/table/compaction.h"

namespace asofdb {

// Compaction, checkpoints and the removal of files, one at a time: when asked, and on a thread of
// its own as they fall due. Thread-safe.
class Maintenance {
 public:
  Maintenance(const StoreOptions& options, DataDirectory& directory, BlockFiles& files,
              Committer& committer, const std::atomic<uint64_t>& next_id);
  Maintenance(const Maintenance&) = delete;
  Maintenance& operator=(const Maintenance&) = delete;
  ~Maintenance();

  // Blocks. The `vacuumed` tables lose all their deleted rows first.
  void checkpoint(const std::set<Oid>& vacuumed = {});
  // Blocks. Stops the thread, and leaves no log for the next start to replay.
  void close();

  uint64_t checkpoint_count() const { return checkpoint_count_; }

 private:
  void run();
  void stop_thread();
  void do_what_is_due();
  std::exception_ptr compact_tables(CompactionLevel level, const std::set<Oid>& vacuumed = {});
  void compact_table(Oid id, CompactionLevel level);
  void write_checkpoint();

  DataDirectory& directory_;
  BlockFiles& files_;
  Committer& committer_;
  const std::atomic<uint64_t>& next_id_;
  uint64_t checkpoint_log_bytes_;
  std::atomic<uint64_t> checkpoint_count_ = 0;

  std::mutex work_mutex_;
  bool is_checkpoint_unfinished_ = false;
  uint64_t ticks_ = 0;

  std::mutex stop_mutex_;
  std::condition_variable stop_requested_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace asofdb

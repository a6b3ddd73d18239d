#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "common/async/periodic_job.h"
#include "storage/store/committer.h"
#include "storage/store/store_options.h"
#include "storage/table/compaction.h"

namespace asofdb {

// None while all tails together take at most `max_bytes`. Otherwise the tables with the largest,
// until half of that is left, so that sealing does not fall due again with the next commit.
std::set<Oid> tails_to_seal(const StoreState& state, uint64_t max_bytes);

// Compaction, checkpoints and the removal of files, one at a time: when asked, and on a thread of
// its own as they fall due. Thread-safe.
class Maintenance {
 public:
  Maintenance(const StoreOptions& options, size_t memory_limit, DataDirectory& directory,
              BlockFiles& files, Committer& committer, const std::atomic<uint64_t>& next_id);
  Maintenance(const Maintenance&) = delete;
  Maintenance& operator=(const Maintenance&) = delete;
  ~Maintenance();

  // Blocks. The `vacuumed` tables lose all their deleted rows first.
  void checkpoint(const std::set<Oid>& vacuumed = {});
  // Blocks. Stops the thread, and leaves no log for the next start to replay.
  void close();

  uint64_t checkpoint_count() const { return checkpoint_count_; }

 private:
  void tick();
  void stop_ticking();
  void do_what_is_due();
  // Each table at the level that `level_of` gives for it.
  std::exception_ptr compact_tables(const std::function<CompactionLevel(Oid)>& level_of);
  void compact_table(Oid id, CompactionLevel level);
  void write_checkpoint();

  DataDirectory& directory_;
  BlockFiles& files_;
  Committer& committer_;
  const std::atomic<uint64_t>& next_id_;
  uint64_t checkpoint_log_bytes_;
  uint64_t max_unsealed_bytes_;
  std::atomic<uint64_t> checkpoint_count_ = 0;

  std::mutex work_mutex_;
  bool is_checkpoint_unfinished_ = false;
  uint64_t ticks_ = 0;

  uint64_t idle_ticks_ = 0;  // left to wait after a failure
  std::atomic<bool> is_stopping_ = false;
  std::optional<PeriodicJob> ticker_;
};

}  // namespace asofdb

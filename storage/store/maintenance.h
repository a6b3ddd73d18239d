#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "common/async/periodic_job.h"
#include "storage/store/checkpointer.h"
#include "storage/store/full_disk_watch.h"
#include "storage/store/store_options.h"
#include "storage/store/table_jobs.h"
#include "storage/store/view_schedule.h"

namespace asofdb {

// None while all tails together take at most `max_bytes`. Otherwise the tables with the largest,
// largest first, until half of that is left, so that sealing is not due again at the next commit.
std::vector<Oid> tails_to_seal(const StoreState& state, uint64_t max_bytes);

// Decides when tables are sealed, merged, expired and indexed, when incremental views are stored
// and when a checkpoint is written, and starts those jobs. One that fails is tried again later, and
// holds up no other. Thread-safe.
class Maintenance {
 public:
  // `memory` refuses nothing.
  Maintenance(const StoreOptions& options, PartFiles& files, Committer& committer,
              MemoryPool& memory);
  Maintenance(const Maintenance&) = delete;
  Maintenance& operator=(const Maintenance&) = delete;
  // Blocks until its jobs have stopped.
  ~Maintenance();

  // Before a commit that adds rows to a tail. While all tails are over their budget, or one of
  // these tables' is over half of it, it waits for sealing, and throws if that fails. So a table
  // whose seal is held up leaves room for the others.
  Task<void> wait_for_room(std::span<const Oid> tables);
  // After a commit that may have freed space on a full disk: frees that of the log too, if it can.
  Task<void> reclaim_log();
  void note_commit(std::span<const Oid> tables);

  // `upkeep` must last until `stop` has returned.
  void start_view_upkeep(ViewUpkeep& upkeep) { views_ = &upkeep; }

  // Stores the views on these tables, expires, seals, merges and indexes the tables, and then
  // writes a checkpoint. A table that fails keeps no other from it, nor the checkpoint; the first
  // failure is thrown at the end. Only a vacuum fails for damage.
  Task<void> tidy(std::vector<Oid> tables, Thoroughness thoroughness, Cancellation& cancellation);
  // These block until the jobs have stopped for good. The second leaves no log for the next start
  // to replay.
  void stop();
  void close();

  uint64_t checkpoint_count() const { return checkpointer_.count(); }

 private:
  enum class JobKind : uint8_t { Seal, Merge, Expire, Index, View, Checkpoint };
  using Job = std::pair<JobKind, Oid>;

  void tick();
  // A writer that waits does not also wait for a failed seal's pause to end.
  void start_due_jobs(bool is_awaited = false);
  // These two need the mutex.
  bool try_claim(Job job, bool is_awaited);
  std::vector<Job> claim_due_jobs(bool is_awaited);
  Task<void> run(Job job);
  Task<void> expire(Oid table, Cancellation& cancellation);
  Task<void> store_views_on(std::span<const Oid> tables, Cancellation& cancellation);
  void end(Job job, const std::exception_ptr& failure);

  PartFiles& files_;
  Committer& committer_;
  TableJobs jobs_;
  Checkpointer checkpointer_;
  FullDiskWatch full_disk_;
  uint64_t max_unsealed_bytes_;
  bool runs_unasked_;
  std::atomic<ViewUpkeep*> views_ = nullptr;

  std::mutex mutex_;
  std::set<Oid> long_tails_;
  // Since the last routine pass, and those that it has yet to come to.
  std::set<Oid> changed_;
  std::set<Oid> to_merge_;
  // Those that have a retention, and those of them that the routine pass has yet to come to.
  std::set<Oid> expiring_;
  std::set<Oid> to_expire_;
  // Those that may have a part without one of its indexes.
  std::set<Oid> to_index_;
  ViewSchedule view_schedule_;
  std::set<Oid> to_store_;
  std::set<Job> running_;
  // Jobs that have started and whose `end` has not returned.
  size_t unfinished_ = 0;
  std::condition_variable finished_;
  std::map<Job, uint64_t> paused_until_tick_;
  uint64_t ticks_ = 0;
  uint64_t failed_seals_ = 0;
  std::optional<SqlError> last_seal_failure_;

  WaitList seal_ended_;
  Cancellation stopping_;
  std::optional<PeriodicJob> ticker_;
};

}  // namespace asofdb

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/async/cancellation.h"
#include "storage/store/maintenance.h"

namespace asofdb {

// How the catalog's records start.
struct MetadataSeed {
  std::shared_ptr<const Metadata> empty;
  // The records of a new directory, and the first id to give out.
  std::vector<RecordChange> first_records;
  Oid first_id = 1;
};

// An open data directory: tables, counters and the catalog's records, changed by atomic and durable
// commits. It takes no locks on tables; its callers keep their commits from conflicting.
// Thread-safe. It must outlive every state, version and vector that came from it.
class Store {
 public:
  // Blocks while it creates or recovers the directory.
  Store(const StoreOptions& options, const MetadataSeed& seed, Scheduler& scheduler,
        MemoryPool& memory);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  // Blocks for a last checkpoint.
  ~Store();

  bool was_created() const { return was_created_; }
  // Holds every commit that has been acknowledged, and only durable ones.
  std::shared_ptr<const StoreState> state() const { return committer_->state(); }
  StoreMetrics metrics();
  PartFiles& part_files() { return files_; }
  MemoryPool& memory() const { return memory_; }
  // Refuses nothing.
  MemoryPool& job_memory() { return own_memory_; }

  // For tables, counters and records. No id in a commit is given out again, even after a crash.
  Oid allocate_id();

  // After a failure the commit has no effect, unless writing
  // has stopped: then a restart may yet recover it. Throws PartsHaveMoved if a job has replaced a
  // part from which it deletes.
  Task<void> commit(StoreCommit commit);
  // Without waiting for the outcome.
  void submit(StoreCommit commit);

  // As in Maintenance.
  void start_view_upkeep(ViewUpkeep& upkeep) { maintenance_->start_view_upkeep(upkeep); }
  void stop_jobs() { maintenance_->stop(); }

  // Seals every tail and makes the merges that are due, and then replaces the manifest.
  Task<void> checkpoint(Cancellation* cancellation);
  // The same for these tables only, whose files are left with nothing but their live rows.
  Task<void> vacuum(std::vector<Oid> tables, Cancellation* cancellation);
  Task<void> backup(std::string path, Cancellation* cancellation);
  // Deletes the rows that cannot be read, and returns what reading them would have thrown.
  Task<std::vector<SqlError>> drop_damaged_rows(Oid table, Cancellation* cancellation);

 private:
  DataDirectory directory_;
  std::unique_ptr<FileLock> lock_;
  // For backups, which leave memory even if the store does not.
  std::shared_ptr<FileSystem> backup_files_;
  MemoryPool& memory_;
  // For committed tails and for jobs, which bound it themselves.
  MemoryPool own_memory_;
  PartFiles files_;
  bool is_in_memory_;
  bool was_created_ = false;
  std::optional<Committer> committer_;
  std::optional<Maintenance> maintenance_;
};

// Reads and verifies every file that the directory's state needs, and changes nothing. Throws if
// the directory is in use or is none.
CheckReport check_store(const StoreOptions& options,
                        std::shared_ptr<const Metadata> empty_metadata);

}  // namespace asofdb

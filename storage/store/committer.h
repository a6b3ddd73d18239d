#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "storage/store/recovery.h"

namespace asofdb {

struct CommitOutcome {
  std::exception_ptr failure;
  // As StoreState::apply returns them.
  std::vector<RowId> first_row_ids;
};

// The thread through which every change of a store's state goes. It takes all the commits that
// are waiting, logs them with one sync, and only then lets readers see them. Thread-safe.
class Committer {
 public:
  // What a checkpoint covers: the state as of the end of the log file before `first_log_file`.
  struct Boundary {
    std::shared_ptr<const StoreState> state;
    uint64_t first_log_file = 0;
    size_t older_held_blocks = 0;
  };

  Committer(DataDirectory& directory, RecoveredStore recovered, MemoryPool& tail_memory);
  Committer(const Committer&) = delete;
  Committer& operator=(const Committer&) = delete;
  // Finishes what has been submitted.
  ~Committer();

  std::shared_ptr<const StoreState> state() const;

  // `record` is the encoded commit. `done` is called on the committer's thread, and must not block.
  void submit(StoreCommit commit, std::string record, std::function<void(CommitOutcome)> done);

  // These block, and are for one maintenance thread at a time.
  //
  // Changes how a table's rows are laid out, which the log need not know. Returns the result, or
  // null if the table is gone.
  std::shared_ptr<const TableVersion> rearrange(Oid table,
                                                const std::function<void(TableVersion&)>& change);
  Boundary begin_checkpoint();
  // Once its manifest is durable.
  void end_checkpoint(const Boundary& boundary);
  // Whether some block's file is kept only because the manifest or the log names it.
  bool holds_unused_blocks();

  uint64_t bytes_since_checkpoint() const { return bytes_since_checkpoint_; }
  uint64_t commit_count() const { return commit_count_; }
  uint64_t sync_count() const { return sync_count_; }
  uint64_t log_bytes() const { return log_bytes_; }

 private:
  struct Request {
    StoreCommit commit;
    std::string record;
    std::function<void(CommitOutcome)> done;
    CommitOutcome outcome;
  };

  void run();
  void commit_group(std::vector<Request>& group);
  std::shared_ptr<const StoreState> apply_group(std::vector<Request>& group);
  void log_group(const std::vector<Request>& group);
  void publish(std::shared_ptr<const StoreState> state);
  void run_between_groups(const std::function<void()>& call);

  DataDirectory& directory_;
  MemoryPool& tail_memory_;
  // Only the thread uses these two.
  LogWriter log_;
  // Keeps the file of every block that recovery could come across.
  std::vector<StoredBlockPtr> held_blocks_;

  mutable std::mutex state_mutex_;
  std::shared_ptr<const StoreState> state_;

  std::mutex queue_mutex_;
  std::condition_variable has_work_;
  std::vector<Request> requests_;
  std::vector<std::function<void()>> calls_;
  bool is_closing_ = false;

  std::atomic<uint64_t> bytes_since_checkpoint_;
  std::atomic<uint64_t> commit_count_ = 0;
  std::atomic<uint64_t> sync_count_ = 0;
  std::atomic<uint64_t> log_bytes_ = 0;
  std::thread thread_;
};

}  // namespace asofdb

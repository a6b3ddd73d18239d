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

// A commit that adds nothing may be the way out of a full disk.
ReserveUse reserve_use_of(const StoreCommit& commit);

// The thread through which every change of a store's state goes. It takes all the commits that
// are waiting, logs them with one sync, and only then lets readers see them. Thread-safe.
class Committer {
 public:
  // Makes a commit for the state that it will be applied to. It runs on the committer's thread,
  // perhaps more than once, and must not block.
  using MakeCommit = std::function<StoreCommit(const StoreState&)>;

  Committer(DataDirectory& directory, RecoveredStore recovered, Scheduler& scheduler,
            MemoryPool& tail_memory, uint64_t log_reserve_bytes);
  Committer(const Committer&) = delete;
  Committer& operator=(const Committer&) = delete;
  // Finishes what has been submitted.
  ~Committer();

  std::shared_ptr<const StoreState> state() const;
  // For tables, counters and records. No id in a commit is given out again, even after a crash.
  uint64_t allocate_id() { return next_id_++; }
  uint64_t next_id() const { return next_id_; }

  // After a failure the commit has no effect, unless
  // writing has stopped: then a restart may yet recover it.
  Task<void> commit(StoreCommit commit);
  Task<void> commit(MakeCommit make);
  // Without waiting for the outcome.
  void submit(StoreCommit commit);

  // These block, and are as in LogWriter. The first starts a log file, and returns what a manifest
  // must hold for the older ones to go.
  Manifest begin_checkpoint(bool lends_reserve);
  bool restore_reserve();

  uint64_t bytes_since_checkpoint() const { return bytes_since_checkpoint_; }
  // Of transactions, and not of jobs.
  uint64_t commit_count() const { return commit_count_; }
  uint64_t sync_count() const { return sync_count_; }
  uint64_t log_bytes() const { return log_bytes_; }

 private:
  struct Request {
    StoreCommit commit;
    // After room for its stamp. Empty if there is nothing to log.
    std::string record;
    MakeCommit make;
    // Called on the committer's thread.
    std::function<void(std::exception_ptr failure)> done;
    std::exception_ptr failure;
    ReserveUse reserve_use = ReserveUse::All;
  };
  struct Awaiter;

  void set_commit(Request& request, StoreCommit commit) const;
  void enqueue(Request request);
  void run();
  void commit_group(std::vector<Request>& group);
  bool try_group(std::vector<Request>& group);
  static ReserveUse least_reserve_use(const std::vector<Request>& group);
  std::shared_ptr<const StoreState> apply_group(std::vector<Request>& group);
  void apply(Request& request, StoreState& state);
  void log_group(const std::vector<Request>& group);
  void publish(std::shared_ptr<const StoreState> state);
  void run_between_groups(const std::function<void()>& call);

  DataDirectory& directory_;
  Scheduler& scheduler_;
  MemoryPool& tail_memory_;
  LogWriter log_;  // only the thread uses it
  std::atomic<uint64_t> next_id_;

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

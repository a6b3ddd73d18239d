#pragma once

#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include "common/async/wait_list.h"
#include "storage/table/table_version.h"

namespace asofdb {

// Adds one statement's rows to a transaction's own version of a table, in order. Each block is
// encoded and written in the background as soon as it is full; a few rows go to the tail instead.
// One coroutine at a time may call it, and `finish` or `abandon` must be the last call.
class BulkAppender {
 public:
  // Rows that wait for their block are charged to `statement_memory`, the tail to `tail_memory`.
  BulkAppender(TableVersion table, BlockFiles& files, MemoryPool& statement_memory,
               MemoryPool& tail_memory);

  // The id that the next row will have.
  RowId next_row_id() const { return next_row_id_; }

  // Suspends while too many blocks are under way. Throws the failure of any earlier one.
  Task<void> append(Batch rows);
  Task<TableVersion> finish();
  Task<void> abandon();

 private:
  struct PendingBlock {
    std::vector<Batch> batches;
    uint32_t row_count = 0;
    MemoryCharge charge;
  };
  // What background tasks share with this object, which may be gone the moment they report.
  struct Progress {
    explicit Progress(Scheduler& scheduler) : changed(scheduler) {}
    std::mutex mutex;
    size_t running = 0;
    std::exception_ptr failure;
    WaitList changed;
  };

  Task<void> start_block();
  Task<void> write_block(PendingBlock rows, StoredBlockPtr& result);
  Task<void> wait_for_running(size_t at_most);
  void throw_failure() const;
  Task<void> seal_long_tail();

  TableVersion table_;
  BlockFiles& files_;
  MemoryPool& statement_memory_;
  MemoryPool& tail_memory_;
  RowId next_row_id_;
  PendingBlock pending_;
  std::deque<StoredBlockPtr> blocks_;
  std::shared_ptr<Progress> progress_;  // null until the first block
};

}  // namespace asofdb

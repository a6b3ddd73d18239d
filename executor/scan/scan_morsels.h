#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "common/async/wait_list.h"
#include "executor/pipeline/pipeline.h"
#include "storage/table/span_cursor.h"

namespace asofdb {

struct ScanMorsel {
  MorselIndex index;
  IdSpan span;
};

// Divides a scan into morsels for its workers, in written order. The cursor is only a few blocks
// ahead of them, so a scan that stops early costs nothing for the rest of the table.
class ScanMorsels {
 public:
  // The versions, the tests and the look-up, which may be null, must outlive it. `worker_rows` are
  // the fewest rows that are worth another worker.
  ScanMorsels(std::span<const TableVersion> versions, const ColumnTests& tests, IndexLookup* lookup,
              uint32_t worker_rows, Scheduler& scheduler, OperatorStats& stats);

  // Comes before the others.
  Task<void> start();
  size_t max_workers() const { return max_workers_; }
  // Thread-safe. Nothing once all are claimed.
  Task<std::optional<ScanMorsel>> claim();

 private:
  // Returns the rows that it found.
  Task<uint64_t> look_ahead();
  ScanMorsel take_first();

  SpanCursor cursor_;
  const ColumnTests& tests_;
  uint32_t worker_rows_;
  size_t worker_count_;
  OperatorStats& stats_;
  size_t max_workers_ = 1;
  uint32_t morsel_rows_ = 0;

  std::mutex mutex_;
  std::deque<IdSpan> spans_;
  MorselIndex next_index_ = 0;
  bool is_looking_ahead_ = false;
  bool has_ended_ = false;
  WaitList looked_ahead_;
};

}  // namespace asofdb

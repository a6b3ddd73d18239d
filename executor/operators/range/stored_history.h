#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "executor/temporal/range_runs.h"

namespace asofdb {

// The whole right side of a join on a TimeRange, sorted by key and time: one page in memory, or
// many on disk. Thread-safe once read.
class StoredHistory : public std::enable_shared_from_this<StoredHistory> {
 public:
  explicit StoredHistory(std::shared_ptr<const RangeSetup> setup) : setup_(std::move(setup)) {}

  // Takes gathered rows, with ordinals for their ends if they have any.
  Task<void> read(Stream rows);

  uint64_t row_count() const { return row_count_; }
  // Bounds on the times, and on the interval ends, of all rows.
  OrdinalRange times() const { return times_; }
  Ordinal least_end() const { return least_end_; }

  // Null if it has spilled.
  const std::shared_ptr<const KeyHistory>& whole() const { return whole_; }
  size_t page_count() const { return pages_.size(); }
  Task<std::shared_ptr<const KeyHistory>> read_page(size_t index) const;

  // For one that has spilled. Sorts gathered left rows likewise, so that each run needs few pages.
  // The supplies are to be read in turn.
  Task<std::vector<std::shared_ptr<RunSupply>>> sort_into_runs(Stream left) const;

 private:
  class SortedRuns;
  using Place = std::pair<KeyId, Ordinal>;

  struct Page {
    Place first;
    Place last;
    Ordinal least_end = earliest_ordinal;
    uint64_t first_row = 0;
    SpillExtent extent;
  };

  Page& add_page(const Batch& rows);
  // Those that may hold a match for a row of the run.
  std::vector<uint32_t> pages_for(const LeftRun& run) const;

  std::shared_ptr<const RangeSetup> setup_;
  std::shared_ptr<const KeyHistory> whole_;
  std::optional<SpillFile> file_;
  std::vector<Page> pages_;
  uint64_t row_count_ = 0;
  OrdinalRange times_;
  Ordinal least_end_ = latest_ordinal;
};

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "storage/table/table_version.h"

namespace asofdb {

// What a transaction has done to a table, besides adding rows.
struct OwnChanges {
  // Committed rows that it has deleted or updated. A job may have replaced their parts since.
  MarkedParts deleted;
  // Those of them that lie before this time have expired, which to views is no deletion.
  std::optional<int64_t> expired_before;
  // Null unless it has stored an incremental view in the table.
  std::shared_ptr<const ViewState> view_state;
};

// A table's rows as one statement sees them. Thread-safe. What does not suspend reads no file.
class TableSnapshot {
 public:
  // What the statistics in memory say of some tests.
  struct Survey {
    // Deleted ones too.
    uint64_t possible_rows = 0;
    // Some segments that may match, spread over those rows.
    std::vector<Segment> samples;
  };

  // The committed rows, and then the transaction's own. One of them may be left out. `moved` are
  // rows that the transaction has deleted from parts that the committed version lacks.
  explicit TableSnapshot(std::vector<TableVersion> versions, MarkedParts moved = {},
                         OwnChanges own = {});

  // For a group of tables, of which some have moved rows. `resolve` gives the versions without
  // them.
  using Resolver = std::function<Task<std::vector<TableVersion>>()>;
  TableSnapshot(Resolver resolve, std::vector<TableVersion> versions);

  // For a cursor. They live as long as this object.
  Task<std::span<const TableVersion>> versions() const;
  // The same parts, in which moved rows are still live.
  std::span<const TableVersion> versions_with_moved() const { return versions_; }
  bool has_moved_rows() const { return !moved_.empty() || resolve_; }
  // Where the moved rows now lie, once `versions` has found every one of them.
  std::optional<MarkedParts> places_of_moved() const;

  // Each is null if it was left out. Use `versions` to read rows.
  const TableVersion* committed() const;
  const TableVersion* uncommitted() const;
  const OwnChanges& own_changes() const { return own_; }
  // Null unless the table holds the rows of an incremental view.
  const ViewState* view_state() const;

  uint64_t live_rows() const { return live_rows_; }
  uint64_t total(uint64_t RunTotals::* figure) const;
  bool has_side_rows() const;
  // Whether the parts of the runs in time order are sorted by this column, and then by id.
  bool is_time_column(uint32_t column) const;
  // These count deleted rows too.
  MergedStats stats(uint32_t column) const;
  double estimated_distinct_count(uint32_t column) const;
  Survey survey(std::span<const ColumnTest> tests, size_t max_samples) const;

 private:
  std::vector<TableVersion> versions_;
  MarkedParts moved_;
  Resolver resolve_;
  OwnChanges own_;
  uint64_t live_rows_ = 0;
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<TableVersion>> without_moved_;
  mutable std::optional<MarkedParts> places_of_moved_;
};

}  // namespace asofdb

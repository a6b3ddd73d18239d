#pragma once

#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "common/error.h"
#include "storage/part/segment.h"
#include "storage/sketch/table_sketches.h"
#include "storage/table/part_tree.h"
#include "storage/table/partitioning.h"

namespace asofdb {

struct TableJournals;
struct ViewState;

using MarkedParts = PersistentMap<PartId, MarkedPart>;

// Adds the marks of `more` to those that `parts` has for that part.
void add_marks(MarkedParts& parts, const MarkedPart& more);

// A stored part that goes to another run as it is.
using PartMove = std::pair<PartId, PartPlace>;

// What a commit or a job does to a table's parts, in this order.
struct TableEdit {
  std::vector<PartId> removed;
  std::vector<std::pair<PartId, PartMarks>> deleted;
  std::vector<MarkedPart> added;
  std::vector<PartMove> moved;
  // From retention: what it removes and deletes is the rows before this time.
  std::optional<int64_t> expired_before;

  bool empty() const {
    return removed.empty() && deleted.empty() && added.empty() && moved.empty();
  }
};

// Thrown for an edit that was made for parts as they no longer lie. Whoever made it tries again.
struct PartsHaveMoved : SqlError {
  PartsHaveMoved() : SqlError(SqlState::SerializationFailure, "the table's parts have changed") {}
};

struct RunTotals {
  uint64_t blocks = 0;
  // With the deleted ones.
  uint64_t rows = 0;
  uint64_t live_rows = 0;
  uint64_t file_bytes = 0;
  uint64_t unsealed_rows = 0;
  uint64_t unsealed_bytes = 0;
};

// A table's rows at one moment, or those that one transaction has added to it. A value: a copy
// takes constant time, and changing it leaves the original as it was. No part is wholly deleted.
class TableVersion {
 public:
  // `columns` include the hidden ones. `first_row_id` tells committed rows from a transaction's.
  TableVersion(StoredColumnsPtr columns, RowId first_row_id, bool is_temporary);

  const StoredColumnsPtr& columns() const { return columns_; }
  bool is_temporary() const { return is_temporary_; }
  // Absent unless the table has a time column.
  const std::optional<Partitioning>& partitioning() const { return partitioning_; }
  bool has_retention() const { return partitioning_ && partitioning_->retention; }
  // A row before this time that is gone may have expired. It is not kept across a checkpoint, since
  // only open transactions ask.
  int64_t expired_before() const { return expired_before_; }
  // Null unless a view reads the table.
  const std::shared_ptr<const TableJournals>& journals() const { return journals_; }
  // Null unless the table holds the rows of an incremental view.
  const std::shared_ptr<const ViewState>& view_state() const { return view_state_; }
  TableSketches& sketches() const { return *sketches_; }
  RowId next_row_id() const { return next_row_id_; }
  PartId next_chunk_id() const { return next_chunk_id_; }

  // With their deleted rows. Chunks come last.
  const MarkedParts& parts() const { return parts_; }
  const PartTree& tree(Run run) const { return trees_[static_cast<size_t>(run)]; }
  const RunTotals& totals(Run run) const { return totals_[static_cast<size_t>(run)]; }
  // Of all runs.
  uint64_t total(uint64_t RunTotals::* figure) const;
  uint64_t live_rows() const { return total(&RunTotals::live_rows); }
  // The same table with only these of its parts.
  TableVersion only(std::span<const PartId> parts) const;

  void set_columns(StoredColumnsPtr columns) { columns_ = std::move(columns); }
  void set_partitioning(std::optional<Partitioning> partitioning) { partitioning_ = partitioning; }
  void set_journals(std::shared_ptr<const TableJournals> journals) {
    journals_ = std::move(journals);
  }
  void set_view_state(std::shared_ptr<const ViewState> state) { view_state_ = std::move(state); }
  // Returns the first of them.
  RowId take_row_ids(uint64_t count) { return std::exchange(next_row_id_, next_row_id_ + count); }
  void set_next_chunk_id(PartId id) { next_chunk_id_ = id; }

  // Copies stored rows into the tail, which is charged to `pool`. One thread at a time may do this
  // to copies of the same version. Which chunk a row goes to depends on nothing but this version,
  // so that replaying the log gives each row the address that it had.
  void append_to_tail(Run run, const Batch& rows, MemoryPool* pool);

  // These throw PartsHaveMoved if a part is missing, or does not fit in. A chunk that is added
  // with the id zero gets the next one.
  void add(MarkedPart added);
  void remove(PartId part);
  // Returns how many of the rows were not yet deleted.
  uint64_t delete_rows(PartId part, const PartMarks& rows);
  // Also throws PartsHaveMoved for a row that is deleted already, since a job may have moved it.
  void apply(const TableEdit& edit);

 private:
  const MarkedPart& part_to_change(PartId part) const;
  PartId take_chunk_id();
  void count_in(const MarkedPart& entry, int sign);
  // The new entry has the same key.
  void replace(const MarkedPart& entry, MarkedPart changed);

  StoredColumnsPtr columns_;
  std::optional<Partitioning> partitioning_;
  int64_t expired_before_ = std::numeric_limits<int64_t>::min();
  std::shared_ptr<const TableJournals> journals_;
  std::shared_ptr<const ViewState> view_state_;
  MarkedParts parts_;
  std::array<PartTree, run_count> trees_;
  std::array<RunTotals, run_count> totals_;
  RowId next_row_id_;
  PartId next_chunk_id_;
  std::shared_ptr<TableSketches> sketches_;
  bool is_temporary_;
};

// 40001.
SqlError concurrent_update();

}  // namespace asofdb

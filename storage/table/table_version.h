#pragma once

#include <memory>
#include <span>
#include <vector>

#include "storage/table/table_segment.h"
#include "storage/table/table_sketches.h"

namespace asofdb {

using TableSegments = std::vector<TableSegmentPtr>;

// A table's rows at one moment, or those that one transaction has added to it. A value: a copy is
// cheap, and changing it leaves the original as it was.
class TableVersion {
 public:
  TableVersion(StoredColumnsPtr columns, RowId first_row_id, bool is_temporary);

  const StoredColumnsPtr& columns() const { return columns_; }
  // In ascending order of row id. None is wholly deleted.
  TableSegments segments() const;
  uint64_t live_rows() const { return live_rows_; }
  RowId next_row_id() const { return next_row_id_; }
  bool is_temporary() const { return is_temporary_; }
  TableSketches& sketches() const { return *sketches_; }

  void set_columns(StoredColumnsPtr columns);
  // Copies the rows into the tail, which is charged to `pool`. One thread at a time may do this to
  // copies of the same version.
  void append_rows(const Batch& rows, MemoryPool* pool);
  // Its ids start at `next_row_id` or later.
  void append_block(const TableSegmentPtr& segment);
  void skip_to_row_id(RowId id);
  // Returns how many of the rows were here and not yet deleted.
  uint64_t delete_rows(const RowIdSet& ids);

  // Stops the last tail chunk from growing, so that it can be replaced.
  void close_tail();
  // Puts `rewritten` where the adjacent segments `originals` of an earlier version are, and carries
  // over what has been deleted from those since.
  void replace(const TableSegments& originals, const TableSegments& rewritten);

 private:
  uint32_t next_chunk_capacity(uint32_t row_count) const;

  StoredColumnsPtr columns_;
  // The growing chunk is kept apart so that a small commit does not copy the list.
  std::shared_ptr<const TableSegments> closed_;
  TableSegmentPtr growing_;
  uint64_t live_rows_ = 0;
  RowId next_row_id_;
  std::shared_ptr<TableSketches> sketches_;
  bool is_temporary_;
};

// The committed rows followed by a transaction's own. Either may be null, but not both.
TableSnapshot make_snapshot(const TableVersion* committed, const TableVersion* uncommitted);

// Whether the snapshot has all these rows, not deleted.
bool has_live_rows(const TableSnapshot& snapshot, std::span<const RowId> ids);
// Some columns of rows that the snapshot has, in the order of `ids`, which is not empty.
Task<Batch> fetch_rows(const TableSnapshot& snapshot, std::span<const RowId> ids,
                       std::span<const size_t> columns);

}  // namespace asofdb

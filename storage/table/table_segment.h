#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "storage/table/block_file.h"
#include "storage/table/row_id_set.h"
#include "storage/table/table_snapshot.h"
#include "storage/table/tail.h"

namespace asofdb {

class TableSegment;
using TableSegmentPtr = std::shared_ptr<const TableSegment>;

// A block or a tail chunk in one version of a table: its values under that version's columns, its
// rows' ids, and which of them are deleted. Every Segment of a stored table is one of these.
class TableSegment final : public Segment {
 public:
  TableSegment(std::shared_ptr<const RowSource> source, RowIdSet ids, StoredColumnsPtr columns);

  uint32_t row_count() const override { return source_->row_count(); }
  const uint64_t* deleted() const override { return deleted_ ? deleted_->data() : nullptr; }
  const ColumnStats& stats(size_t column) const override;
  Vector row_ids(Rows rows) const override;
  std::shared_ptr<const ColumnData> cached(size_t column) const override;
  Task<std::shared_ptr<const ColumnData>> load(size_t column) const override;
  // Like `load`, but blocks.
  std::shared_ptr<const ColumnData> read(size_t column) const;

  const RowSource& source() const { return *source_; }
  // Exactly one of these is not null.
  StoredBlockPtr block() const { return std::dynamic_pointer_cast<const StoredBlock>(source_); }
  const TailRows* tail() const { return dynamic_cast<const TailRows*>(source_.get()); }
  // Where the source has the column, unless the column is newer than it.
  std::optional<size_t> source_column(size_t column) const;
  // For a tail chunk: all its rows, deleted ones too.
  Batch tail_batch() const;

  const RowIdSet& ids() const { return ids_; }
  uint32_t deleted_count() const { return deleted_count_; }
  uint32_t live_count() const { return row_count() - deleted_count_; }
  bool is_deleted(uint32_t row) const { return deleted_ && bits::get(deleted_->data(), row); }
  RowIdSet deleted_ids() const;
  std::vector<uint32_t> live_rows() const;

  TableSegmentPtr with_columns(StoredColumnsPtr columns) const;
  TableSegmentPtr with_ids_shifted(uint64_t offset) const;
  // For a tail chunk with room.
  TableSegmentPtr with_rows_appended(const Batch& rows) const;
  // Deletes the cursor's rows that are here, and moves it past them.
  TableSegmentPtr with_rows_deleted(RowIdSet::Cursor& doomed) const;

 private:
  struct MappedColumn {
    std::optional<size_t> source_column;
    // Otherwise these stand for it.
    std::shared_ptr<const ColumnData> constant;
    ColumnStats stats;
  };

  void map_columns(StoredColumnsPtr columns);

  std::shared_ptr<const RowSource> source_;
  RowIdSet ids_;
  StoredColumnsPtr columns_;
  // Null while the source has exactly the table's columns.
  std::shared_ptr<const std::vector<MappedColumn>> mapping_;
  std::shared_ptr<const std::vector<uint64_t>> deleted_;
  uint32_t deleted_count_ = 0;
};

}  // namespace asofdb

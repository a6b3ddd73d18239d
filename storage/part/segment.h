#pragma once

#include <vector>

#include "common/async/task.h"
#include "storage/part/footer.h"
#include "storage/part/id_columns.h"
#include "storage/part/part.h"
#include "storage/part/row_marks.h"

namespace asofdb {

// A part and some of its rows: in a table, the deleted ones.
struct MarkedPart {
  PartPtr part;
  PartMarks marks;

  uint64_t unmarked_rows() const { return part->row_count() - marks.count(); }
};

// A block as one snapshot sees it. It has at least one row and at most max_block_rows. A value,
// which keeps its part alive; its methods are thread-safe. Columns are numbered as in the table in
// that snapshot, and the hidden ones by their constants.
class Segment {
 public:
  // A chunk has no footer.
  Segment(const MarkedPart& part, FooterPtr footer, uint32_t block, StoredColumnsPtr columns);

  const PartPtr& part() const { return part_; }
  uint32_t block() const { return block_; }
  RowAddress address(uint32_t row = 0) const {
    return address_in_group(address_of(part_->id(), block_, row), id_shift());
  }
  // Zero unless its table is read as a member of a group.
  RowId id_shift() const { return id_shift_of(*columns_); }

  // With the deleted ones.
  uint32_t row_count() const { return row_count_; }
  const RowMarks& deleted() const { return deleted_; }
  std::vector<uint32_t> live_rows() const { return deleted_.other_rows(row_count_); }
  // Null unless an index has ruled out all rows but these, which are live and ascend.
  const std::vector<uint32_t>* candidates() const { return candidates_.get(); }
  void set_candidates(std::vector<uint32_t> rows) {
    candidates_ = std::make_shared<const std::vector<uint32_t>>(std::move(rows));
  }
  ColumnStats stats(uint32_t column) const;
  FilterOutcome test(uint32_t column, const ColumnFilter& filter) const;
  // Null in a chunk, and for a column that is newer than the part.
  const ColumnExtent* extent(uint32_t column) const;

  // The column if it is in memory, or else null.
  ColumnDataPtr cached(uint32_t column) const;
  // Suspends while it is read and verified, if it is not in memory. See StoredPart for the pool.
  Task<ColumnDataPtr> load(uint32_t column, MemoryPool* own_memory = nullptr) const;

 private:
  std::optional<size_t> position_in_part(uint32_t column) const;
  bool is_shifted(uint32_t column) const { return column == row_id_column && id_shift() != 0; }
  ColumnDataPtr as_seen(uint32_t column, ColumnDataPtr stored) const;
  // Null unless the footer or the chunk has them as they are.
  const ColumnStats* kept_stats(uint32_t column) const;

  PartPtr part_;
  FooterPtr footer_;
  StoredColumnsPtr columns_;
  RowMarks deleted_;
  std::shared_ptr<const std::vector<uint32_t>> candidates_;
  uint32_t block_;
  uint32_t row_count_;
};

// What Segment's constructor needs. It suspends if that is not in memory.
Task<FooterPtr> load_footer(const Part& part);

}  // namespace asofdb

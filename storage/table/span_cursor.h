#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/table/table_cursor.h"

namespace asofdb {

// Some live rows of a segment of the side run, in ascending order of id.
struct SideRows {
  Segment segment;
  std::vector<uint32_t> rows;
};

// The rows of a table whose ids lie in some range: those of at most one block of the main run, and
// of at most one block from each overlapping side part. Most spans are just a whole block.
struct IdSpan {
  std::optional<Segment> main;
  // Of `main`. Neither the tests nor deletions have been applied to these rows.
  uint32_t begin = 0;
  uint32_t end = 0;
  // These pass the tests. A RowSplicer puts them among the others.
  std::vector<SideRows> side;
};

// Reads a table: any blocks that are in time order, each as a span, and then the main and side runs
// in written order, as spans of ascending ids. Not thread-safe.
class SpanCursor {
 public:
  // The versions and the look-up must outlive it. See StoredPart for the pool.
  SpanCursor(std::span<const TableVersion> versions, const ColumnTests& tests,
             MemoryPool* own_memory = nullptr, IndexLookup* lookup = nullptr);

  Task<std::optional<IdSpan>> next();

 private:
  struct WaitingSide {
    RowId first_id;
    Segment segment;
  };
  struct OpenSide {
    Segment segment;
    std::vector<std::pair<RowId, uint32_t>> rows;
    size_t next = 0;
  };

  Task<void> find_side_segments();
  Task<void> open_side(Segment segment);
  RowId next_side_id() const;
  std::vector<SideRows> take_side_rows(RowId end);
  Task<void> take_main_rows(RowId end, IdSpan& span);

  std::span<const TableVersion> versions_;
  ColumnTests tests_;
  MemoryPool* own_memory_;
  IndexLookup* lookup_;
  bool has_started_ = false;

  std::vector<TableCursor> timed_cursors_;  // the next is last
  TableCursor main_cursor_;
  std::optional<Segment> main_;
  uint32_t main_row_ = 0;
  // Bounds on the ids that are left in `main_`.
  RowId main_first_id_ = no_row_id;
  RowId main_end_id_ = no_row_id;

  std::vector<WaitingSide> waiting_;  // the next is last
  std::vector<OpenSide> open_;
};

}  // namespace asofdb

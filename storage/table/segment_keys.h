#pragma once

#include <vector>

#include "storage/index/index_spec.h"
#include "storage/part/segment.h"

// The keys of the rows of a block.
namespace asofdb {

// A row's position is its address within its part.
constexpr uint32_t position_of(uint32_t block, uint32_t row = 0) {
  return address_of(0, block, row);
}

inline bool is_marked_at(const PartMarks& marks, uint32_t position) {
  return marks.of(block_at(position)).contains(row_at(position));
}

// Between the blocks of a long task: lets other work run, and throws if it has been cancelled.
Task<void> pause_before(const Segment& segment, const Cancellation* cancellation);

// The columns that the index reads. See StoredPart for the pool.
Task<std::vector<ColumnDataPtr>> load_key_columns(const Segment& segment, const IndexSpec& index,
                                                  MemoryPool* own_memory = nullptr);
Batch read_rows(std::span<const ColumnDataPtr> columns, uint32_t begin, uint32_t count);
Batch gather_rows(std::span<const ColumnDataPtr> columns, Rows rows);
Batch read_live_rows(std::span<const ColumnDataPtr> columns, const Segment& segment);

// Like IndexSpec::keys_of, but leaves out the rows for which an expression fails. Writers have
// checked all others, so these were deleted before the index was made.
IndexedRows stored_keys_of(const IndexSpec& index, const Batch& values, Cancellation* cancellation);

// Whether a stored part's own order does the index's work, so that it needs no file: its first key
// is a sorted integer or time whose values do not repeat much.
bool order_serves(const Part& part, const IndexSpec& index, const StoredColumns& columns);

}  // namespace asofdb

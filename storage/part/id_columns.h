#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "storage/encoding/column_data.h"
#include "storage/part/row_address.h"

// Vectors and columns of row ids and addresses, which are int8 and never NULL.
namespace asofdb {

using ColumnDataPtr = std::shared_ptr<const ColumnData>;

Vector consecutive_ids(RowId first, uint32_t count);
ColumnDataPtr consecutive_column(RowId first);
ColumnStats consecutive_stats(RowId first, uint32_t count);
bool are_consecutive(const Vector& ids, RowId first);

// A commit makes its transaction's ids into lasting ones by adding `shift`, modulo 2^64.
constexpr RowId committed_id(RowId id, uint64_t shift) {
  return id >= first_uncommitted_row_id ? id + shift : id;
}
Vector committed_ids(const Vector& ids, uint64_t shift);
ColumnDataPtr committed_column(ColumnDataPtr ids, uint64_t shift);
ColumnStats committed_stats(const ColumnStats& ids, uint64_t shift);

// These add to every id.
ColumnDataPtr shifted_column(ColumnDataPtr ids, RowId shift);
ColumnStats shifted_stats(const ColumnStats& ids, RowId shift);

// `ids` ascend, and have no duplicates.
ColumnFilter filter_for_ids(std::span<const RowId> ids);
ColumnFilter filter_for_id_range(RowId first, RowId end);

// How many of the column's ids, which ascend, are less than `id`.
uint32_t count_ids_below(const ColumnData& ids, uint32_t row_count, RowId id);

}  // namespace asofdb

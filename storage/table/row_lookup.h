#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/table/table_version.h"

// Single rows, by address or by id. `versions` are a table's committed rows and a transaction's
// own.
namespace asofdb {

// Null if none of them has it.
const MarkedPart* find_part(std::span<const TableVersion> versions, PartId part);

// Some columns of the rows at these addresses, in their order. There is at least one, and the
// versions have their parts.
Task<Batch> fetch_rows(std::span<const TableVersion> versions, std::span<const RowAddress> rows,
                       std::span<const uint32_t> columns);

// Where each of these rows now lies, or `no_row_address` if it is not live. The ids are distinct.
Task<std::vector<RowAddress>> find_rows(std::span<const TableVersion> versions,
                                        std::span<const RowId> ids);
// The same within one segment, whose ids `column` holds. `ids` ascend, and so does the result.
std::vector<uint32_t> rows_with_ids(const Segment& segment, const ColumnData& column,
                                    std::span<const RowId> ids);

// Whether the table has the part, with all the rows that it had when they were marked, and the
// marked ones still live. A job that takes only some of a part's rows marks them as deleted there.
bool has_part_of(const TableVersion& table, const MarkedPart& marked);
// Whether the table lacks one of the parts, so that the marks must be relocated.
bool have_moved(const MarkedParts& marks, const TableVersion& table);
// The marks for the same versions of the same rows in `table`, which may be older or newer than
// their parts. Marks on a part that the table has are kept as they are. `is_whole` is cleared if a
// row from any other part has been changed or deleted there, other than by retention.
struct RelocatedMarks {
  MarkedParts marks;
  bool is_whole = true;
};
Task<RelocatedMarks> relocate(MarkedParts marks, TableVersion table);

// Marks the rows, whose parts the versions have.
void mark_rows(std::span<const TableVersion> versions, std::vector<RowAddress> rows,
               MarkedParts& marks);

}  // namespace asofdb

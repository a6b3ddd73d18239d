#pragma once

#include <span>
#include <vector>

#include "storage/table/table_version.h"

namespace asofdb {

// A table's rows before the start of some partition, which retention drops. Parts are judged by the
// bounds that are in memory. Only one that is not yet in a partition can lie across the cut, and of
// that only times are read. Nothing is written, so it works on a full disk.
class Expiry {
 public:
  // `column` is the time column, numbered as for a Segment. See StoredPart for the pool.
  static Task<Expiry> find(std::span<const TableVersion> versions, uint32_t column, int64_t cut,
                           MemoryPool* own_memory = nullptr);
  // The same rows one by one, for a transaction, under which jobs may move them before it commits.
  static Task<MarkedParts> mark(const TableVersion& table, uint32_t column, int64_t cut);

  uint64_t row_count() const { return row_count_; }
  // For a later version of the table, which no job has changed.
  TableEdit edit_for(const TableVersion& table) const;

 private:
  int64_t cut_ = 0;
  std::vector<PartId> parts_;
  std::vector<std::pair<PartId, PartMarks>> rows_;
  uint64_t row_count_ = 0;
};

}  // namespace asofdb

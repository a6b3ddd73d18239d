#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/rows/kept_rows.h"
#include "executor/rows/key_table.h"
#include "executor/rows/partitioned_spill.h"

namespace asofdb {

// The keys of the rows that a recursive UNION has yielded. They are in a hash table until they
// outgrow memory, and then in hash partitions on disk, of which a round reads those that it needs.
class SeenRows {
 public:
  // `keys` are comparable columns of rows with these types.
  SeenRows(std::vector<Type> types, Positions keys, OperatorContext context);

  // The first row of each key that is new.
  Task<KeptRows> keep_unseen(KeptRows rows);

 private:
  bool has_room_for(const BatchList& rows) const;
  Batch unseen_in(const Batch& batch, KeyTable& table) const;
  Task<KeptRows> unseen_in_memory(std::shared_ptr<const BatchList> rows);
  Task<void> spill();
  Task<std::vector<Batch>> unseen_in_partition(const PartitionedSpill& rows, uint32_t partition);

  const std::vector<Type> types_;
  const Positions keys_;
  const OperatorContext context_;
  MemoryPool table_memory_;
  std::optional<KeyTable> table_;
  std::unique_ptr<PartitionedSpill> spilled_;  // in place of the table
};

}  // namespace asofdb

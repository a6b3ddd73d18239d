#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "transaction/write/unique_keys.h"

namespace asofdb {

// Checks the keys of a plain INSERT or COPY, which needs no answer until it ends. Rows that go to
// the tail claim theirs then. Those that fill stored parts claim none: each part's own duplicates
// show as its index is sorted, and the rest of the table is searched only where it overlaps.
class InsertedKeys {
 public:
  InsertedKeys(UniqueKeys& keys, const PartLimits& limits) : keys_(keys), limits_(limits) {}

  // For each batch. It also checks the parts that have been noted since.
  Task<void> note_rows(const Batch& rows);
  // Thread-safe. For each part that is written.
  Task<void> note_part(PartPtr part);
  // After the last part.
  Task<void> finish();

 private:
  Task<void> check_noted_parts();
  // Null until that part has been noted.
  PartPtr take_next_part();

  UniqueKeys& keys_;
  const PartLimits& limits_;
  // All rows so far, until they are too many for the tail.
  std::vector<Batch> few_rows_;
  uint64_t row_count_ = 0;
  uint64_t byte_count_ = 0;
  uint64_t checked_rows_ = 0;

  std::mutex mutex_;
  std::map<RowId, PartPtr> unchecked_;  // by first id
};

}  // namespace asofdb

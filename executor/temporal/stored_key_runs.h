#pragma once

#include <optional>

#include "executor/temporal/table_side.h"

namespace asofdb {

// Consecutive stored rows with one key. Deleted and filtered rows count too.
struct StoredKeyRun {
  const TimedSegment* timed;
  RowSpan rows;
  OrdinalRange times;
  KeyId key;
};

// The runs of a table whose segments are listed, in their order. It gives up, and soon, unless they
// are long, as in a table that is sorted by key or made of such batches.
Task<std::optional<PodArray<StoredKeyRun>>> find_key_runs(const TableSide& table,
                                                          const JoinContext& join);

}  // namespace asofdb

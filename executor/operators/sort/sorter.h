#pragma once

#include <memory>
#include <vector>

#include "executor/operators/sort/sorted_batch.h"

namespace asofdb {

struct SortSpec {
  std::vector<Type> types;
  std::vector<SortBy> keys;
  // If not zero, only the first `rows_per_group` rows of each group of this many equal leading keys
  // are needed, with the rows that tie with those on a further key.
  size_t first_of_groups = 0;
  size_t rows_per_group = 1;
};

// A sorted stream as consecutive slabs, each of which fits in memory. There is one unless the sort
// spilled. Slabs may be empty, and may have more columns than the spec, after its own.
class SortedSlabs {
 public:
  virtual ~SortedSlabs() = default;
  virtual size_t count() const = 0;
  // Call `count` times at most, one call at a time.
  virtual Task<SortedBatch> next() = 0;
  // Before that, the rows as they arrived, for a caller that may do without the sort. Null if they
  // have spilled.
  virtual BatchList* rows_to_sort() { return nullptr; }
};

// Stable.
Task<std::shared_ptr<SortedSlabs>> sort_stream(Stream stream, SortSpec spec,
                                               OperatorContext context);

// Some of the columns, in order. Each slab is made when its turn comes.
Stream read_slabs(const std::shared_ptr<SortedSlabs>& slabs, const Positions& output,
                  const QueryContext& query, OperatorStats* stats);

}  // namespace asofdb

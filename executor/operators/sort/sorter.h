#pragma once

#include <memory>
#include <vector>

#include "executor/operators/sort/sorted_batch.h"

namespace asofdb {

struct SortSpec {
  std::vector<Type> types;
  std::vector<SortBy> keys;
  // If not zero, only the first row of each group of this many equal leading keys is needed, with
  // the rows that tie with it on a further key.
  size_t first_of_groups = 0;
};

// A sorted stream as consecutive slabs, each of which fits in memory. There is one unless the sort
// spilled. Slabs may be empty, and may have more columns than the spec, after its own.
class SortedSlabs {
 public:
  virtual ~SortedSlabs() = default;
  virtual size_t count() const = 0;
  // Call `count` times at most, one call at a time.
  virtual Task<SortedBatch> next() = 0;
  // Starts again after the last slab. Only where there are several.
  virtual void rewind() { ASOFDB_UNREACHABLE(); }
};

// Stable.
Task<std::shared_ptr<SortedSlabs>> sort_stream(Stream stream, SortSpec spec,
                                               OperatorContext context);

}  // namespace asofdb

#pragma once

#include <memory>
#include <vector>

#include "functions/expr/column_set.h"
#include "functions/expr/expr.h"
#include "storage/encoding/column_data.h"

namespace asofdb {

// A set of values, such as a Bloom filter over a join's keys. Thread-safe.
class KeyFilter {
 public:
  virtual ~KeyFilter() = default;
  // Writes the rows of `keys` that may be in the set, in order, and returns their number.
  virtual uint32_t select(const Vector& keys, uint32_t* rows) const = 0;
};

// What an operator has learnt while running: it has no use for rows whose `column` fails these
// tests. Whatever is below may drop such rows, or may not.
struct RuntimeFilter {
  ColumnId column;
  std::shared_ptr<const ColumnFilter> range_or_list;  // may be null
  std::shared_ptr<const KeyFilter> keys;              // may be null
};

using RuntimeFilters = std::vector<RuntimeFilter>;

// Those on any of these columns.
inline RuntimeFilters filters_on(const RuntimeFilters& filters, const ColumnSet& columns) {
  RuntimeFilters found;
  for (const RuntimeFilter& filter : filters) {
    if (columns.contains(filter.column)) found.push_back(filter);
  }
  return found;
}

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "common/async/cancellation.h"
#include "common/vector/vector.h"

namespace asofdb {

// The keys of those rows of a batch that an index covers.
struct IndexedRows {
  // One vector for each of the index's keys.
  std::vector<Vector> keys;
  // Where they were in the batch, in ascending order. Absent if all rows are covered.
  std::optional<std::vector<uint32_t>> rows;

  uint32_t size() const { return keys[0].size(); }
  uint32_t row(uint32_t number) const { return rows ? (*rows)[number] : number; }
};

// An index as storage knows it. The catalog supplies it, since keys may be expressions. Immutable
// and thread-safe. Columns are named by their positions in the table.
class IndexSpec {
 public:
  virtual ~IndexSpec() = default;

  // `values` has the columns that `columns` lists. The cancellation may be null.
  virtual IndexedRows keys_of(const Batch& values, Cancellation* cancellation) const = 0;

  uint32_t id = 0;
  bool is_unique = false;
  // Those that its keys and its predicate read.
  std::vector<uint32_t> columns;
  // For each key, the column that it is, unless it is an expression.
  std::vector<std::optional<uint32_t>> key_columns;
};

using IndexSpecPtr = std::shared_ptr<const IndexSpec>;
using IndexSpecs = std::vector<IndexSpecPtr>;

}  // namespace asofdb

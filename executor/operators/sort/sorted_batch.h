#pragma once

#include <vector>

#include "executor/operators/input_columns.h"
#include "executor/rows/stored_rows.h"

namespace asofdb {

// A sort key, as the position of a comparable column.
struct SortBy {
  uint32_t position;
  bool descending = false;
  bool nulls_first = false;
};

std::vector<SortBy> add_sort_keys(InputColumns& columns, const std::vector<SortKey>& keys);

// Rows in memory, and an order in which to read them.
struct SortedBatch {
  StoredRows stored;
  PodArray<uint32_t> order;

  uint32_t size() const { return order.size(); }
  Rows rows(size_t begin, size_t count) const { return {order.data() + begin, count}; }
  // One column at places [begin, begin + count) of the order.
  Vector read(uint32_t position, size_t begin, size_t count) const {
    return stored.batch.columns[position].take(rows(begin, count));
  }
  Batch read(const Positions& positions, size_t begin, uint32_t count) const;
};

// Both are stable.
Task<PodArray<uint32_t>> order_of(const Batch& stored, const std::vector<SortBy>& keys,
                                  OperatorContext context);
Task<SortedBatch> sort_rows(BatchList rows, std::vector<Type> types, std::vector<SortBy> keys,
                            OperatorContext context);

}  // namespace asofdb

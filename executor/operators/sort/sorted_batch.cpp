#include "executor/operators/sort/sorted_batch.h"

#include "executor/rows/sort_order.h"

namespace asofdb {

std::vector<SortBy> add_sort_keys(InputColumns& columns, const std::vector<SortKey>& keys) {
  std::vector<SortBy> added;
  for (const SortKey& key : keys) {
    added.push_back({columns.add_comparable(key.expr), key.descending, key.nulls_first});
  }
  return added;
}

Batch SortedBatch::read(const Positions& positions, size_t begin, uint32_t count) const {
  Batch batch{{}, count};
  for (const uint32_t position : positions) batch.columns.push_back(read(position, begin, count));
  return batch;
}

Task<PodArray<uint32_t>> order_of(const Batch& stored, const std::vector<SortBy>& keys,
                                  OperatorContext context) {
  std::vector<SortColumn> columns;
  for (const SortBy& key : keys) {
    columns.push_back({stored.columns[key.position], key.descending, key.nulls_first});
  }
  return sort_order(std::move(columns), stored.size, context);
}

Task<SortedBatch> sort_rows(BatchList rows, std::vector<Type> types, std::vector<SortBy> keys,
                            OperatorContext context) {
  SortedBatch sorted{co_await store_rows(std::move(rows), std::move(types), context), {}};
  sorted.order = co_await order_of(sorted.stored.batch, keys, context);
  co_return sorted;
}

}  // namespace asofdb

#pragma once

#include <memory>
#include <vector>

#include "executor/pipeline/operator_context.h"
#include "executor/pipeline/pipeline.h"

namespace asofdb {

// Batches kept for later, each with its morsel, and charged to a pool. Not thread-safe.
class BatchList {
 public:
  struct Entry {
    Batch batch;
    MorselIndex morsel;
  };

  explicit BatchList(MemoryPool& pool) : pool_(&pool), charge_(pool) {}

  // Copies whatever would keep much more than the batch's own rows alive.
  void add(Batch batch, MorselIndex morsel = 0);
  // Takes the other's batches, and leaves all in morsel order.
  void merge(BatchList other);
  // Returns the batches and leaves this list empty.
  BatchList take() { return std::exchange(*this, BatchList(*pool_)); }

  const std::vector<Entry>& entries() const { return entries_; }
  size_t rows() const { return rows_; }
  size_t bytes() const { return charge_.bytes(); }

  // Removes a column from every batch, with its share of the charge.
  struct Column {
    std::vector<Vector> parts;
    MemoryCharge charge;
  };
  Column take_column(size_t position);

 private:
  struct ColumnState {
    std::shared_ptr<const Vector> last_entries;
    size_t bytes = 0;
  };

  MemoryPool* pool_;
  MemoryCharge charge_;
  std::vector<Entry> entries_;
  std::vector<ColumnState> columns_;
  size_t rows_ = 0;
};

// All the rows of a stream, in its order.
Task<BatchList> collect(Stream stream, OperatorContext context);

// A source of some of the columns of a list.
std::shared_ptr<Source> make_list_source(std::shared_ptr<const BatchList> list,
                                         std::vector<uint32_t> positions);

}  // namespace asofdb

#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "common/vector/vector_builder.h"
#include "functions/set_function.h"

namespace asofdb {

// Gathers rows, which are parsed one at a time, into batches. It refers to the columns.
class ParsedRows {
 public:
  ParsedRows(std::span<const NamedType> columns, uint64_t max_rows, uint32_t batch_rows)
      : columns_(columns), rows_left_(max_rows), batch_rows_(batch_rows) {}

  // The new row's number in each of the builders.
  uint32_t add_row() {
    if (size_ == capacity_) start_batch();
    return size_++;
  }
  VectorBuilder& column(size_t index) { return builders_[index]; }

  std::vector<Batch> finish() {
    end_batch();
    return std::move(batches_);
  }

 private:
  void end_batch() {
    if (size_ == 0) return;
    Batch& batch = batches_.emplace_back();
    batch.size = size_;
    for (VectorBuilder& builder : builders_) batch.columns.push_back(builder.finish(size_));
    builders_.clear();
    size_ = 0;
  }

  void start_batch() {
    end_batch();
    capacity_ = std::clamp<uint64_t>(rows_left_, 1, batch_rows_);
    rows_left_ -= std::min<uint64_t>(rows_left_, capacity_);
    for (const NamedType& column : columns_) builders_.emplace_back(column.type, capacity_);
  }

  std::span<const NamedType> columns_;
  uint64_t rows_left_;
  uint32_t batch_rows_;
  std::vector<VectorBuilder> builders_;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
  std::vector<Batch> batches_;
};

}  // namespace asofdb

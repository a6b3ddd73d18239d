#pragma once

#include <atomic>

#include "executor/pipeline/pipeline.h"

namespace asofdb {

// A source of rows that can be read by position.
class RangeSource : public Source {
 public:
  explicit RangeSource(const QueryContext& query) : batch_rows_(query.batch_rows()) {}

  size_t max_workers() const override;
  std::unique_ptr<SourceReader> open() final;

 protected:
  // Asked only after `prepare`.
  virtual size_t size() const = 0;
  // Thread-safe. The rows at positions [begin, begin + count), or some of them.
  virtual Batch read(size_t begin, uint32_t count) const = 0;

 private:
  class Reader;

  size_t morsel_rows() const { return size_t{batch_rows_} * 8; }

  uint32_t batch_rows_;
  std::atomic<MorselIndex> next_morsel_ = 0;
};

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <vector>

#include "common/async/cancellation.h"
#include "executor/formats/parquet/chunk_reader.h"

namespace asofdb::parquet {

// Reads one supported column of one row group as SQL values. What it is given must outlive it.
// Not thread-safe.
class ColumnReader {
 public:
  ColumnReader(const FileColumn& column, const RowGroup& group, const ReadBytes& read_bytes,
               MemoryPool* pool, const Cancellation& cancellation);

  // How many rows make a batch of moderate size, judging by the footer. At least one.
  uint32_t fitting_rows() const { return fitting_rows_; }
  // The next rows, at least one.
  Vector read(uint32_t count);

 private:
  const FileColumn& column_;
  const Cancellation& cancellation_;
  std::vector<ChunkReader> chunks_;
  uint32_t fitting_rows_;
};

}  // namespace asofdb::parquet

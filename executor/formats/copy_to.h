#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "common/async/scheduler.h"
#include "common/memory/memory_pool.h"
#include "common/settings.h"
#include "executor/formats/byte_stream.h"
#include "executor/formats/copy_options.h"
#include "executor/spill/spill_space.h"

namespace asofdb {

// Spells rows in text, CSV or binary format. Thread-safe.
class CopyEncoder {
 public:
  virtual ~CopyEncoder() = default;
  // What goes before the first row and after the last. Either may be empty.
  virtual std::string header() const = 0;
  virtual std::string trailer() const = 0;
  // Appends the rows to `out`, and for each row the size of `out` after it to `row_ends`. Each row
  // is preceded by `gap` bytes for the caller to fill, such as the 5 that start a CopyData message.
  virtual void encode(const Batch& batch, size_t gap, std::string& out,
                      std::vector<size_t>& row_ends) const = 0;
};

// Not for Parquet, which has no rows to send one by one.
std::unique_ptr<CopyEncoder> make_copy_encoder(std::vector<NamedType> columns, CopyOptions options,
                                               Settings settings);

// Writes a whole result in any format, header and trailer included. Calls never overlap.
class BatchWriter {
 public:
  virtual ~BatchWriter() = default;
  virtual Task<void> write(Batch batch) = 0;
  // Also closes the output.
  virtual Task<void> finish() = 0;
};

// For files, and for Parquet to a client. The references must outlive the writer.
std::unique_ptr<BatchWriter> make_batch_writer(std::vector<NamedType> columns, CopyOptions options,
                                               Settings settings, ByteOutput& output,
                                               Scheduler& scheduler, MemoryPool& memory,
                                               SpillSpace& spill_space);

}  // namespace asofdb

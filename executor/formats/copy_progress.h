#pragma once

#include <atomic>
#include <cstdint>

#include "common/type.h"
#include "executor/formats/byte_stream.h"

namespace asofdb {

// How far a COPY, or the reading of a file function, has come. Any thread may read the counts.
struct CopyProgress {
  Oid table = 0;
  bool is_from = false;
  bool is_file = false;
  // Of files that are read, these count bytes as stored. The total is zero if it is not known.
  std::atomic<int64_t> bytes = 0;
  std::atomic<int64_t> total_bytes = 0;
  std::atomic<int64_t> rows = 0;
  // By ON_ERROR ignore.
  std::atomic<int64_t> skipped_rows = 0;
};

// Counts the bytes on their way. It refers to its arguments.
class CountingOutput final : public ByteOutput {
 public:
  CountingOutput(ByteOutput& output, CopyProgress& progress)
      : output_(output), progress_(progress) {}

  Task<void> write(std::string_view bytes) override {
    progress_.bytes += std::ssize(bytes);
    return output_.write(bytes);
  }
  Task<void> close() override { return output_.close(); }

 private:
  ByteOutput& output_;
  CopyProgress& progress_;
};

}  // namespace asofdb

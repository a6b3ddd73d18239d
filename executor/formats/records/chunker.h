#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "common/error.h"
#include "common/memory/buffer.h"
#include "executor/formats/charset.h"
#include "executor/formats/records/dialect.h"
#include "executor/formats/records/transcoder.h"

// Cutting a stream into chunks of whole records is the serial part of reading it. Workers then
// parse the chunks side by side.
namespace asofdb {

// The last chunk of a file in the style EverydayCsv has at least this much of it, so that one
// worker sees the whole of a footer.
constexpr size_t max_footer_bytes = size_t{16} << 10;

struct InputChunk {
  PodArray<char> bytes;
  // Counted from 1. In binary format, a line is a row.
  uint64_t first_line = 1;
  uint64_t max_records = 0;
  // That of the stream's first line, where all must agree.
  LineEnd line_end = LineEnd::Any;
  // Which of several files.
  size_t file = 0;

  bool is_last = false;

  std::string_view text() const { return {bytes.data(), bytes.size()}; }
};

// Knows where the records of a format end.
class RecordScanner {
 public:
  // The whole records are the bytes [begin, end).
  struct Cut {
    size_t begin = 0;
    size_t end = 0;
    uint64_t lines = 0;
    LineEnd line_end = LineEnd::Any;
    // An end-of-data marker follows them.
    bool is_last = false;
    // Where a line may hold several.
    uint64_t records = 0;
  };

  virtual ~RecordScanner() = default;
  // `bytes` start at the last cut's end. If nothing follows them, a broken record counts as whole,
  // for the parser to report.
  virtual Cut scan(std::string_view bytes, bool at_end) = 0;
};

// Skips a byte-order mark.
std::unique_ptr<RecordScanner> make_line_scanner(Dialect dialect, MemoryPool* pool);

// Not thread-safe.
class Chunker {
 public:
  Chunker(std::unique_ptr<RecordScanner> scanner, const Charset& encoding, size_t chunk_bytes,
          MemoryPool* pool);

  // No bytes mean the end of the stream.
  void append(std::string_view bytes);
  // The next chunk, if enough has been appended. Throws 54000 for a record of over 1 GB, and
  // the transcoder's errors.
  std::optional<InputChunk> take();
  // Whether the end has been appended, and everything taken.
  bool is_done() const { return at_end_ && is_past_data_; }

 private:
  std::unique_ptr<RecordScanner> scanner_;
  std::optional<Transcoder> transcoder_;
  size_t chunk_bytes_;
  size_t wanted_bytes_;
  MemoryPool* pool_;
  PodArray<char> pending_;
  // Why the bytes after `pending_` are no text, which does not matter past an end-of-data marker.
  std::optional<SqlError> bad_text_;
  uint64_t next_line_ = 1;
  bool at_end_ = false;
  bool is_past_data_ = false;
};

}  // namespace asofdb

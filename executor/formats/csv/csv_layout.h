#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/async/cancellation.h"
#include "executor/formats/csv/csv_options.h"
#include "executor/formats/input_file.h"
#include "executor/formats/records/chunker.h"

namespace asofdb {

// Where the table lies in one file.
struct CsvLayout {
  std::string path;
  TextEncoding encoding = TextEncoding::Utf8;
  Dialect dialect;
  // Whether blanks around text that is not quoted are padding.
  bool trims = false;
  bool has_header = false;
  uint64_t first_data_line = 1;
  // Of the fields in order. None if the file has no rows at all.
  std::vector<std::string> names;

  std::unique_ptr<Chunker> make_chunker(size_t chunk_bytes, MemoryPool* pool) const;
  // For the context of an error.
  std::string place(uint64_t line) const;
};

// Blocks. The encoding is judged from the first `sample_bytes`, and the rest from the first lines.
CsvLayout detect_layout(const DataFile& file, const CsvOptions& options, uint64_t sample_bytes,
                        const Cancellation* cancellation);

}  // namespace asofdb

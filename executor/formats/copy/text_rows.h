#pragma once

#include <string>
#include <vector>

#include "executor/formats/copy_from.h"
#include "executor/formats/input_file.h"
#include "executor/formats/records/chunker.h"
#include "executor/pipeline/query_context.h"

// The rows of COPY FROM in text and CSV format.
namespace asofdb {

Dialect dialect_of(const CopyOptions& options);

// Blocks. The names on the first line, or none if the file is empty.
std::vector<std::string> read_header(const DataFile& file, const CopyOptions& options,
                                     const Cancellation* cancellation);

// Every column of the target. `file` is for the log of skipped rows.
std::vector<Batch> parse_text_rows(const InputChunk& chunk, const CopyTarget& target,
                                   const std::string& file, QueryContext& query);

}  // namespace asofdb

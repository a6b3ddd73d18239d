#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "executor/formats/copy_from.h"
#include "executor/formats/records/chunker.h"
#include "executor/pipeline/query_context.h"

// The rows of COPY FROM in binary format.
namespace asofdb {

constexpr std::string_view binary_copy_signature("PGCOPY\n\377\r\n\0", 11);

// Checks the file's header and trailer, and leaves them out of the chunks.
std::unique_ptr<RecordScanner> make_binary_scanner(size_t column_count);

std::vector<Batch> parse_binary_rows(const InputChunk& chunk, const CopyTarget& target,
                                     QueryContext& query);

}  // namespace asofdb

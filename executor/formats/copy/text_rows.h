#pragma once

#include <vector>

#include "executor/formats/copy_from.h"
#include "executor/formats/records/chunker.h"
#include "executor/pipeline/query_context.h"

// The rows of COPY FROM in text and CSV format.
namespace asofdb {

Dialect dialect_of(const CopyOptions& options);

// Every column of the target.
std::vector<Batch> parse_text_rows(const Chunk& chunk, const CopyTarget& target,
                                   QueryContext& query);

}  // namespace asofdb

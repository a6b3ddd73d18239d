#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executor/formats/copy_from.h"
#include "executor/formats/copy_to.h"
#include "planner/plan/nodes.h"

// COPY with FORMAT parquet.
namespace asofdb::parquet {

// The `wanted` columns of the target, from `input` or, if that is null, the file at `path`. The
// footer comes last, so all of an input is held in memory.
std::shared_ptr<Source> open_copy_source(CopyTarget target, std::vector<ScanColumn> wanted,
                                         std::shared_ptr<ByteInput> input, std::string path,
                                         QueryContext& query);

std::unique_ptr<BatchWriter> make_writer(std::vector<NamedType> columns,
                                         ParquetCompression compression, Settings settings,
                                         ByteOutput& output, Scheduler& scheduler,
                                         MemoryPool& memory);

}  // namespace asofdb::parquet

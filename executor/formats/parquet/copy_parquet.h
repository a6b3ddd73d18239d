#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executor/formats/copy_from.h"
#include "executor/formats/copy_to.h"
#include "executor/formats/file_format.h"

// COPY with FORMAT parquet.
namespace asofdb::parquet {

// Blocks. Those of the target's columns that the file fills, in the target's types. Throws 22P04
// if that is not all of them, unless the file `may_lack` some because others may have them.
FileTable describe_for_copy(const CopyTargetPtr& target, const DataFile& file, bool may_lack);
// Reads all the target's columns. The footer comes last, so all of `input` is held in memory.
FileReader reader_for_copy(CopyTargetPtr target, std::shared_ptr<ByteInput> input);

// A column's type may have to change once it has been written in part, so the values of such
// columns are kept in `spill_space` until the end.
std::unique_ptr<BatchWriter> make_writer(std::vector<NamedType> columns,
                                         ParquetCompression compression, Settings settings,
                                         ByteOutput& output, Scheduler& scheduler,
                                         MemoryPool& memory, SpillSpace& spill_space);

}  // namespace asofdb::parquet

#pragma once

#include <cstdint>
#include <span>

#include "common/async/cancellation.h"
#include "executor/formats/parquet/chunk_reader.h"

namespace asofdb::parquet {

// Puts the rows of a nested column together from its leaves' entries. Structs and maps become
// objects, and values are spelled as to_jsonb spells them in UTC. Throws 22P04 if leaves disagree.
Vector assemble_jsonb(const FileColumn& column, std::span<const LeafEntries> leaves, uint32_t rows,
                      const Cancellation& cancellation);

}  // namespace asofdb::parquet

#pragma once

#include <string>

#include "executor/formats/parquet/output_column.h"

namespace asofdb::parquet {

struct WrittenChunk {
  std::string pages;
  // Its offsets count from the start of `pages`.
  ChunkMetadata metadata;
};

// One column of one row group, from OutputColumn::to_stored.
WrittenChunk write_chunk(const OutputColumn& column, const StoredEntries& entries,
                         Codec::type codec);

}  // namespace asofdb::parquet

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "executor/formats/byte_stream.h"
#include "executor/formats/file_format.h"
#include "executor/formats/records/chunker.h"

namespace asofdb {

// Must be thread-safe.
using ChunkParser = std::function<std::vector<Batch>(const InputChunk&)>;

// In these feeds each chunk is a part.
std::unique_ptr<PartFeed> feed_from_input(std::shared_ptr<ByteInput> input,
                                          std::unique_ptr<Chunker> chunker, ChunkParser parse,
                                          QueryContext& query);
std::unique_ptr<PartFeed> feed_from_file(const DataFile& file, std::unique_ptr<Chunker> chunker,
                                         ChunkParser parse, QueryContext& query);

// Blocks. Nothing at the end of the file.
std::optional<InputChunk> read_chunk(FileContents& contents, Chunker& chunker);

// Tiny batches come with tiny chunks, so that tests cross chunks with a few rows.
size_t chunk_bytes_for(const QueryContext& query);

}  // namespace asofdb

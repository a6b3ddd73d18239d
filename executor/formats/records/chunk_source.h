#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/formats/byte_stream.h"
#include "executor/formats/input_file.h"
#include "executor/formats/records/chunker.h"
#include "executor/pipeline/pipeline.h"

namespace asofdb {

// Chunks in order. Calls never overlap, and none follows the end.
class ChunkFeed {
 public:
  virtual ~ChunkFeed() = default;
  virtual Task<std::optional<Chunk>> next(QueryContext& query) = 0;
};

// For the file of this number.
using ChunkerFactory = std::function<std::unique_ptr<Chunker>(size_t file)>;

std::unique_ptr<ChunkFeed> feed_from_input(std::shared_ptr<ByteInput> input,
                                           std::unique_ptr<Chunker> chunker);
std::unique_ptr<ChunkFeed> feed_from_files(std::vector<std::string> paths, InputFile::Kind kind,
                                           ChunkerFactory make_chunker);

// Blocks. Nothing at the end of the file.
std::optional<Chunk> read_chunk(FileContents& contents, Chunker& chunker);

// Tiny batches come with tiny chunks, so that tests cross chunks with a few rows.
size_t chunk_bytes_for(const QueryContext& query);

// Must be thread-safe.
using ChunkParser = std::function<std::vector<Batch>(const Chunk&)>;

// Each chunk is a morsel. Of several bad chunks, the first is the one reported.
std::shared_ptr<Source> make_chunk_source(std::unique_ptr<ChunkFeed> feed, ChunkParser parse,
                                          QueryContext& query);

}  // namespace asofdb

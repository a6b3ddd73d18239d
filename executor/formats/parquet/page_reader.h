#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "common/memory/buffer.h"
#include "executor/formats/parquet/metadata.h"

namespace asofdb::parquet {

// Fills `out` with a file's bytes from `offset` on, or throws.
using ReadBytes = std::function<void(uint64_t offset, std::span<char> out)>;

// Where the first page of a chunk is.
int64_t chunk_offset(const ChunkMetadata& chunk);

struct Page {
  PageHeader header;
  // What follows the header, checked and decompressed.
  std::shared_ptr<const Buffer> buffer;
  std::string_view bytes;
};

// Reads the pages of one column chunk in turn, so that memory does not grow with the chunk.
// Not thread-safe. `read_bytes` must outlive it.
class PageReader {
 public:
  PageReader(const ChunkMetadata& chunk, const ReadBytes& read_bytes, MemoryPool* pool);

  // Throws 22P04 if there is no more.
  Page next();

 private:
  PageHeader take_header();
  void read_ahead(size_t size);
  Buffer take_stored(int32_t size);

  const ReadBytes& read_bytes_;
  Codec::type codec_;
  MemoryPool* pool_;
  // The part of the chunk that has not been fetched.
  uint64_t offset_;
  uint64_t unfetched_;
  // Fetched bytes that have not been used. They start with a page's header.
  std::string ahead_;
};

}  // namespace asofdb::parquet

#include "executor/formats/parquet/page_reader.h"

#include <algorithm>
#include <utility>

#include "executor/formats/parquet/compression.h"

namespace asofdb::parquet {
namespace {

// A header's size is known only once it is parsed. Statistics are what can make one long.
constexpr size_t usual_header_bytes = 512;
constexpr size_t max_header_bytes = size_t{16} << 20;

}  // namespace

int64_t chunk_offset(const ChunkMetadata& chunk) {
  const bool has_dictionary =
      chunk.dictionary_offset > 0 && chunk.dictionary_offset < chunk.data_offset;
  return has_dictionary ? chunk.dictionary_offset : chunk.data_offset;
}

PageReader::PageReader(const ChunkMetadata& chunk, const ReadBytes& read_bytes, MemoryPool* pool)
    : read_bytes_(read_bytes),
      codec_(chunk.codec),
      pool_(pool),
      offset_(chunk_offset(chunk)),
      unfetched_(chunk.compressed_size) {}

void PageReader::read_ahead(size_t size) {
  if (size <= ahead_.size()) return;
  const size_t more = std::min<uint64_t>(size - ahead_.size(), unfetched_);
  if (more == 0) return;
  ahead_.resize(ahead_.size() + more);
  read_bytes_(offset_, std::span(ahead_).last(more));
  offset_ += more;
  unfetched_ -= more;
}

PageHeader PageReader::take_header() {
  for (size_t size = usual_header_bytes;; size *= 32) {
    read_ahead(size);
    try {
      PageHeader header;
      std::string_view rest = ahead_;
      take_metadata(rest, header);
      ahead_.erase(0, ahead_.size() - rest.size());
      return header;
    } catch (const SqlError&) {
      if (unfetched_ == 0 || size >= max_header_bytes) throw;
    }
  }
}

// One read fetches the page and the next one's header.
Buffer PageReader::take_stored(int32_t stored_size) {
  const auto size = static_cast<size_t>(stored_size);
  expect_valid(stored_size >= 0 && size <= ahead_.size() + unfetched_, "data ends too soon");
  const size_t known = std::min(size, ahead_.size());
  const size_t more =
      size == known ? 0 : std::min<uint64_t>(size - known + usual_header_bytes, unfetched_);
  Buffer stored(known + more, pool_);
  ahead_.copy(stored.as<char>(), known);
  ahead_.erase(0, known);
  if (more == 0) return stored;
  read_bytes_(offset_, {stored.as<char>() + known, more});
  offset_ += more;
  unfetched_ -= more;
  ahead_.assign(stored.as<char>() + size, stored.size() - size);
  return stored;
}

Page PageReader::next() {
  Page page{take_header()};
  const PageHeader& header = page.header;
  Buffer stored = take_stored(header.compressed_size);
  page.bytes = {stored.as<char>(), static_cast<size_t>(header.compressed_size)};
  expect_valid(!header.__isset.crc || header.crc == page_checksum(page.bytes),
               "a page fails its checksum");
  const bool is_v2 = header.kind == PageKind::DataV2;
  if (codec_ == Codec::None || (is_v2 && !header.data_v2.is_compressed)) {
    page.buffer = std::make_shared<Buffer>(std::move(stored));
    return page;
  }
  // Pages of version 2 leave their levels uncompressed.
  const std::string_view levels = take_bytes(
      page.bytes,
      is_v2 ? int64_t{header.data_v2.repetition_bytes} + header.data_v2.definition_bytes : 0);
  expect_valid(header.uncompressed_size >= std::ssize(levels), "a page has a bad size");
  page.buffer = std::make_shared<Buffer>(header.uncompressed_size, pool_);
  const std::span out(page.buffer->as<char>(), page.buffer->size());
  levels.copy(out.data(), levels.size());
  decompress_page(codec_, page.bytes, out.subspan(levels.size()));
  page.bytes = {out.data(), out.size()};
  return page;
}

}  // namespace asofdb::parquet

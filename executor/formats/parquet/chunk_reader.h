#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "executor/formats/parquet/file_column.h"
#include "executor/formats/parquet/page_reader.h"

namespace asofdb::parquet {

// What one leaf stores for some rows of a nested column. Each value, NULL and empty list is an
// entry with two levels. Its repetition level says which list it continues, and is zero where it
// starts a row. Its definition level says how many of the fields above it are present.
struct LeafEntries {
  PodArray<uint32_t> repetitions;
  PodArray<uint32_t> definitions;
  // Of the entries that have the greatest definition level.
  Vector values;
};

// Decodes one leaf of one row group. It holds one page and the dictionary, and decodes only the
// rows asked for. The leaf and `read_bytes` must outlive it. Not thread-safe.
class ChunkReader {
 public:
  ChunkReader(const Leaf& leaf, const ChunkMetadata& chunk, const ReadBytes& read_bytes,
              MemoryPool* pool);

  // These throw 22P04 if the chunk has fewer rows. The first is for a leaf that is a whole column.
  Vector read_rows(uint32_t count);
  LeafEntries read_entries(uint32_t rows);

 private:
  void read_page();
  void read_dictionary(const Page& page);
  void start_page(int32_t entries, ValueEncoding::type encoding);
  bool look_ahead();
  Vector read_rows_of_page(uint32_t count);
  Vector read_values(uint32_t count);
  Vector read_coded_values(uint32_t count);
  Vector with_nulls(const Vector& values, std::span<const uint32_t> definitions);

  const Leaf& leaf_;
  MemoryPool* pool_;
  PageReader pages_;
  int64_t entries_in_later_pages_;

  std::shared_ptr<const Vector> dictionary_;
  // The same, and then a NULL.
  std::shared_ptr<const Vector> nullable_dictionary_;

  std::shared_ptr<const Buffer> page_;
  uint32_t left_in_page_ = 0;
  HybridDecoder repetitions_;
  HybridDecoder definitions_;
  ValueEncoding::type encoding_ = ValueEncoding::Plain;
  std::string_view value_bytes_;
  // Made at the page's first value, since a page of NULLs may have no bytes for them.
  std::optional<HybridDecoder> codes_;
  std::optional<ValueDecoder> values_;

  // Only the entry after a row's last shows that the row has ended, so these are decoded ahead.
  PodArray<uint32_t> repetition_buffer_;
  std::span<uint32_t> repetitions_ahead_;
};

}  // namespace asofdb::parquet

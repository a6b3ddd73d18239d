#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "executor/formats/parquet/file_column.h"

namespace asofdb::parquet {

// Decodes one column of one row group, a page at a time. It refers to the column. Not thread-safe.
class ChunkReader {
 public:
  ChunkReader(const FileColumn& column, const ChunkMetadata& metadata, PodArray<char> pages,
              MemoryPool* pool);

  // How many rows `take` can give, which is at least one. Throws if the chunk has no more.
  uint32_t ready_rows();
  Vector take(uint32_t count);

 private:
  void read_page();
  std::string_view decompressed(std::string_view bytes, int64_t size);
  void read_dictionary(const DictionaryPageHeader& header, std::string_view bytes);
  void read_rows(int32_t count, std::string_view levels, ValueEncoding::type encoding,
                 std::string_view bytes);
  PodArray<uint32_t> read_codes(std::string_view bytes, uint32_t count) const;
  Vector read_values(ValueEncoding::type encoding, std::string_view bytes, uint32_t count,
                     bool add_null) const;

  const FileColumn& column_;
  Codec::type codec_;
  int64_t rows_left_;
  MemoryPool* pool_;
  PodArray<char> pages_;
  std::string_view unread_;
  PodArray<char> scratch_;
  // Ends with a NULL if the column may have one.
  std::shared_ptr<const Vector> dictionary_;
  uint32_t dictionary_size_ = 0;
  Vector page_;
  uint32_t taken_ = 0;
};

}  // namespace asofdb::parquet

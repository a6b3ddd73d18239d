#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "common/memory/buffer.h"
#include "storage/encoding/column_data.h"

// Turns a column of a block into bytes and back. docs/encodings.md has the formats. Checksums and
// I/O are the caller's. Everything here is thread-safe.
namespace asofdb {

// The numbers are stored.
enum class Encoding : uint8_t {
  Plain = 0,
  Constant = 1,
  Truncated = 2,
  RunLength = 3,
  BitPacked = 4,
  Dictionary = 5,
  Decimal = 6,
  Lz4 = 7,
  Zstd = 8,
};
constexpr int encoding_count = 9;

// "plain", "run_length" and so on.
std::string_view encoding_name(Encoding encoding);
std::optional<Encoding> encoding_from_name(std::string_view name);

struct EncodedColumn {
  Buffer bytes;
  ColumnStats stats;
  Encoding encoding = Encoding::Plain;
};

// `values` has 1 to max_block_rows rows, in any shape. The bytes are charged to `pool`. Tests
// name a `forced` encoding, which is used wherever it can represent the values.
EncodedColumn encode_column(const Vector& values, MemoryPool* pool = nullptr,
                            std::optional<Encoding> forced = std::nullopt);

struct OpenedColumn {
  std::shared_ptr<const ColumnData> data;
  // What `data` keeps in memory, which is more than its bytes if they are compressed text.
  size_t memory_bytes = 0;
};

// Takes over exactly the bytes that encode_column made, and reads them in place. What has to be
// unpacked is charged to `pool`. That pool and the buffer's must outlive the column and every
// vector read from it. Throws XX001 if the bytes are not `row_count` values of `type`; bytes that
// pass are safe to read, whatever they hold.
OpenedColumn open_column(Buffer bytes, Type type, uint32_t row_count, MemoryPool* pool = nullptr);

}  // namespace asofdb

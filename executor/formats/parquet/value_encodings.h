#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "common/memory/buffer.h"
#include "common/types/bytes.h"
#include "executor/formats/parquet/integer_encodings.h"
#include "executor/formats/parquet/metadata.h"

// Parquet's encodings of values. The decoders throw 22P04 rather than read out of bounds.
namespace asofdb::parquet {

struct PhysicalLayout {
  PhysicalType::type type = PhysicalType::ByteArray;
  // Zero for byte arrays whose length varies, and one for booleans.
  size_t width = 0;

  bool is_integer() const { return type == PhysicalType::Int32 || type == PhysicalType::Int64; }
};

// A view of values as the file has them, with no NULLs. Their bytes lie in a Buffer, whose padding
// may be read.
struct PhysicalValues {
  uint32_t count = 0;
  size_t width = 0;
  const char* fixed = nullptr;
  // Where the width is zero.
  const std::string_view* strings = nullptr;
  // Keeps the bytes alive.
  std::shared_ptr<const void> owner;

  template <typename T>
  T number(uint32_t index) const {
    return unaligned::load<T>(fixed + index * sizeof(T));
  }
  std::string_view bytes(uint32_t index) const {
    return width > 0 ? std::string_view(fixed + index * width, width) : strings[index];
  }
};

// Decodes the values of one page, as many at a time as the caller wants. Not thread-safe.
class ValueDecoder {
 public:
  // `bytes` lie in `page`. Dictionary codes are not values, and are a HybridDecoder's.
  ValueDecoder(PhysicalLayout layout, ValueEncoding::type encoding, std::string_view bytes,
               std::shared_ptr<const Buffer> page, MemoryPool* pool);

  // The view is valid until the next call.
  PhysicalValues read(uint32_t count);

 private:
  void start_booleans();
  void start_byte_deltas();
  char* allocate_decoded(size_t size);
  const char* read_booleans(uint32_t count);
  const char* read_split(uint32_t count);
  const char* read_delta_numbers(uint32_t count);
  void read_plain_strings(uint32_t count);
  void read_strings_by_lengths(uint32_t count);
  const char* add_shared_prefixes();

  PhysicalLayout layout_;
  ValueEncoding::type encoding_;
  std::string_view unread_;
  std::shared_ptr<const Buffer> page_;
  MemoryPool* pool_;
  size_t values_read_ = 0;
  HybridDecoder booleans_;
  // Of numbers, or of the lengths of strings.
  DeltaDecoder deltas_;
  DeltaDecoder prefix_lengths_;
  PodArray<std::string_view> strings_;
  // The last values read, unless they lie in the page as they are.
  std::shared_ptr<Buffer> decoded_;
  std::string_view previous_string_;
};

// Removes and returns bytes that are preceded by their 32-bit length.
inline std::string_view take_counted_bytes(std::string_view& bytes) {
  return take_bytes(bytes, unaligned::load<uint32_t>(take_bytes(bytes, sizeof(uint32_t))));
}

}  // namespace asofdb::parquet

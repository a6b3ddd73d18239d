#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/memory/arena.h"
#include "common/types/bytes.h"
#include "executor/formats/parquet/metadata.h"

// Parquet's encodings of values. The decoders throw 22P04 rather than read out of bounds.
namespace asofdb::parquet {

struct PhysicalLayout {
  PhysicalType::type type = PhysicalType::ByteArray;
  // Zero for byte arrays whose length varies, and one for booleans.
  size_t width = 0;
};

// Values as the file has them, with no NULLs. They may refer to the bytes they were decoded from.
class PhysicalValues {
 public:
  PhysicalValues(PhysicalLayout layout, ValueEncoding::type encoding, std::string_view bytes,
                 uint32_t count, MemoryPool* pool);
  // One value, from statistics.
  PhysicalValues(PhysicalLayout layout, std::string_view value);

  uint32_t size() const { return count_; }
  template <typename T>
  T number(uint32_t index) const {
    return unaligned::load<T>(fixed_ + index * sizeof(T));
  }
  std::string_view bytes(uint32_t index) const {
    return width_ > 0 ? std::string_view(fixed_ + index * width_, width_) : strings_[index];
  }

 private:
  char* allocate_fixed();
  void decode_booleans(ValueEncoding::type encoding, std::string_view bytes);
  void decode_plain(std::string_view bytes);
  void decode_split(std::string_view bytes);
  void decode_delta_numbers(std::string_view bytes);
  void decode_delta_lengths(std::string_view bytes);
  void decode_delta_strings(std::string_view bytes);

  size_t width_;
  uint32_t count_;
  MemoryPool* pool_ = nullptr;
  const char* fixed_ = nullptr;
  PodArray<std::string_view> strings_;
  Arena arena_;
};

// The mix of runs and bit-packed groups that holds definition levels and dictionary codes.
void decode_hybrid(std::string_view bytes, uint32_t bit_width, std::span<uint32_t> out);
void append_hybrid(std::span<const uint32_t> values, uint32_t bit_width, std::string& out);

// Removes and returns bytes that are preceded by their 32-bit length.
std::string_view take_counted_bytes(std::string_view& bytes);

}  // namespace asofdb::parquet

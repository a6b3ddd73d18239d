#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

// Parquet's two encodings of integers, decoded as many values at a time as the caller wants. The
// bytes must lie in a Buffer, whose padding may be read. Damage gives 22P04.
namespace asofdb::parquet {

// The mix of runs and bit-packed groups that holds levels, dictionary codes and booleans.
class HybridDecoder {
 public:
  // Endless zeros, which is what the levels are that a column does not store.
  HybridDecoder() = default;
  HybridDecoder(std::string_view bytes, uint32_t bit_width);
  // For bits that are packed with no header, as plain booleans are.
  static HybridDecoder of_bits(std::string_view bytes);

  void read(std::span<uint32_t> out);
  // Passes over the next `count` values if they lie in one run of `value`.
  bool skip_run(uint32_t value, uint32_t count);

 private:
  void start_run();

  std::string_view unread_;
  uint32_t bit_width_ = 0;
  uint64_t left_in_run_ = std::numeric_limits<uint64_t>::max();
  uint32_t repeated_ = 0;
  // Null in a run of one value.
  const char* packed_ = nullptr;
  uint64_t packed_index_ = 0;
};

void append_hybrid(std::span<const uint32_t> values, uint32_t bit_width, std::string& out);

// DELTA_BINARY_PACKED: blocks of differences, in miniblocks that each have a bit width.
class DeltaDecoder {
 public:
  DeltaDecoder() = default;
  explicit DeltaDecoder(std::string_view bytes);

  void read(std::span<uint64_t> out);
  // The bytes that follow the last value.
  std::string_view rest() const;

 private:
  void start_miniblock();

  std::string_view unread_;
  uint64_t miniblock_size_ = 0;
  uint64_t miniblocks_in_block_ = 0;
  uint64_t left_ = 0;
  uint64_t previous_ = 0;
  uint64_t least_delta_ = 0;
  std::string_view unread_widths_;
  uint32_t bit_width_ = 0;
  const char* packed_ = nullptr;
  uint64_t packed_index_ = 0;
  uint64_t left_in_miniblock_ = 0;
};

}  // namespace asofdb::parquet

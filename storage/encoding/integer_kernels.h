#pragma once

#include <cstddef>
#include <cstdint>

// The inner loops of the integer encodings, for the best instruction set that this processor has.
namespace asofdb::encoding {

// Unsigned integers of 1, 2, 4 or 8 bytes.
struct UnsignedArray {
  const void* data;
  size_t width;

  UnsignedArray from(size_t index) const {
    return {static_cast<const std::byte*>(data) + index * width, width};
  }
};

// out[i] = base + offsets[i] * step, modulo the width of `out`.
void widen(UnsignedArray offsets, uint32_t count, uint64_t base, uint32_t step, uint32_t* out);
void widen(UnsignedArray offsets, uint32_t count, uint64_t base, uint32_t step, uint64_t* out);

// Sets bit i of `hits` where values[i] - low <= extent, modulo the values' width. So it serves
// signed values too.
void mark_within(UnsignedArray values, uint32_t count, uint64_t low, uint64_t extent,
                 uint64_t* hits);

// A frame deals its values in turn to 16 lanes, and packs each lane into words of its own. The
// lanes' words are interleaved, so one shift of a register unpacks consecutive values.
constexpr uint32_t frame_lanes = 16;
constexpr uint32_t frame_rows = 32 * frame_lanes;

// out[i] = the frame's value i + i * slope, for at least every i in [begin, end). `out` has room
// for a frame. With no bits it reads, and ignores, a word of each lane.
void unpack_frame(const uint32_t* words, uint32_t bit_width, uint32_t slope, uint32_t begin,
                  uint32_t end, uint32_t* out);

constexpr int64_t max_decimal_integer = (int64_t{1} << 51) - 1;

// Replaces each integer, of at most max_decimal_integer in size, with the double integer / divisor.
// The divisor is a power of ten, from 1 to 1e15.
void divide_in_place(uint64_t* values, uint32_t count, double divisor);

}  // namespace asofdb::encoding

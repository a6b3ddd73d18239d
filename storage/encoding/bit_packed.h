#pragma once

#include <vector>

#include "storage/encoding/integer_stream.h"

// Offsets in frames of 512, each a straight line and every offset's height above it in as few bits
// as the frame needs. Ordered times lie close to a line, and regular ones on it. Unlike a running
// sum of differences, this lets any value be read alone.
namespace asofdb::encoding {

struct Frame {
  // The width of a frame whose offsets span more than 32 bits, and are stored whole.
  static constexpr uint32_t unpacked = 64;

  uint64_t base = 0;
  uint32_t slope = 0;
  uint32_t bit_width = unpacked;
};

// Learns the packed size before anything is written. It refers to the offsets.
class FramePacker {
 public:
  explicit FramePacker(std::span<const uint64_t> offsets);

  // An estimate.
  size_t byte_size() const;
  void write(ByteWriter& out) const;

 private:
  std::span<const uint64_t> frame_offsets(size_t frame) const;

  std::span<const uint64_t> offsets_;
  std::vector<Frame> frames_;
};

std::unique_ptr<IntegerStream> open_bit_packed(ByteReader& in, IntegerScale scale, uint32_t count);

}  // namespace asofdb::encoding

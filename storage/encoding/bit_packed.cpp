#include "storage/encoding/bit_packed.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "storage/encoding/integer_kernels.h"
#include "storage/encoding/masks.h"

namespace asofdb::encoding {
namespace {

constexpr uint64_t max_lane_value = std::numeric_limits<uint32_t>::max();

constexpr uint32_t frame_count(size_t rows) {
  return (rows + frame_rows - 1) / frame_rows;
}

// No offset of a packed frame is further than this above its base.
uint64_t frame_reach(const Frame& frame) {
  return uint64_t{frame.slope} * (frame_rows - 1) + (uint64_t{1} << frame.bit_width) - 1;
}

// The highest line of this slope that no offset is below, if there is one that 32-bit lanes can
// follow. The offsets are within 32 bits of `least`.
std::optional<Frame> fit_line(std::span<const uint64_t> offsets, uint64_t least, uint32_t slope) {
  auto lowest = std::numeric_limits<int64_t>::max();
  auto highest = std::numeric_limits<int64_t>::min();
  for (size_t i = 0; i < offsets.size(); ++i) {
    const auto height = static_cast<int64_t>(offsets[i] - least - i * slope);
    lowest = std::min(lowest, height);
    highest = std::max(highest, height);
  }
  if (Int128{least} + lowest < 0) return std::nullopt;
  const auto bit_width = std::bit_width(static_cast<uint64_t>(highest - lowest));
  const Frame frame{least + static_cast<uint64_t>(lowest), slope, static_cast<uint32_t>(bit_width)};
  return frame_reach(frame) <= max_lane_value ? std::optional(frame) : std::nullopt;
}

Frame fit_frame(std::span<const uint64_t> offsets) {
  uint64_t least = offsets[0];
  uint64_t greatest = offsets[0];
  for (const uint64_t offset : offsets) {
    least = std::min(least, offset);
    greatest = std::max(greatest, offset);
  }
  if (greatest - least > max_lane_value) return {};
  const Frame level{least, 0, static_cast<uint32_t>(std::bit_width(greatest - least))};
  if (offsets.back() <= offsets.front()) return level;
  const uint64_t gaps = offsets.size() - 1;
  const auto slope = static_cast<uint32_t>((offsets.back() - offsets.front() + gaps / 2) / gaps);
  const std::optional<Frame> sloped = fit_line(offsets, least, slope);
  return sloped && sloped->bit_width < level.bit_width ? *sloped : level;
}

void pack_frame(const Frame& frame, std::span<const uint64_t> offsets, uint32_t* words) {
  std::fill_n(words, frame.bit_width * frame_lanes, 0);
  if (frame.bit_width == 0) return;
  if (frame.bit_width == Frame::unpacked) {
    std::memcpy(words, offsets.data(), offsets.size_bytes());
    return;
  }
  uint32_t heights[frame_rows] = {};
  for (size_t i = 0; i < offsets.size(); ++i)
    heights[i] = offsets[i] - frame.base - i * frame.slope;
  for (uint32_t turn = 0; turn < frame_rows / frame_lanes; ++turn) {
    const uint32_t* height = heights + turn * frame_lanes;
    uint32_t* word = words + turn * frame.bit_width / 32 * frame_lanes;
    const uint32_t shift = turn * frame.bit_width % 32;
    for (uint32_t lane = 0; lane < frame_lanes; ++lane) word[lane] |= height[lane] << shift;
    if (shift + frame.bit_width <= 32) continue;
    for (uint32_t lane = 0; lane < frame_lanes; ++lane) {
      word[frame_lanes + lane] = height[lane] >> (32 - shift);
    }
  }
}

struct PackedFrame : Frame {
  const uint32_t* words = nullptr;

  uint64_t offset(uint32_t row) const {
    if (bit_width == unpacked) return base + reinterpret_cast<const uint64_t*>(words)[row];
    const uint32_t position = row / frame_lanes * bit_width;
    const uint32_t* lane = words + row % frame_lanes;
    // The second word may be past the frame, in the buffer's padding: that beats a branch.
    const uint64_t pair = lane[position / 32 * frame_lanes] |
                          uint64_t{lane[(position + bit_width) / 32 * frame_lanes]} << 32;
    return base + (pair >> position % 32 & ((uint64_t{1} << bit_width) - 1)) + row * slope;
  }

  // The offsets less `base`, of which those in [begin, end) are set.
  UnsignedArray unpack(uint32_t begin, uint32_t end, uint32_t* scratch) const {
    if (bit_width == unpacked) return {words, sizeof(uint64_t)};
    unpack_frame(words, bit_width, slope, begin, end, scratch);
    return {scratch, sizeof(uint32_t)};
  }
};

class BitPackedStream final : public IntegerStreamOf<BitPackedStream> {
 public:
  BitPackedStream(IntegerScale scale, PodArray<PackedFrame> frames)
      : IntegerStreamOf(scale), frames_(std::move(frames)) {}

  template <typename Out>
  void read_as(uint32_t begin, uint32_t count, Out* out) const {
    alignas(64) uint32_t scratch[frame_rows];
    for_each_part(begin, count, [&](const PackedFrame& frame, Part part) {
      const UnsignedArray offsets = frame.unpack(part.begin, part.begin + part.count, scratch);
      widen(offsets.from(part.begin), part.count, scale_.value(frame.base), scale_.step,
            out + part.done);
    });
  }

  template <typename Out>
  void gather_as(Rows rows, Out* out) const {
    // Unpacking one value alone costs about as much as this many in bulk.
    constexpr size_t bulk_advantage = 12;
    uint32_t first = max_block_rows;
    uint32_t end = 0;
    for (const uint32_t row : rows) {
      first = std::min(first, row);
      end = std::max(end, row + 1);
    }
    if (first < end && end - first <= rows.size() * bulk_advantage) {
      const PodArray<Out> nearby(nullptr, end - first);
      read_as(first, end - first, nearby.data());
      for (size_t i = 0; i < rows.size(); ++i) out[i] = nearby[rows[i] - first];
      return;
    }
    const IntegerScale scale = scale_;
    const PackedFrame* frames = frames_.data();
    for (size_t i = 0; i < rows.size(); ++i) {
      out[i] = scale.value(frames[rows[i] / frame_rows].offset(rows[i] % frame_rows));
    }
  }

 private:
  // `count` rows from row `begin` of a frame, which follow `done` rows of earlier frames.
  struct Part {
    uint32_t begin;
    uint32_t count;
    uint32_t done;
  };

  template <typename Visitor>
  void for_each_part(uint32_t begin, uint32_t count, Visitor visit) const {
    for (uint32_t done = 0; done < count;) {
      const uint32_t row = begin + done;
      const uint32_t size = std::min(frame_rows - row % frame_rows, count - done);
      visit(frames_[row / frame_rows], Part{row % frame_rows, size, done});
      done += size;
    }
  }

  void mark_offsets(uint64_t low, uint64_t high, uint32_t begin, uint32_t count,
                    uint64_t* hits) const override {
    alignas(64) uint32_t scratch[frame_rows];
    for_each_part(begin, count, [&](const PackedFrame& frame, Part part) {
      if (high < frame.base) return;
      const uint64_t reach = frame.bit_width == Frame::unpacked ? ~uint64_t{0} : frame_reach(frame);
      const uint64_t from = std::max(low, frame.base) - frame.base;
      const uint64_t to = std::min(high - frame.base, reach);
      if (from > to) return;
      if (to - from == reach) return set_bits(hits, part.done, part.done + part.count);
      const UnsignedArray offsets = frame.unpack(part.begin, part.begin + part.count, scratch);
      mark_within(offsets.from(part.begin), part.count, from, to - from, hits + part.done / 64);
    });
  }

  PodArray<PackedFrame> frames_;
};

}  // namespace

FramePacker::FramePacker(std::span<const uint64_t> offsets)
    : offsets_(offsets), frames_(frame_count(offsets.size())) {
  for (size_t i = 0; i < frames_.size(); ++i) frames_[i] = fit_frame(frame_offsets(i));
}

std::span<const uint64_t> FramePacker::frame_offsets(size_t frame) const {
  const size_t begin = frame * frame_rows;
  return offsets_.subspan(begin, std::min<size_t>(frame_rows, offsets_.size() - begin));
}

size_t FramePacker::byte_size() const {
  constexpr size_t table_headers = 64;
  constexpr size_t table_entries = 6;
  size_t size = table_headers;
  for (const Frame& frame : frames_) size += table_entries + frame.bit_width * frame_rows / 8;
  return size;
}

void FramePacker::write(ByteWriter& out) const {
  std::vector<uint64_t> table(frames_.size());
  const auto write_field = [&](auto field) {
    std::ranges::transform(frames_, table.begin(), field);
    write_table(table, out);
  };
  write_field(&Frame::base);
  write_field(&Frame::slope);
  write_field(&Frame::bit_width);
  for (size_t i = 0; i < frames_.size(); ++i) {
    uint32_t* words = out.add_array<uint32_t>(frames_[i].bit_width * frame_lanes, 16);
    pack_frame(frames_[i], frame_offsets(i), words);
  }
}

std::unique_ptr<IntegerStream> open_bit_packed(ByteReader& in, IntegerScale scale, uint32_t count) {
  constexpr uint32_t max_frames = frame_count(max_block_rows);
  uint64_t bases[max_frames];
  uint64_t slopes[max_frames];
  uint64_t widths[max_frames];
  PodArray<PackedFrame> frames = in.allocate<PackedFrame>(frame_count(count));
  for (uint64_t* table : {bases, slopes, widths}) read_table(in, frames.size(), table);
  for (size_t i = 0; i < frames.size(); ++i) {
    expect_intact(widths[i] <= 32 || widths[i] == Frame::unpacked, "a frame has a bad width");
    frames[i] = {{bases[i], static_cast<uint32_t>(slopes[i]), static_cast<uint32_t>(widths[i])},
                 in.array<uint32_t>(widths[i] * frame_lanes, 16)};
  }
  return std::make_unique<BitPackedStream>(scale, std::move(frames));
}

}  // namespace asofdb::encoding

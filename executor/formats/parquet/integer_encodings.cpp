#include "executor/formats/parquet/integer_encodings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/type.h"
#include "common/types/bytes.h"
#include "executor/formats/parquet/metadata.h"

namespace asofdb::parquet {
namespace {

constexpr uint32_t packed_group_size = 8;

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    expect_valid(shift < 64, "a number is too long");
    const auto byte = static_cast<uint8_t>(take_bytes(bytes, 1)[0]);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
}

void append_varint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

uint64_t take_zigzag(std::string_view& bytes) {
  const uint64_t value = take_varint(bytes);
  return value >> 1 ^ -(value & 1);
}

// Takes the bytes of `count` packed values, and returns how many of them are there: a page may end
// before its last group does.
uint64_t take_packed(std::string_view& bytes, uint64_t count, uint32_t bit_width) {
  const uint64_t size = std::min<uint64_t>(bytes.size(), (count * bit_width + 7) / 8);
  bytes.remove_prefix(size);
  return bit_width == 0 ? count : std::min(count, size * 8 / bit_width);
}

// `Window` has at least 7 bits more than the value.
template <typename Window>
Window packed_value(const char* packed, uint64_t index, uint32_t bit_width) {
  const uint64_t bit = index * bit_width;
  return unaligned::load<Window>(packed + bit / 8) >> bit % 8 & ((Window{1} << bit_width) - 1);
}

// With the width known, a group is eight loads and shifts by constants.
template <uint32_t bit_width>
void unpack_groups(const char* __restrict packed, size_t groups, uint32_t* __restrict out) {
  for (; groups > 0; --groups, packed += bit_width, out += packed_group_size) {
    for (uint32_t i = 0; i < packed_group_size; ++i) {
      out[i] = packed_value<uint64_t>(packed, i, bit_width);
    }
  }
}

constexpr auto group_unpackers =
    []<uint32_t... widths>(std::integer_sequence<uint32_t, widths...>) {
      return std::array{unpack_groups<widths>...};
    }(std::make_integer_sequence<uint32_t, 33>());

void unpack(const char* packed, uint64_t first, uint32_t bit_width, std::span<uint32_t> out) {
  size_t i = 0;
  for (; i < out.size() && (first + i) % packed_group_size != 0; ++i) {
    out[i] = packed_value<uint64_t>(packed, first + i, bit_width);
  }
  const size_t groups = (out.size() - i) / packed_group_size;
  group_unpackers[bit_width](packed + (first + i) / packed_group_size * bit_width, groups,
                             out.data() + i);
  for (i += groups * packed_group_size; i < out.size(); ++i) {
    out[i] = packed_value<uint64_t>(packed, first + i, bit_width);
  }
}

}  // namespace

HybridDecoder::HybridDecoder(std::string_view bytes, uint32_t bit_width)
    : unread_(bytes), bit_width_(bit_width), left_in_run_(0) {
  expect_valid(bit_width <= 32, "values are too wide");
}

HybridDecoder HybridDecoder::of_bits(std::string_view bytes) {
  HybridDecoder decoder({}, 1);
  decoder.packed_ = bytes.data();
  decoder.left_in_run_ = bytes.size() * 8;
  return decoder;
}

void HybridDecoder::start_run() {
  const auto header = static_cast<uint32_t>(take_varint(unread_));
  if (header % 2 == 1) {
    packed_ = unread_.data();
    packed_index_ = 0;
    left_in_run_ = take_packed(unread_, uint64_t{header / 2} * packed_group_size, bit_width_);
  } else {
    packed_ = nullptr;
    const char* value = unread_.data();
    repeated_ = packed_value<uint64_t>(value, 0, bit_width_);
    take_bytes(unread_, (bit_width_ + 7) / 8);
    left_in_run_ = header / 2;
  }
}

void HybridDecoder::read(std::span<uint32_t> out) {
  while (!out.empty()) {
    if (left_in_run_ == 0) start_run();
    const std::span<uint32_t> part = out.first(std::min<uint64_t>(left_in_run_, out.size()));
    if (packed_ != nullptr) {
      unpack(packed_, packed_index_, bit_width_, part);
      packed_index_ += part.size();
    } else {
      std::fill_n(part.data(), part.size(), uint32_t{repeated_});
    }
    left_in_run_ -= part.size();
    out = out.subspan(part.size());
  }
}

bool HybridDecoder::skip_run(uint32_t value, uint32_t count) {
  if (left_in_run_ == 0) start_run();
  if (packed_ != nullptr || repeated_ != value || left_in_run_ < count) return false;
  left_in_run_ -= count;
  return true;
}

void append_hybrid(std::span<const uint32_t> values, uint32_t bit_width, std::string& out) {
  if (values.empty()) return;
  if (std::ranges::all_of(values, [&](uint32_t value) { return value == values[0]; })) {
    append_varint(values.size() * 2, out);
    out.append(reinterpret_cast<const char*>(values.data()), (bit_width + 7) / 8);
    return;
  }
  const size_t groups = (values.size() + packed_group_size - 1) / packed_group_size;
  append_varint(groups * 2 + 1, out);
  const size_t end = out.size() + groups * packed_group_size * bit_width / 8;
  const size_t start = out.size();
  out.resize(end + sizeof(uint64_t));  // each step stores a whole word
  char* next = out.data() + start;
  uint64_t pending = 0;
  uint32_t pending_bits = 0;
  for (const uint32_t value : values) {
    pending |= uint64_t{value} << pending_bits;
    std::memcpy(next, &pending, sizeof(pending));
    pending_bits += bit_width;
    next += pending_bits / 8;
    pending >>= pending_bits / 8 * 8;
    pending_bits %= 8;
  }
  out.resize(end);
}

DeltaDecoder::DeltaDecoder(std::string_view bytes) : unread_(bytes) {
  const uint64_t block_size = take_varint(unread_);
  miniblocks_in_block_ = take_varint(unread_);
  expect_valid(
      miniblocks_in_block_ > 0 && miniblocks_in_block_ <= block_size && block_size <= UINT32_MAX,
      "a page of deltas has a bad header");
  miniblock_size_ = block_size / miniblocks_in_block_;
  left_ = take_varint(unread_);
  // The first value is in the header, and reads as a miniblock of one difference from zero.
  least_delta_ = take_zigzag(unread_);
  packed_ = unread_.data();
  left_in_miniblock_ = 1;
}

void DeltaDecoder::start_miniblock() {
  if (unread_widths_.empty()) {
    least_delta_ = take_zigzag(unread_);
    unread_widths_ = take_bytes(unread_, miniblocks_in_block_);
  }
  bit_width_ = static_cast<uint8_t>(take_bytes(unread_widths_, 1)[0]);
  expect_valid(bit_width_ <= 64, "values are too wide");
  packed_ = unread_.data();
  packed_index_ = 0;
  left_in_miniblock_ = take_packed(unread_, miniblock_size_, bit_width_);
  expect_valid(left_in_miniblock_ >= std::min(left_, miniblock_size_), "data ends too soon");
}

void DeltaDecoder::read(std::span<uint64_t> out) {
  expect_valid(out.size() <= left_, "data ends too soon");
  while (!out.empty()) {
    if (left_in_miniblock_ == 0) start_miniblock();
    const size_t count = std::min<uint64_t>(left_in_miniblock_, out.size());
    const auto add_up = [out, count, packed = packed_, first = packed_index_, width = bit_width_,
                         least = least_delta_]<typename Window>(uint64_t value, Window) {
      for (size_t i = 0; i < count; ++i) {
        value += least + static_cast<uint64_t>(packed_value<Window>(packed, first + i, width));
        out[i] = value;
      }
      return value;
    };
    previous_ = bit_width_ <= 56 ? add_up(previous_, uint64_t{}) : add_up(previous_, UInt128{});
    packed_index_ += count;
    left_in_miniblock_ -= count;
    left_ -= count;
    out = out.subspan(count);
  }
}

std::string_view DeltaDecoder::rest() const {
  DeltaDecoder ahead = *this;
  while (ahead.left_ > ahead.left_in_miniblock_) {
    ahead.left_ -= ahead.left_in_miniblock_;
    ahead.start_miniblock();
  }
  return ahead.unread_;
}

}  // namespace asofdb::parquet

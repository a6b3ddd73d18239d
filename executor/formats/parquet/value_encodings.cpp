#include "executor/formats/parquet/value_encodings.h"

#include <algorithm>

namespace asofdb::parquet {
namespace {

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

// Takes `stored` values, lowest bit first, of which it writes as many as `out` holds. The last
// group of a page may be cut short.
template <typename T>
void take_packed(std::string_view& bytes, uint32_t bit_width, uint64_t stored, std::span<T> out) {
  using Window = std::conditional_t<sizeof(T) == 8, UInt128, uint64_t>;
  expect_valid(bit_width <= 8 * sizeof(T), "values are too wide");
  expect_valid(out.size() * bit_width <= bytes.size() * 8, "data ends too soon");
  const Window mask = (Window{1} << bit_width) - 1;
  for (size_t i = 0, bit = 0; i < out.size(); ++i, bit += bit_width) {
    Window window = 0;
    if (bit / 8 + sizeof(Window) <= bytes.size()) [[likely]] {
      window = unaligned::load<Window>(bytes.data() + bit / 8);
    } else {
      bytes.copy(reinterpret_cast<char*>(&window), sizeof(Window), bit / 8);
    }
    out[i] = static_cast<T>(window >> bit % 8 & mask);
  }
  bytes.remove_prefix(std::min<UInt128>(bytes.size(), (UInt128{stored} * bit_width + 7) / 8));
}

PodArray<uint64_t> take_deltas(std::string_view& bytes, uint32_t count, MemoryPool* pool) {
  const uint64_t block_size = take_varint(bytes);
  const uint64_t parts = take_varint(bytes);
  expect_valid(parts > 0 && block_size >= parts && take_varint(bytes) == count,
               "a page of deltas has a bad header");
  const uint64_t part_size = block_size / parts;
  PodArray<uint64_t> values(pool, count);
  values[0] = take_zigzag(bytes);
  for (uint32_t done = 1; done < count;) {
    const uint64_t least = take_zigzag(bytes);
    for (const char bit_width : take_bytes(bytes, parts)) {
      if (done == count) break;
      const uint32_t end = done + std::min<uint64_t>(part_size, count - done);
      take_packed(bytes, static_cast<uint8_t>(bit_width), part_size,
                  std::span(values.data() + done, end - done));
      for (; done < end; ++done) values[done] += values[done - 1] + least;
    }
  }
  return values;
}

}  // namespace

std::string_view take_counted_bytes(std::string_view& bytes) {
  const auto size = unaligned::load<uint32_t>(&take_bytes(bytes, sizeof(uint32_t))[0]);
  return take_bytes(bytes, size);
}

void decode_hybrid(std::string_view bytes, uint32_t bit_width, std::span<uint32_t> out) {
  expect_valid(bit_width <= 32, "values are too wide");
  while (!out.empty()) {
    const auto header = static_cast<uint32_t>(take_varint(bytes));
    const bool is_packed = header % 2 == 1;
    const uint64_t stored = uint64_t{header / 2} * (is_packed ? 8 : 1);
    const std::span<uint32_t> run = out.first(std::min<uint64_t>(stored, out.size()));
    if (is_packed) {
      take_packed(bytes, bit_width, stored, run);
    } else {
      uint32_t value = 0;
      take_packed(bytes, (bit_width + 7) / 8 * 8, 1, std::span(&value, 1));
      std::ranges::fill(run, value);
    }
    out = out.subspan(run.size());
  }
}

void append_hybrid(std::span<const uint32_t> values, uint32_t bit_width, std::string& out) {
  if (values.empty()) return;
  if (std::ranges::all_of(values, [&](uint32_t value) { return value == values[0]; })) {
    append_varint(values.size() * 2, out);
    out.append(reinterpret_cast<const char*>(values.data()), (bit_width + 7) / 8);
    return;
  }
  const size_t groups = (values.size() + 7) / 8;
  append_varint(groups * 2 + 1, out);
  uint64_t pending = 0;
  uint32_t pending_bits = 0;
  for (size_t i = 0; i < groups * 8; ++i) {
    if (i < values.size()) pending |= uint64_t{values[i]} << pending_bits;
    for (pending_bits += bit_width; pending_bits >= 8; pending_bits -= 8, pending >>= 8) {
      out += static_cast<char>(pending);
    }
  }
}

PhysicalValues::PhysicalValues(PhysicalLayout layout, ValueEncoding::type encoding,
                               std::string_view bytes, uint32_t count, MemoryPool* pool)
    : width_(layout.width), count_(count), pool_(pool), strings_(pool), arena_(pool) {
  if (count == 0) return;
  const bool is_integer = layout.type == PhysicalType::Int32 || layout.type == PhysicalType::Int64;
  if (layout.type == PhysicalType::Boolean) {
    decode_booleans(encoding, bytes);
  } else if (encoding == ValueEncoding::Plain) {
    decode_plain(bytes);
  } else if (encoding == ValueEncoding::ByteStreamSplit && width_ > 0) {
    decode_split(bytes);
  } else if (encoding == ValueEncoding::DeltaBinaryPacked && is_integer) {
    decode_delta_numbers(bytes);
  } else if (encoding == ValueEncoding::DeltaLengthByteArray && width_ == 0) {
    decode_delta_lengths(bytes);
  } else if (encoding == ValueEncoding::DeltaByteArray && !is_integer) {
    decode_delta_strings(bytes);
  } else {
    throw unsupported(fmt::format("Parquet encoding {} for this type", static_cast<int>(encoding)));
  }
}

PhysicalValues::PhysicalValues(PhysicalLayout layout, std::string_view value)
    : width_(layout.width), count_(1), fixed_(value.data()) {
  expect_valid(width_ == 0 || width_ == value.size(), "a bound has the wrong size");
  strings_.push_back(value);
}

char* PhysicalValues::allocate_fixed() {
  char* values = reinterpret_cast<char*>(arena_.allocate(count_ * width_));
  fixed_ = values;
  return values;
}

void PhysicalValues::decode_booleans(ValueEncoding::type encoding, std::string_view bytes) {
  const PodArray<uint32_t> values(pool_, count_);
  if (encoding == ValueEncoding::Rle) {
    decode_hybrid(take_counted_bytes(bytes), 1, values);
  } else {
    expect_valid(encoding == ValueEncoding::Plain, "booleans have an unknown encoding");
    take_packed<uint32_t>(bytes, 1, count_, values);
  }
  std::ranges::copy(values, allocate_fixed());
}

void PhysicalValues::decode_plain(std::string_view bytes) {
  if (width_ > 0) {
    fixed_ = take_bytes(bytes, count_ * width_).data();
    return;
  }
  expect_valid(count_ <= bytes.size() / sizeof(uint32_t), "data ends too soon");
  strings_.resize(count_);
  for (std::string_view& text : strings_) text = take_counted_bytes(bytes);
}

void PhysicalValues::decode_split(std::string_view bytes) {
  expect_valid(bytes.size() == count_ * width_, "split bytes have the wrong size");
  char* values = allocate_fixed();
  for (size_t byte = 0; byte < width_; ++byte) {
    for (size_t i = 0; i < count_; ++i) values[i * width_ + byte] = bytes[byte * count_ + i];
  }
}

void PhysicalValues::decode_delta_numbers(std::string_view bytes) {
  const PodArray<uint64_t> numbers = take_deltas(bytes, count_, pool_);
  char* values = allocate_fixed();
  for (size_t i = 0; i < count_; ++i) std::memcpy(values + i * width_, &numbers[i], width_);
}

void PhysicalValues::decode_delta_lengths(std::string_view bytes) {
  const PodArray<uint64_t> lengths = take_deltas(bytes, count_, pool_);
  strings_.resize(count_);
  for (size_t i = 0; i < count_; ++i) {
    strings_[i] = take_bytes(bytes, static_cast<uint32_t>(lengths[i]));
  }
}

// Each value is a start of the one before it, and then bytes of its own.
void PhysicalValues::decode_delta_strings(std::string_view bytes) {
  const PodArray<uint64_t> shared = take_deltas(bytes, count_, pool_);
  decode_delta_lengths(bytes);
  char* fixed = width_ > 0 ? allocate_fixed() : nullptr;
  std::string_view previous;
  for (size_t i = 0; i < count_; ++i) {
    const std::string_view start = take_bytes(previous, static_cast<uint32_t>(shared[i]));
    const size_t size = start.size() + strings_[i].size();
    expect_valid(width_ == 0 || size == width_, "a value has the wrong size");
    char* value = fixed ? fixed + i * width_ : reinterpret_cast<char*>(arena_.allocate(size));
    std::ranges::copy(strings_[i], std::ranges::copy(start, value).out);
    previous = strings_[i] = {value, size};
  }
}

}  // namespace asofdb::parquet

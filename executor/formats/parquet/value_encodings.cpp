#include "executor/formats/parquet/value_encodings.h"

#include <algorithm>
#include <span>
#include <utility>

namespace asofdb::parquet {
namespace {

bool suits(ValueEncoding::type encoding, PhysicalLayout layout) {
  if (layout.type == PhysicalType::Boolean) {
    return encoding == ValueEncoding::Plain || encoding == ValueEncoding::Rle;
  }
  switch (encoding) {
    case ValueEncoding::Plain: return true;
    case ValueEncoding::ByteStreamSplit: return layout.width > 0;
    case ValueEncoding::DeltaBinaryPacked: return layout.is_integer();
    case ValueEncoding::DeltaLengthByteArray: return layout.width == 0;
    case ValueEncoding::DeltaByteArray: return !layout.is_integer();
    default: return false;
  }
}

// Byte k of every value is in stream k. A width that is a constant lets the loop be vectorized.
template <typename Width>
void join_streams(const char* __restrict streams, size_t stream_size, Width width, size_t count,
                  char* __restrict out) {
  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < width; ++byte)
      out[i * width + byte] = streams[byte * stream_size + i];
  }
}

}  // namespace

ValueDecoder::ValueDecoder(PhysicalLayout layout, ValueEncoding::type encoding,
                           std::string_view bytes, std::shared_ptr<const Buffer> page,
                           MemoryPool* pool)
    : layout_(layout),
      encoding_(encoding),
      unread_(bytes),
      page_(std::move(page)),
      pool_(pool),
      strings_(pool) {
  if (!suits(encoding, layout)) {
    throw unsupported(fmt::format("Parquet encoding {} for this type", static_cast<int>(encoding)));
  }
  if (layout.type == PhysicalType::Boolean) {
    start_booleans();
  } else if (encoding == ValueEncoding::ByteStreamSplit) {
    expect_valid(bytes.size() % layout.width == 0, "split bytes have the wrong size");
  } else if (encoding == ValueEncoding::DeltaBinaryPacked) {
    deltas_ = DeltaDecoder(bytes);
  } else if (encoding != ValueEncoding::Plain) {
    start_byte_deltas();
  }
}

void ValueDecoder::start_booleans() {
  booleans_ = encoding_ == ValueEncoding::Rle ? HybridDecoder(take_counted_bytes(unread_), 1)
                                              : HybridDecoder::of_bits(unread_);
}

// All the lengths come before the bytes.
void ValueDecoder::start_byte_deltas() {
  if (encoding_ == ValueEncoding::DeltaByteArray) {
    prefix_lengths_ = DeltaDecoder(unread_);
    unread_ = prefix_lengths_.rest();
  }
  deltas_ = DeltaDecoder(unread_);
  unread_ = deltas_.rest();
}

PhysicalValues ValueDecoder::read(uint32_t count) {
  const char* fixed = nullptr;
  if (layout_.type == PhysicalType::Boolean) {
    fixed = read_booleans(count);
  } else if (encoding_ == ValueEncoding::Plain && layout_.width > 0) {
    fixed = take_bytes(unread_, count * layout_.width).data();
  } else if (encoding_ == ValueEncoding::Plain) {
    read_plain_strings(count);
  } else if (encoding_ == ValueEncoding::ByteStreamSplit) {
    fixed = read_split(count);
  } else if (encoding_ == ValueEncoding::DeltaBinaryPacked) {
    fixed = read_delta_numbers(count);
  } else {
    read_strings_by_lengths(count);
    if (encoding_ == ValueEncoding::DeltaByteArray) fixed = add_shared_prefixes();
  }
  values_read_ += count;
  return {count, layout_.width, fixed, strings_.data(), decoded_ ? decoded_ : page_};
}

char* ValueDecoder::allocate_decoded(size_t size) {
  decoded_ = std::make_shared<Buffer>(size, pool_);
  return decoded_->as<char>();
}

const char* ValueDecoder::read_booleans(uint32_t count) {
  const PodArray<uint32_t> values(pool_, count);
  booleans_.read(values);
  char* out = allocate_decoded(count);
  std::ranges::copy(values, out);
  return out;
}

const char* ValueDecoder::read_split(uint32_t count) {
  const size_t stream_size = unread_.size() / layout_.width;
  expect_valid(count <= stream_size - values_read_, "data ends too soon");
  char* out = allocate_decoded(count * layout_.width);
  const auto join = [&](auto width) {
    join_streams(unread_.data() + values_read_, stream_size, width, count, out);
  };
  switch (layout_.width) {
    case 4: join(std::integral_constant<size_t, 4>()); break;
    case 8: join(std::integral_constant<size_t, 8>()); break;
    default: join(layout_.width);
  }
  return out;
}

const char* ValueDecoder::read_delta_numbers(uint32_t count) {
  char* out = allocate_decoded(count * sizeof(uint64_t));
  const std::span numbers(decoded_->as<uint64_t>(), count);
  deltas_.read(numbers);
  if (layout_.type == PhysicalType::Int32) {
    for (uint32_t i = 0; i < count; ++i) decoded_->as<uint32_t>()[i] = numbers[i];
  }
  return out;
}

void ValueDecoder::read_plain_strings(uint32_t count) {
  std::string_view bytes = unread_;
  expect_valid(count <= bytes.size() / sizeof(uint32_t), "data ends too soon");
  strings_.resize(count);
  for (std::string_view& text : strings_) text = take_counted_bytes(bytes);
  unread_ = bytes;
}

void ValueDecoder::read_strings_by_lengths(uint32_t count) {
  const PodArray<uint64_t> lengths(pool_, count);
  deltas_.read(lengths);
  strings_.resize(count);
  for (uint32_t i = 0; i < count; ++i) {
    strings_[i] = take_bytes(unread_, static_cast<uint32_t>(lengths[i]));
  }
}

// Each value is a start of the one before it, and then bytes of its own.
const char* ValueDecoder::add_shared_prefixes() {
  const PodArray<uint64_t> lengths(pool_, strings_.size());
  prefix_lengths_.read(lengths);
  size_t total = 0;
  for (size_t i = 0, size = previous_string_.size(); i < strings_.size(); ++i) {
    lengths[i] = static_cast<uint32_t>(lengths[i]);
    expect_valid(lengths[i] <= size, "a value shares more than the one before it has");
    size = lengths[i] + strings_[i].size();
    expect_valid(layout_.width == 0 || size == layout_.width, "a value has the wrong size");
    total += size;
  }
  const std::shared_ptr<Buffer> holds_previous_string = decoded_;
  char* out = allocate_decoded(total);
  for (size_t i = 0; i < strings_.size(); ++i) {
    const char* start = out;
    out =
        std::ranges::copy(strings_[i], std::copy_n(previous_string_.begin(), lengths[i], out)).out;
    previous_string_ = strings_[i] = {start, out};
  }
  return decoded_->as<char>();
}

}  // namespace asofdb::parquet

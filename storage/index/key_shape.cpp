#include "storage/index/key_shape.h"

#include <algorithm>
#include <limits>

#include "common/types/comparable.h"
#include "storage/index/key_spelling.h"

namespace asofdb {
namespace {

using namespace key_spelling;

// A string's ordinal is this many of its bytes, padded with zeros.
constexpr size_t ordinal_bytes = 15;

// In a spelled string, a zero byte is followed by a one, and two zeros end it.
size_t spelled_string_size(std::string_view bytes) {
  size_t zero = bytes.find('\0');
  while (bytes.at(zero + 1) != '\0') zero = bytes.find('\0', zero + 2);
  return zero + 2;
}

Int128 ordinal_of_spelled_string(std::string_view bytes) {
  Int128 ordinal = 0;
  size_t count = 0;
  for (size_t i = 0; count < ordinal_bytes; ++i, ++count) {
    const auto byte = static_cast<uint8_t>(bytes.at(i));
    if (byte == 0 && bytes.at(++i) == '\0') break;
    ordinal = ordinal << 8 | byte;
  }
  return ordinal << 8 * (ordinal_bytes - count);
}

void append_least_string(Int128 ordinal, std::string& out) {
  for (int shift = 8 * (ordinal_bytes - 1); ordinal != 0; shift -= 8) {
    const Int128 byte = ordinal >> shift;
    out += static_cast<char>(byte);
    if (byte == 0) out += '\1';
    ordinal -= byte << shift;
  }
}

// The least and the greatest.
std::pair<Int128, Int128> ordinals_of(Layout layout) {
  if (layout == Layout::String) return {0, (Int128{1} << 8 * ordinal_bytes) - 1};
  if (layout == Layout::I128) return {-(Int128{1} << 125), (Int128{1} << 125) - 1};
  return {std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max()};
}

EncodedKey marked_start(std::string_view start, char mark, std::string& buffer) {
  buffer = start;
  buffer += mark;
  return {StringRef(buffer), 0};
}

}  // namespace

Int128 key_ordinal(const StringRef& value) {
  char bytes[2 * sizeof(uint64_t)] = {};
  std::copy_n(value.data(), std::min<size_t>(value.size(), ordinal_bytes), bytes + 1);
  return Int128{read_word(bytes)} << 64 | read_word(bytes + sizeof(uint64_t));
}

KeyShape::KeyShape(std::span<const Type> start_types, Type walked, bool is_walked_key_last)
    : walked_layout_(comparable_type(walked).layout()), is_walked_key_last_(is_walked_key_last) {
  for (const Type type : start_types) start_layouts_.push_back(comparable_type(type).layout());
}

KeyShape::StartExtent KeyShape::measure_start(std::string_view bytes) const {
  StartExtent start;
  for (const Layout layout : start_layouts_) {
    if (bytes.at(start.size++) == null_mark) {
      start.has_null = true;
    } else if (layout == Layout::String) {
      start.size += spelled_string_size(bytes.substr(start.size));
    } else {
      start.size += std::max<size_t>(layout_width(layout), sizeof(uint64_t));
    }
  }
  return start;
}

std::string_view KeyShape::start_of(const EncodedKey& key) const {
  return key.prefix.view().substr(0, measure_start(key.prefix.view()).size);
}

std::optional<Int128> KeyShape::ordinal_in(const EncodedKey& key, size_t start_size) const {
  std::string_view bytes = key.prefix.view().substr(start_size);
  if (bytes.at(0) == null_mark) return std::nullopt;
  bytes.remove_prefix(1);
  if (walked_layout_ == Layout::String) return ordinal_of_spelled_string(bytes);
  const auto take_word = [&] {
    const uint64_t word = bytes.size() < sizeof(uint64_t) ? 0 : read_word(&bytes.front());
    bytes.remove_prefix(std::min(bytes.size(), sizeof(uint64_t)));
    return word;
  };
  const bool is_wide = walked_layout_ == Layout::I128;
  const uint64_t high = is_wide ? take_word() : 0;
  const uint64_t low = is_walked_key_last_ ? key.suffix : take_word();
  if (!is_wide) return static_cast<int64_t>(low ^ sign_bit);
  return key_ordinal(Int128{static_cast<int64_t>(high ^ sign_bit)} << 64 | low);
}

EncodedKey KeyShape::before_ordinal(std::string_view start, Int128 ordinal,
                                    std::string& buffer) const {
  const auto [least, greatest] = ordinals_of(walked_layout_);
  if (ordinal > greatest) return before_nulls(start, buffer);
  const EncodedKey before_values = marked_start(start, value_mark, buffer);
  if (ordinal <= least) return before_values;
  if (walked_layout_ == Layout::String) {
    append_least_string(ordinal, buffer);
    return {StringRef(buffer), 0};
  }
  uint64_t low = static_cast<uint64_t>(ordinal) ^ sign_bit;
  if (walked_layout_ == Layout::I128) {
    append_word(static_cast<uint64_t>(ordinal >> 62) ^ sign_bit, buffer);
    low = static_cast<uint64_t>(ordinal) << 2;
  }
  if (is_walked_key_last_) {
    buffer += static_cast<char>(measure_start(start).has_null);
    return {StringRef(buffer), low};
  }
  append_word(low, buffer);
  return {StringRef(buffer), 0};
}

EncodedKey KeyShape::before_nulls(std::string_view start, std::string& buffer) {
  return marked_start(start, null_mark, buffer);
}

EncodedKey KeyShape::after_start(std::string_view start, std::string& buffer) {
  return marked_start(start, above_every_mark, buffer);
}

}  // namespace asofdb

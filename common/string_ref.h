#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/hash.h"

namespace asofdb {

constexpr size_t max_value_bytes = size_t{1} << 30;

// A 16-byte view of bytes that compares as memcmp does. Up to 12 bytes live in the view itself,
// padded with zeros; a longer one keeps its first 4 here and points at memory that others own.
class alignas(8) StringRef {
 public:
  static constexpr uint32_t max_inline = 12;

  StringRef() = default;
  explicit StringRef(std::string_view text) : size_(static_cast<uint32_t>(text.size())), bytes_{} {
    const char* start = text.data();
    if (is_inline()) {
      if (size_ > 0) std::memcpy(bytes_, start, size_);
    } else {
      std::memcpy(bytes_, start, 4);
      std::memcpy(bytes_ + 4, static_cast<const void*>(&start), sizeof(start));
    }
  }

  uint32_t size() const { return size_; }
  bool is_inline() const { return size_ <= max_inline; }

  // A short string's bytes die with this object, so a temporary gives no view.
  const char* data() const& {
    return is_inline() ? bytes_ : *reinterpret_cast<const char* const*>(bytes_ + 4);
  }
  std::string_view view() const& { return {data(), size_}; }
  const char* data() const&& = delete;
  std::string_view view() const&& = delete;

  // The size with the first four bytes, and the other eight bytes or the pointer.
  uint64_t head() const { return reinterpret_cast<const uint64_t*>(this)[0]; }
  uint64_t tail() const { return reinterpret_cast<const uint64_t*>(this)[1]; }

  uint64_t hash() const { return is_inline() ? hash_combine(head(), tail()) : hash_bytes(view()); }

  friend bool operator==(const StringRef& a, const StringRef& b) {
    if (a.head() != b.head()) return false;
    return a.tail() == b.tail() || (!a.is_inline() && a.view() == b.view());
  }
  friend std::strong_ordering operator<=>(const StringRef& a, const StringRef& b) {
    if (a.prefix() != b.prefix()) return a.prefix() <=> b.prefix();
    return a.view() <=> b.view();
  }

 private:
  uint32_t prefix() const { return __builtin_bswap32(static_cast<uint32_t>(head() >> 32)); }

  uint32_t size_;
  char bytes_[max_inline];
};

static_assert(sizeof(StringRef) == 16);

}  // namespace asofdb

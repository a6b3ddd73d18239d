#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "storage/index/encoded_key.h"

// For walking an index in the order of one of its keys, among the entries that agree on the keys
// before it. The bytes with which those entries all begin are their *start*.
namespace asofdb {

// A number that never falls as a comparable value rises, and is less than 2^126 in size. Integers
// of up to 64 bits are their own. Wider values that differ may share one.
Int128 key_ordinal(const StringRef& value);
template <typename Integer>
Int128 key_ordinal(Integer value) {
  return sizeof(Integer) > sizeof(int64_t) ? Int128{value} >> 2 : value;
}

class KeyShape {
 public:
  // The types of the keys in a start, and of the one that is walked along.
  KeyShape(std::span<const Type> start_types, Type walked, bool is_walked_key_last);

  size_t start_keys() const { return start_layouts_.size(); }
  // Valid as long as the key object.
  std::string_view start_of(const EncodedKey& key) const;
  // That of the walked key, in an entry whose start has this size. Nothing for NULL.
  std::optional<Int128> ordinal_in(const EncodedKey& key, size_t start_size) const;

  // Seek targets among the entries with this start: before the first with at least this ordinal,
  // before the NULLs (which come last), and after them all. The returned keys point into `buffer`.
  EncodedKey before_ordinal(std::string_view start, Int128 ordinal, std::string& buffer) const;
  static EncodedKey before_nulls(std::string_view start, std::string& buffer);
  static EncodedKey after_start(std::string_view start, std::string& buffer);

 private:
  struct StartExtent {
    size_t size = 0;
    bool has_null = false;
  };

  StartExtent measure_start(std::string_view bytes) const;

  std::vector<Layout> start_layouts_;
  Layout walked_layout_;
  bool is_walked_key_last_;
};

// The distinct starts of an index file, in order.
struct KeyStarts {
  explicit KeyStarts(MemoryPool* pool) : starts(pool), long_starts(pool) {}

  size_t memory_bytes() const {
    return starts.capacity() * sizeof(StringRef) + long_starts.allocated_bytes();
  }

  PodArray<StringRef> starts;
  Arena long_starts;
};

}  // namespace asofdb

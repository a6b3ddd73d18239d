#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "common/memory/arena.h"
#include "common/vector/distinct_values.h"
#include "common/vector/vector.h"

namespace asofdb {

// The values of an index's keys, in a form that compares as they do, with NULLs last. If the last
// value is an integer or a time, its low 64 bits are the suffix. The prefix spells the rest, so all
// rows of one symbol under a key (symbol, time) share their prefix.
struct EncodedKey {
  StringRef prefix;
  uint64_t suffix;

  // Neither of these is for the bounds of a KeyRange.
  bool has_null() const { return prefix.view().back() != 0; }
  // The first value, which must be an integer of up to 64 bits. Nothing if it is NULL.
  std::optional<int64_t> leading_integer() const;
  // Stored filters depend on it.
  uint64_t hash() const { return hash_combine(prefix.hash(), suffix); }

  friend bool operator==(const EncodedKey&, const EncodedKey&) = default;
  friend std::strong_ordering operator<=>(const EncodedKey&, const EncodedKey&) = default;
};

// The bytes that begin every longer key whose first values are those at this row. The values are
// comparable.
void spell_key_start(std::span<const Vector> values, uint32_t row, std::string& out);

// Both bounds are included.
struct KeyRange {
  EncodedKey least;
  EncodedKey greatest;
};

// From the least key that starts with the values `least` to the greatest that starts with
// `greatest`, in an index of `key_count` keys. Long prefixes are copied to the arena.
KeyRange key_range(std::span<const Value> least, std::span<const Value> greatest, size_t key_count,
                   Arena& arena);

// The keys of a run of rows. A prefix that repeats is usually held only once.
class EncodedKeys {
 public:
  explicit EncodedKeys(MemoryPool* pool = nullptr);

  void reserve(size_t rows);
  // One vector for each of the index's keys.
  void append(std::span<const Vector> values);
  void append(const EncodedKey& key);

  uint32_t size() const { return suffixes_.size(); }
  EncodedKey operator[](uint32_t row) const {
    return {prefixes_[prefix_numbers_[row]], suffixes_[row]};
  }
  std::span<const StringRef> prefixes() const { return {prefixes_.data(), prefixes_.size()}; }
  // For each row.
  const uint32_t* prefix_numbers() const { return prefix_numbers_.data(); }
  const uint64_t* suffixes() const { return suffixes_.data(); }
  size_t long_prefix_bytes() const { return long_prefixes_.allocated_bytes(); }

 private:
  void append_prefixes(std::span<const Vector> values, uint32_t* numbers);
  uint32_t number_of(std::string_view prefix);

  MemoryPool* pool_;
  PodArray<StringRef> prefixes_;
  PodArray<uint32_t> prefix_numbers_;
  PodArray<uint64_t> suffixes_;
  Arena long_prefixes_;
  // Made for the second prefix, and given up once prefixes prove not to repeat.
  std::optional<DistinctValues<StringRef>> known_;
};

}  // namespace asofdb

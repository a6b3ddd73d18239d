#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "storage/index/encoded_key.h"

// A page of an index file: entries in ascending order, each a key and a few numbers.
// docs/storage.md has the format. Checksums are the file's.
namespace asofdb {

// Throws XX001 unless `condition` holds.
void expect_sound_page(bool condition);

class IndexPageWriter {
 public:
  explicit IndexPageWriter(size_t numbers_per_entry) : numbers_(numbers_per_entry) {}

  size_t size() const { return suffixes_.size(); }
  size_t prefix_bytes() const { return prefix_bytes_.size(); }
  // Valid until the next change.
  EncodedKey last_key() const { return {StringRef(last_prefix_), suffixes_.back()}; }

  // The caller adds as many numbers to each of the page's lists.
  void add_keys(std::string_view prefix, std::span<const uint64_t> suffixes);
  PodArray<uint64_t>& numbers(size_t list) { return numbers_[list]; }

  void write(std::string& out) const;
  void clear();

 private:
  PodArray<uint64_t> group_ends_;
  PodArray<uint64_t> shared_sizes_;
  PodArray<uint64_t> own_sizes_;
  std::string prefix_bytes_;
  std::string last_prefix_;
  PodArray<uint64_t> suffixes_;
  std::vector<PodArray<uint64_t>> numbers_;
};

// Immutable and thread-safe.
class IndexPage {
 public:
  // Throws XX001 unless the first `size` bytes are a page, which is then safe to read whatever
  // it holds.
  IndexPage(Buffer bytes, size_t size, size_t numbers_per_entry, MemoryPool* pool);

  uint32_t size() const { return size_; }
  // A long prefix lives as long as the page.
  EncodedKey key(uint32_t entry) const;
  uint64_t number(size_t list, uint32_t entry) const { return numbers_[list][entry]; }
  // The first entry whose key is at least `key`, or `size()`.
  uint32_t lower_bound(const EncodedKey& key) const;
  size_t memory_bytes() const;

 private:
  // Offsets from a base, each in as few bytes as the largest needs.
  struct PackedNumbers {
    uint64_t operator[](size_t index) const {
      uint64_t word;
      std::memcpy(&word, bytes + index * width, sizeof(word));
      return base + (word & mask);
    }

    const char* bytes = nullptr;
    uint64_t base = 0;
    uint64_t mask = 0;
    size_t width = 0;
  };

  static PackedNumbers take_numbers(std::string_view& rest, size_t count);
  void read_prefixes(std::string_view& rest);
  uint32_t group_begin(size_t group) const { return group == 0 ? 0 : group_ends_[group - 1]; }

  Buffer bytes_;
  uint32_t size_ = 0;
  PackedNumbers group_ends_;
  PackedNumbers suffixes_;
  std::vector<PackedNumbers> numbers_;
  PodArray<StringRef> prefixes_;  // for each group of entries
  Arena long_prefixes_;
};

}  // namespace asofdb

#include "storage/index/sorted_keys.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace asofdb {
namespace {

// Sorted by `hi`, a word of the key, and then by `lo`, which says whose it is.
using SortItem = hwy::uint128_t;

void sort_items(SortItem* items, size_t count) {
  constexpr size_t least_for_vqsort = 128;
  if (std::is_sorted(items, items + count)) return;
  if (count < least_for_vqsort) return std::sort(items, items + count);
  static thread_local const hwy::Sorter sorter;
  sorter(items, count, hwy::SortAscending());
}

uint64_t word_of_prefix(const StringRef& prefix, size_t offset) {
  uint64_t word = 0;
  if (offset + sizeof(word) <= prefix.size()) {
    std::memcpy(&word, prefix.data() + offset, sizeof(word));
  } else if (offset < prefix.size()) {
    std::memcpy(&word, prefix.data() + offset, prefix.size() - offset);
  }
  return __builtin_bswap64(word);
}

// By their first eight bytes, then those that tie by their next eight, and so on.
PodArray<SortItem> sort_prefixes(std::span<const StringRef> prefixes, MemoryPool* pool) {
  struct Tie {
    size_t begin;
    size_t end;
    size_t offset;
  };
  PodArray<SortItem> items(pool, prefixes.size());
  for (size_t i = 0; i < items.size(); ++i) items[i].lo = i;
  PodArray<Tie> ties(pool);
  if (items.size() > 1) ties.push_back({0, items.size(), 0});
  while (!ties.empty()) {
    const auto [begin, end, offset] = ties.back();
    ties.resize(ties.size() - 1);
    for (size_t i = begin; i < end; ++i) {
      items[i].hi = word_of_prefix(prefixes[items[i].lo], offset);
    }
    sort_items(&items[begin], end - begin);
    const size_t next_offset = offset + sizeof(uint64_t);
    for (size_t first = begin, after = begin; first < end; first = after) {
      while (after < end && items[after].hi == items[first].hi) ++after;
      if (after - first > 1 && prefixes[items[first].lo].size() > next_offset) {
        ties.push_back({first, after, next_offset});
      }
    }
  }
  return items;
}

// Fills `distinct`, and returns the place there of each of `prefixes`.
PodArray<uint32_t> rank_prefixes(std::span<const StringRef> prefixes, PodArray<StringRef>& distinct,
                                 MemoryPool* pool) {
  PodArray<uint32_t> ranks(pool, prefixes.size());
  distinct.reserve(prefixes.size());
  for (const SortItem& item : sort_prefixes(prefixes, pool)) {
    const StringRef& prefix = prefixes[item.lo];
    if (distinct.empty() || distinct.back() != prefix) distinct.push_back(prefix);
    ranks[item.lo] = distinct.size() - 1;
  }
  return ranks;
}

void sort_within_groups(SortedKeys& keys, MemoryPool* pool) {
  PodArray<SortItem> items(pool);
  for (size_t group = 0; group < keys.group_ends.size(); ++group) {
    const uint32_t count = keys.group_ends[group] - keys.group_begin(group);
    uint64_t* suffixes = &keys.suffixes[keys.group_begin(group)];
    uint32_t* rows = &keys.rows[keys.group_begin(group)];
    if (std::is_sorted(suffixes, suffixes + count)) continue;
    items.clear();
    items.resize(count);
    for (uint32_t i = 0; i < count; ++i) items[i] = {rows[i], suffixes[i]};
    sort_items(items.data(), count);
    for (uint32_t i = 0; i < count; ++i) {
      rows[i] = items[i].lo;
      suffixes[i] = items[i].hi;
    }
  }
}

}  // namespace

SortedKeys::SortedKeys(const EncodedKeys& keys, MemoryPool* pool)
    : prefixes(pool), group_ends(pool), suffixes(pool), rows(pool) {
  const PodArray<uint32_t> ranks = rank_prefixes(keys.prefixes(), prefixes, pool);
  const uint32_t count = keys.size();
  const uint32_t* numbers = keys.prefix_numbers();
  group_ends.resize(prefixes.size(), 0);
  uint32_t* __restrict places = group_ends.data();
  for (uint32_t row = 0; row < count; ++row) ++places[ranks[numbers[row]]];
  uint32_t begin = 0;
  for (size_t group = 0; group < prefixes.size(); ++group) {
    begin += std::exchange(places[group], begin);
  }
  suffixes.resize(count);
  rows.resize(count);
  for (uint32_t row = 0; row < count; ++row) {
    const uint32_t place = places[ranks[numbers[row]]]++;
    suffixes[place] = keys.suffixes()[row];
    rows[place] = row;
  }
  sort_within_groups(*this, pool);
}

bool SortedKeys::has_equal_keys() const {
  for (size_t group = 0; group < prefixes.size(); ++group) {
    uint64_t* end = suffixes.begin() + group_ends[group];
    if (std::adjacent_find(suffixes.begin() + group_begin(group), end) != end) return true;
  }
  return false;
}

size_t SortedKeys::peak_bytes(const EncodedKeys& keys) {
  constexpr size_t row_bytes = 2 * (sizeof(uint64_t) + sizeof(uint32_t));
  constexpr size_t prefix_bytes = 2 * (sizeof(StringRef) + sizeof(uint32_t)) + sizeof(SortItem);
  return keys.size() * row_bytes + keys.prefixes().size() * prefix_bytes + keys.long_prefix_bytes();
}

}  // namespace asofdb

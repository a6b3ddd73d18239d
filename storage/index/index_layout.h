#pragma once

#include <cstddef>
#include <cstdint>

// What the writer and the reader of an index file agree on. A file is a tree of three levels: a
// root that lists sections, each section's list of its leaves, and leaves that hold the entries.
// An entry above the leaves has the last key below it.
namespace asofdb::index_layout {

constexpr uint32_t max_leaf_entries = 512;
constexpr size_t max_leaf_prefix_bytes = 8192;
constexpr uint32_t max_section_leaves = 32;

// The numbers of an entry. A section's filter follows its list of leaves, and may have no bytes.
constexpr size_t position = 0;
constexpr size_t leaf_numbers = 1;
constexpr size_t page_offset = 0;
constexpr size_t page_size = 1;
constexpr size_t section_numbers = 2;
constexpr size_t filter_size = 2;
constexpr size_t root_numbers = 3;

// The last page, which follows the root.
struct Trailer {
  uint64_t root_size = 0;
  uint64_t least_suffix = UINT64_MAX;
  uint64_t greatest_suffix = 0;
  uint64_t has_equal_keys = 0;
};

// Each page ends with one, which its size includes.
constexpr size_t checksum_bytes = sizeof(uint64_t);

}  // namespace asofdb::index_layout

#pragma once

#include <cstdint>
#include <limits>

// A row has an id, which says which row it is, and an address, which says where one version of it
// lies.
namespace asofdb {

// Given at commit, in written order, and kept through every update and merge. Until then a row has
// an id from `first_uncommitted_row_id` on, which only its own transaction knows.
using RowId = uint64_t;
constexpr RowId first_uncommitted_row_id = RowId{1} << 62;
constexpr RowId no_row_id = std::numeric_limits<RowId>::max();

// A stored part's is the number of its file. Each table numbers its own chunks, and so does each
// transaction for the rows that it has not committed.
using PartId = uint64_t;
constexpr PartId first_chunk_id = PartId{1} << 35;
constexpr PartId first_uncommitted_chunk_id = 2 * first_chunk_id;

constexpr uint32_t max_part_blocks = 1024;

// A part, a block in it and a row in that, as one number. It means nothing once a merge has
// replaced the part.
using RowAddress = uint64_t;
constexpr RowAddress no_row_address = std::numeric_limits<RowAddress>::max();

constexpr RowAddress address_of(PartId part, uint32_t block, uint32_t row = 0) {
  return part << 26 | RowAddress{block} << 16 | row;
}
constexpr PartId part_at(RowAddress address) {
  return address >> 26;
}
constexpr uint32_t block_at(RowAddress address) {
  return (address >> 16) % max_part_blocks;
}
constexpr uint32_t row_at(RowAddress address) {
  return address & 0xffff;
}

}  // namespace asofdb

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

// In a group of tables (see table_group.h), these bits of a row's id tell its member. They are
// never all zero.
constexpr int member_id_bit = 44;
constexpr uint32_t max_group_members = (1 << 17) - 1;

constexpr RowId id_shift_of_member(uint32_t member) {
  return RowId{member + 1} << member_id_bit;
}
constexpr uint32_t member_of_row(RowId id) {
  return ((id & ~first_uncommitted_row_id) >> member_id_bit) - 1;
}

// Members have chunks with the same ids, so a row of a chunk gets an address beyond all others. It
// keeps the low bits of the chunk's id, in which the chunks of one tail differ.
constexpr RowAddress address_in_group(RowAddress own, RowId id_shift) {
  const PartId part = part_at(own);
  if (id_shift == 0 || part < first_chunk_id) return own;
  constexpr PartId chunk_ids = PartId{1} << (member_id_bit - 17);
  const PartId chunk = part % chunk_ids + (part >= first_uncommitted_chunk_id ? chunk_ids : 0);
  return address_of(3 * first_chunk_id, 0) + id_shift + (chunk << 16) + row_at(own);
}

}  // namespace asofdb

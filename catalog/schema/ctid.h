#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "common/types/scalars/position_text.h"
#include "storage/part/row_address.h"

// A row's ctid is its id, spelled as a page and an offset. Offsets count from 1, since clients take
// (n,0) for the boundary between pages. Rows that are not yet committed have the upper half of the
// page numbers.
namespace asofdb {

// Takes a row id.
constexpr std::string_view ctid_function = "asofdb_ctid";

constexpr uint64_t ctid_page_rows = 256;
constexpr uint64_t first_uncommitted_slot = ctid_page_rows << 31;

constexpr int64_t ctid_of(RowId id) {
  const uint64_t slot =
      id < first_uncommitted_row_id ? id : id - first_uncommitted_row_id + first_uncommitted_slot;
  return static_cast<int64_t>(slot / ctid_page_rows << tid_offset_bits |
                              (slot % ctid_page_rows + 1));
}

// The least id whose ctid is not below this one.
constexpr RowId first_row_from(int64_t ctid) {
  const uint64_t offset = std::clamp<uint64_t>(static_cast<uint16_t>(ctid), 1, ctid_page_rows + 1);
  const uint64_t slot = (ctid >> tid_offset_bits) * ctid_page_rows + offset - 1;
  return slot < first_uncommitted_slot ? slot
                                       : slot - first_uncommitted_slot + first_uncommitted_row_id;
}

}  // namespace asofdb

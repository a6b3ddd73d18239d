#include "executor/scan/row_ids.h"

#include <numeric>

#include "common/memory/buffer.h"

namespace asofdb {

Vector read_row_ids(const Segment& segment, Selection selection) {
  if (selection.rows != nullptr) return segment.row_ids({selection.rows, selection.count});
  PodArray<uint32_t> rows;
  uint32_t* first = rows.extend(selection.count);
  std::iota(first, first + selection.count, selection.begin);
  return segment.row_ids({first, selection.count});
}

}  // namespace asofdb

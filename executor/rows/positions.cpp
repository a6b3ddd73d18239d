#include "executor/rows/positions.h"

#include <algorithm>
#include <numeric>

namespace asofdb {

Positions positions_of(std::span<const ColumnId> wanted, const ColumnList& columns) {
  Positions positions;
  positions.reserve(wanted.size());
  for (const ColumnId column : wanted) {
    const auto found = std::ranges::find(columns, column);
    ASOFDB_CHECK(found != columns.end());
    positions.push_back(found - columns.begin());
  }
  return positions;
}

Positions first_positions(size_t count) {
  Positions positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

ColumnList columns_among(const ColumnList& columns, const ColumnSet& wanted) {
  ColumnList found;
  for (const ColumnId column : columns) {
    if (wanted.contains(column)) found.push_back(column);
  }
  return found;
}

Batch pick(const Batch& batch, const Positions& positions) {
  Batch picked{{}, batch.size};
  picked.columns.reserve(positions.size());
  for (const uint32_t position : positions) picked.columns.push_back(batch.columns[position]);
  return picked;
}

std::vector<Type> pick(const std::vector<Type>& types, const Positions& positions) {
  std::vector<Type> picked;
  for (const uint32_t position : positions) picked.push_back(types[position]);
  return picked;
}

void add_position(Positions& positions, uint32_t position) {
  if (std::ranges::find(positions, position) == positions.end()) positions.push_back(position);
}

}  // namespace asofdb

#include "executor/operators/plateau_grid.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/memory/buffer.h"
#include "common/vector/layout_dispatch.h"
#include "common/vector/vector_builder.h"
#include "storage/encoding/raw_values.h"

namespace asofdb {

std::optional<PlateauGrid> PlateauGrid::make(Plateaus& plateaus, IntegerRange range) {
  const int cell_bits = std::bit_width(static_cast<uint64_t>((range.max - range.min) / max_cells));
  Plateaus::Ranges cells;
  for (Int128 first = range.min; first <= range.max; first += Int128{1} << cell_bits) {
    cells.firsts.push_back(static_cast<int64_t>(first));
    cells.lasts.push_back(
        static_cast<int64_t>(std::min(first + (Int128{1} << cell_bits) - 1, range.max)));
  }
  const Plateaus::Found found = plateaus.find(std::move(cells));
  const size_t count = found.is_plateau.size();
  if (4 * std::ranges::count(found.is_plateau, 0) > std::ssize(found.is_plateau)) {
    return std::nullopt;
  }
  PlateauGrid grid(static_cast<int64_t>(range.min), cell_bits);
  grid.entry_of_cell_.resize(count + 1, no_entry);
  std::vector<uint32_t> entries;
  encoding::dispatch_raw(found.values.layout(), [&]<typename T>(T) {
    const T* values = found.values.values<T>();
    // The last cell reaches past what was tested.
    for (uint32_t cell = 0; cell + 1 < count; ++cell) {
      if (found.is_plateau[cell] == 0) continue;
      if (entries.empty() || values[entries.back()] != values[cell]) entries.push_back(cell);
      grid.entry_of_cell_[cell] = entries.size() - 1;
    }
  });
  grid.entries_ = found.values.take(entries).compacted();
  return grid;
}

Vector PlateauGrid::look_up(const Vector& column,
                            const std::function<Vector(const Vector&)>& evaluate_rest) const {
  const uint32_t size = column.size();
  const auto buffer = std::make_shared<Buffer>(size * sizeof(uint32_t));
  auto* codes = buffer->as<uint32_t>();
  std::vector<uint32_t> rest;
  dispatch_integer(column.layout(), [&]<typename T>(T) {
    const T* values = column.values<T>();
    const uint64_t outside = entry_of_cell_.size() - 1;
    for (uint32_t row = 0; row < size; ++row) {
      const uint64_t offset = static_cast<uint64_t>(values[row]) - static_cast<uint64_t>(first_);
      codes[row] = entry_of_cell_[std::min(offset >> cell_bits_, outside)];
      if (codes[row] != no_entry) continue;
      codes[row] = entries_.size() + rest.size();
      rest.push_back(row);
    }
  });
  Vector entries = entries_;
  if (!rest.empty()) {
    entries = concatenate(entries.type(), std::array{entries, evaluate_rest(column.take(rest))});
  }
  return Vector::dictionary(std::make_shared<const Vector>(std::move(entries)), size, codes,
                            buffer);
}

}  // namespace asofdb

#pragma once

#include <functional>
#include <optional>

#include "executor/rows/integer_range.h"
#include "planner/simplify/plateaus.h"

namespace asofdb {

// An expression's values over a range of its column, for rows in no order. The range is cut into
// equal cells. Most of them are plateaus, and a row in one of those is looked up.
class PlateauGrid {
 public:
  static constexpr uint32_t max_cells = 8192;

  // Nothing if the buckets are too many for the cells.
  static std::optional<PlateauGrid> make(Plateaus& plateaus, IntegerRange range);

  // The column is flat and has no NULL. `evaluate_rest` is given its rows that lie in no plateau.
  Vector look_up(const Vector& column,
                 const std::function<Vector(const Vector&)>& evaluate_rest) const;

 private:
  static constexpr uint16_t no_entry = 0xffff;

  PlateauGrid(int64_t first, int cell_bits) : first_(first), cell_bits_(cell_bits) {}

  int64_t first_;
  int cell_bits_;
  std::vector<uint16_t> entry_of_cell_;  // with one more, for all that is outside the range
  Vector entries_;
};

}  // namespace asofdb

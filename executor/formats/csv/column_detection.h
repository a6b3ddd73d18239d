#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "executor/formats/csv/csv_column.h"
#include "executor/formats/csv/csv_options.h"
#include "executor/formats/csv/table_rows.h"

namespace asofdb {

// The readings that suit every value seen so far in one column.
struct ColumnProfile {
  // A value that two readings take differently.
  struct Example {
    std::string value;
    std::string place;
  };

  // For the current row of `rows`.
  void add(std::string_view value, const TableRows& rows, const CsvLayout& layout);
  bool is_text() const {
    return !may_be_boolean && !may_be_time && !numbers[0] && !numbers[1] && date_orders == 0;
  }

  bool has_values = false;
  bool has_digits = false;
  bool may_be_boolean = true;
  bool may_be_time = true;
  // By DecimalMark.
  std::array<std::optional<NumberKind>, 2> numbers = {NumberKind::Integer, NumberKind::Integer};
  bool has_commas = false;
  bool fits_float8 = true;
  // A bit for each DateOrder.
  unsigned date_orders = 7;
  bool has_times = false;
  bool has_zones = false;
  bool has_nanoseconds = false;
  std::optional<Example> doubtful;
};

// Throws 22023 where the values leave the decimal mark or the order of day and month in doubt.
std::vector<CsvColumn> choose_columns(std::span<const ColumnProfile> profiles,
                                      const CsvLayout& layout, const CsvOptions& options);

}  // namespace asofdb

#include "storage/table/sorted_rows.h"

#include <algorithm>
#include <array>

#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"

namespace asofdb {
namespace {

// The first of the rows with at least this value, or their end. The values lie between the bounds.
// Times and serial numbers rise about evenly, so each round reads a few rows around the place that
// the bounds suggest, and the middle one, which limits the number of rounds.
uint32_t first_row_from(const ColumnData& column, RowRange rows, Int128 least, Int128 greatest,
                        Int128 sought) {
  if (sought <= least) return rows.begin;
  if (sought > greatest) return rows.end;
  while (rows.size() > 0) {
    const int64_t size = rows.size();
    const auto guess = static_cast<int64_t>(static_cast<double>(sought - least) /
                                            static_cast<double>(greatest - least + 1) * size);
    const int64_t margin = size / 64 + 1;
    const std::array<int64_t, 4> places{guess - margin, guess, guess + margin, size / 2};
    std::array<uint32_t, places.size()> tried{};
    for (size_t i = 0; i < places.size(); ++i) {
      tried[i] = rows.begin + std::clamp<int64_t>(places[i], 0, size - 1);
    }
    const Vector values = column.gather(tried);
    dispatch_integer(values.layout(), [&]<typename T>(T) {
      for (uint32_t i = 0; i < tried.size(); ++i) {
        if (tried[i] < rows.begin || tried[i] >= rows.end) continue;
        const T value = values.at<T>(i);
        (value < sought ? least : greatest) = value;
        (value < sought ? rows.begin : rows.end) = tried[i] + (value < sought ? 1 : 0);
      }
    });
  }
  return rows.begin;
}

// The least value that may pass, and the one after the greatest.
std::pair<Int128, Int128> passing_values(const ColumnFilter& filter, Int128 least,
                                         Int128 greatest) {
  if (!filter.values.empty()) {
    return {filter.values.front().as_integer(), filter.values.back().as_integer() + 1};
  }
  const auto& [kind, lower, upper, values] = filter;
  return {lower ? lower->value.as_integer() + (lower->inclusive ? 0 : 1) : least,
          upper ? upper->value.as_integer() + (upper->inclusive ? 1 : 0) : greatest + 1};
}

}  // namespace

RowRange rows_that_may_pass(const Segment& segment, std::span<const ColumnTest> tests) {
  RowRange rows{0, segment.row_count()};
  for (const auto& [column, filter] : tests) {
    if (segment.test(column, *filter) != FilterOutcome::SomeRows) continue;
    const ColumnStats stats = segment.stats(column);
    const Type type = stats.min.type();
    if (!stats.is_sorted || !is_own_comparable(type) || !has_spans(type)) continue;
    const ColumnDataPtr values = segment.cached(column);
    if (!values) continue;
    const Int128 least = stats.min.as_integer();
    const Int128 greatest = stats.max.as_integer();
    const auto [first, end] = passing_values(*filter, least, greatest);
    rows.begin = first_row_from(*values, rows, least, greatest, first);
    rows.end = first_row_from(*values, rows, std::max(least, first - 1), greatest, end);
  }
  return rows;
}

}  // namespace asofdb

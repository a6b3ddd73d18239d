#include "storage/part/merged_stats.h"

#include "common/types/comparable.h"

namespace asofdb {

void MergedStats::add(const ColumnStats& more, uint64_t more_rows) {
  const bool had_rows = row_count > 0;
  const bool had_values = stats.null_count < row_count;
  const uint64_t null_count = stats.null_count + more.null_count;
  row_count += more_rows;
  if (!had_values) {
    stats = more;
    stats.is_sorted = more.is_sorted && !had_rows;
  } else if (more.null_count == more_rows) {
    stats.is_sorted = false;
  } else if (stats.min.is_null() || more.min.is_null()) {
    stats = {Value::null(more.min.type()), Value::null(more.min.type())};
  } else {
    stats.is_sorted = stats.is_sorted && more.is_sorted && compare_values(stats.max, more.min) <= 0;
    stats.spans = merged_spans(stats, more);
    if (compare_values(more.min, stats.min) < 0) stats.min = more.min;
    if (compare_values(more.max, stats.max) > 0) stats.max = more.max;
  }
  stats.null_count = null_count;
  stats.near_order = nullptr;
}

}  // namespace asofdb

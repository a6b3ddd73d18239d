#pragma once

#include "executor/temporal/range_shape.h"

// What one side of a join on a TimeRange tells of the rows that the other needs. Operands that are
// not plain columns get no filter.
namespace asofdb {

// From the times within any left row's range, and the greatest of their limits on ends.
void add_right_range_filters(const RangeShape& shape, OrdinalRange times, Ordinal end_limit,
                             const Settings& settings, RuntimeFilters& filters);
// From the left side's own times.
void add_right_filters_around(const RangeShape& shape, OrdinalRange left_times,
                              const Settings& settings, RuntimeFilters& filters);
// From the times of the right rows, and the least of their ends.
void add_left_range_filters(const RangeShape& shape, OrdinalRange times, Ordinal least_end,
                            const Settings& settings, RuntimeFilters& filters);

}  // namespace asofdb

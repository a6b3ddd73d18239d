#pragma once

#include <cstdint>

namespace asofdb {

// SQL's width_bucket: 0 below `low`, 1 to `count` between the bounds, and one more from `high` on.
int32_t float_width_bucket(double value, double low, double high, int32_t count);

}  // namespace asofdb

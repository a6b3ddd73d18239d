#include "functions/math/width_bucket.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/error.h"
#include "functions/math/math_errors.h"

namespace asofdb {

int32_t float_width_bucket(double value, double low, double high, int32_t count) {
  const auto invalid = [](const char* message) {
    return SqlError(SqlState::InvalidArgumentForWidthBucket, message);
  };
  if (count <= 0) throw invalid("count must be greater than zero");
  if (std::isnan(value) || std::isnan(low) || std::isnan(high)) {
    throw invalid("operand, lower bound, and upper bound cannot be NaN");
  }
  if (std::isinf(low) || std::isinf(high)) throw invalid("lower and upper bounds must be finite");
  if (low == high) throw invalid("lower bound cannot equal upper bound");
  if (low > high) return float_width_bucket(-value, -low, -high, count);
  if (value < low) return 0;
  if (value >= high) {
    if (count == std::numeric_limits<int32_t>::max()) throw_integer_overflow(sizeof(count));
    return count + 1;
  }
  double position = count * (value - low) / (high - low);
  if (!std::isfinite(position) || std::isinf(high - low)) {
    position = count * ((value / 2 - low / 2) / (high / 2 - low / 2));
  }
  return static_cast<int32_t>(std::min<double>(position, count - 1)) + 1;
}

}  // namespace asofdb

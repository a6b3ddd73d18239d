#include "executor/rows/integer_range.h"

#include <tuple>

#include "common/vector/integer_runs.h"

namespace asofdb {

IntegerRange range_of(const Vector& values, uint32_t begin, uint32_t end) {
  if (values.is_constant()) end = std::min(end, begin + 1);
  return dispatch_integer(values.layout(), [&]<typename T>(T) {
    T min = std::numeric_limits<T>::max();
    T max = std::numeric_limits<T>::min();
    const auto add = [&](T value) {
      min = value < min ? value : min;
      max = value > max ? value : max;
    };
    if (values.is_flat() && !values.may_have_nulls()) {
      const T* flat = values.values<T>();
      if constexpr (std::is_same_v<T, int64_t>) {
        std::tie(min, max) = extremes_of({flat + begin, flat + end});
      } else {
        for (size_t row = begin; row < end; ++row) add(flat[row]);
      }
    } else {
      for (uint32_t row = begin; row < end; ++row) {
        if (!values.is_null(row)) add(values.at<T>(row));
      }
    }
    return min > max ? IntegerRange{} : IntegerRange{min, max};
  });
}

}  // namespace asofdb

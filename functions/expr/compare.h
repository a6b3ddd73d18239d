#pragma once

#include <type_traits>

#include "common/vector/vector.h"
#include "functions/expr/expr.h"

namespace asofdb {

// PostgreSQL's order, without branches: NaN equals itself and is greater than every other float.
template <typename T>
bool sql_equal(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<int>(a == b) | (__builtin_isnan(a) & __builtin_isnan(b));
  } else {
    return a == b;
  }
}

template <typename T>
bool sql_less(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<int>(!(a >= b)) & static_cast<int>(!__builtin_isnan(a));
  } else {
    return a < b;
  }
}

// Row by row, for vectors of one orderable type, of any shape and of the same size.
Vector compare_vectors(CompareOp op, const Vector& left, const Vector& right);

}  // namespace asofdb

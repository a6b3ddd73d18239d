#pragma once

#include <cmath>

#include "common/error.h"

namespace asofdb {

[[noreturn]] void throw_integer_overflow(size_t width);
[[noreturn]] void throw_zero_divisor();
[[noreturn]] void throw_float_overflow();
[[noreturn]] void throw_float_underflow();

// A float result may be infinite, or zero, only where its operands explain that.
template <typename T>
T checked_float(T result, bool may_be_infinite, bool may_be_zero = true) {
  if (std::isinf(result) && !may_be_infinite) throw_float_overflow();
  if (result == 0 && !may_be_zero) throw_float_underflow();
  return result;
}

}  // namespace asofdb

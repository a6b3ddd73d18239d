#include "functions/math/math_errors.h"

namespace asofdb {

void throw_integer_overflow(size_t width) {
  const char* name = width == 2 ? "smallint" : width == 4 ? "integer" : "bigint";
  throw SqlError(SqlState::NumericValueOutOfRange, "{} out of range", name);
}

void throw_zero_divisor() {
  throw SqlError(SqlState::DivisionByZero, "division by zero");
}

void throw_float_overflow() {
  throw SqlError(SqlState::NumericValueOutOfRange, "value out of range: overflow");
}

void throw_float_underflow() {
  throw SqlError(SqlState::NumericValueOutOfRange, "value out of range: underflow");
}

}  // namespace asofdb

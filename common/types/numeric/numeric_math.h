#pragma once

#include <cstdint>

#include "common/types/numeric/numeric.h"

// Correctly rounded, with PostgreSQL's result scales and errors.
namespace asofdb {

Numeric numeric_sqrt(const Numeric& value);
Numeric numeric_exp(const Numeric& value);
Numeric numeric_ln(const Numeric& value);
Numeric numeric_log(const Numeric& base, const Numeric& value);
Numeric numeric_power(const Numeric& base, const Numeric& exponent);

Numeric numeric_gcd(const Numeric& a, const Numeric& b);
Numeric numeric_factorial(int64_t number);

}  // namespace asofdb

#pragma once

#include "functions/scalar_function.h"

// Kernels for two numerics of any layout. Those with a plain result, which may be long, compute
// nearly every row in registers: all whose coefficients fit 64 bits.
namespace asofdb {

Vector add_numerics(const ScalarCall& call);
Vector subtract_numerics(const ScalarCall& call);
Vector multiply_numerics(const ScalarCall& call);

}  // namespace asofdb

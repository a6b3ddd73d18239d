#pragma once

#include "functions/scalar_function.h"

namespace asofdb {

// Makes the function take the elements of its last argument as so many arguments. A NULL array
// gives NULL, unless it counts as an empty one.
void spread_last_argument(ScalarFunction& function, bool null_counts_as_empty);

}  // namespace asofdb

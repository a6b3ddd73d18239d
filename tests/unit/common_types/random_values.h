#pragma once

#include <random>
#include <vector>

#include "common/vector/value.h"

namespace asofdb {

// A sample of each type that has an input function, arrays included.
std::vector<Type> sample_types();

// Not NULL. Extremes, and values of every magnitude, are likely.
Value random_value(Type type, std::mt19937_64& random);

}  // namespace asofdb

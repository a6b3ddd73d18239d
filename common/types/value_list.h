#pragma once

#include <vector>

#include "common/vector/value.h"

namespace asofdb {

// Puts values of one type, none NULL, in the order of compare_values, and keeps one of each.
void sort_distinct(std::vector<Value>& values);

}  // namespace asofdb

#pragma once

#include <cstdint>

#include "planner/plan/incremental_view.h"

namespace asofdb {

// Of the definitions that can change the result of the view's query while no row changes, so that
// no journal tells: the columns that make up a whole row, and the labels of enums. Zero if the
// query depends on neither.
uint64_t definitions_hash(const IncrementalView& view);

}  // namespace asofdb

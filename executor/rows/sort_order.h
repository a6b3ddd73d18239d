#pragma once

#include <vector>

#include "executor/rows/sort_fields.h"

namespace asofdb {

// The numbers of `size` rows in the order of the keys. Rows with equal keys keep their order.
Task<PodArray<uint32_t>> sort_order(std::vector<SortColumn> keys, uint32_t size,
                                    OperatorContext context);

}  // namespace asofdb

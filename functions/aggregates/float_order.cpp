#include "functions/aggregates/float_order.h"

#include <hwy/contrib/sort/vqsort.h>

namespace asofdb {

void sort_order_keys(std::span<int64_t> keys) {
  thread_local const hwy::Sorter sorter;
  sorter(keys.data(), keys.size(), hwy::SortAscending());
}

}  // namespace asofdb

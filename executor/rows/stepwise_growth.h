#pragma once

#include <algorithm>

#include "common/memory/buffer.h"
#include "executor/pipeline/operator_context.h"

namespace asofdb {

// How much memory to touch between checks for cancellation, when a large structure grows.
constexpr size_t growth_step_bytes = size_t{1} << 20;

// Like PodArray::reserve, without holding a worker for as long as a large copy takes.
template <typename T>
Task<void> reserve_in_steps(PodArray<T>& array, size_t capacity, MemoryPool* pool,
                            OperatorContext context) {
  if (capacity <= array.capacity()) co_return;
  PodArray<T> larger(pool);
  larger.reserve(capacity);
  co_await context.in_steps(
      array.size(), growth_step_bytes / sizeof(T),
      [&](size_t begin, size_t end) { larger.append({&array[begin], end - begin}); });
  array = std::move(larger);
}

}  // namespace asofdb

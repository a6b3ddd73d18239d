#pragma once

#include <cstddef>

// Large buffers come straight from the kernel, on huge pages, and some are kept for reuse: faulting
// in fresh pages can cost a query as much as filling them. Thread-safe.
namespace asofdb {

constexpr size_t large_allocation_bytes = size_t{2} << 20;

// Throws std::bad_alloc.
void* allocate_large(size_t size);
void free_large(void* memory, size_t size);

// How much freed memory may be kept. No pool is charged for it, so keep it to a fraction of the
// memory limit. It starts at zero.
void set_large_allocation_reserve(size_t bytes);
// How much is kept now.
size_t large_allocation_reserve_bytes();

}  // namespace asofdb

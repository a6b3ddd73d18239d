#include "common/memory/unwritten.h"

#ifndef NDEBUG

#include <valgrind/memcheck.h>

#include <algorithm>
#include <cstring>

namespace asofdb {

void mark_unwritten(void* memory, size_t size) {
  // Filling more would make all of a large, sparsely used buffer resident.
  constexpr size_t max_filled_bytes = size_t{2} << 20;
  std::memset(memory, 0xA5, std::min(size, max_filled_bytes));
  VALGRIND_MAKE_MEM_UNDEFINED(memory, size);
}

void check_written(const void* memory, size_t size) {
  VALGRIND_CHECK_MEM_IS_DEFINED(memory, size);
}

}  // namespace asofdb

#endif

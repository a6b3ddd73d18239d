#include "common/memory/unwritten.h"

#ifndef NDEBUG

#ifdef ASOFDB_HAS_VALGRIND
#include <valgrind/memcheck.h>
#endif

#include <algorithm>
#include <cstring>

namespace asofdb {

void mark_unwritten(void* memory, size_t size) {
  // Filling more would make all of a large, sparsely used buffer resident.
  constexpr size_t max_filled_bytes = size_t{2} << 20;
  std::memset(memory, 0xA5, std::min(size, max_filled_bytes));
#ifdef ASOFDB_HAS_VALGRIND
  VALGRIND_MAKE_MEM_UNDEFINED(memory, size);
#endif
}

void check_written([[maybe_unused]] const void* memory, [[maybe_unused]] size_t size) {
#ifdef ASOFDB_HAS_VALGRIND
  VALGRIND_CHECK_MEM_IS_DEFINED(memory, size);
#endif
}

}  // namespace asofdb

#endif

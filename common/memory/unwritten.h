#pragma once

#include <cstddef>

// Makes a read of memory that was never written show in debug builds, and in their runs under
// valgrind. Both functions are empty in a release build.
namespace asofdb {

#ifdef NDEBUG

inline void mark_unwritten(void* /*memory*/, size_t /*size*/) {}
inline void check_written(const void* /*memory*/, size_t /*size*/) {}

#else

// Fresh memory tends to hold zeros, and reused memory old values, both of which pass for results.
// This fills it with bytes that make a huge number or a wild pointer, and has valgrind forget them.
void mark_unwritten(void* memory, size_t size);
// Has valgrind report any unwritten byte now, rather than only if it later decides a branch.
void check_written(const void* memory, size_t size);

#endif

}  // namespace asofdb

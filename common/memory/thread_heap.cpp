#include "common/memory/thread_heap.h"

// Null in a program that is not linked with mimalloc.
extern "C" [[gnu::weak]] void mi_collect(bool force) noexcept;

namespace asofdb {

void collect_thread_heap() {
  if (mi_collect != nullptr) mi_collect(false);
}

}  // namespace asofdb

#include "common/memory/thread_bound.h"

#include "common/error.h"

namespace asofdb {

void ThreadBound::check_none() {
  const bool no_thread_local_guard_crosses_co_await = count_ == 0;
  ASOFDB_CHECK(no_thread_local_guard_crosses_co_await);
}

}  // namespace asofdb

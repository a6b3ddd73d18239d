#pragma once

#include <cstddef>
#include <functional>

#include "common/async/scheduler.h"

namespace asofdb {

// Calls `body`, which must not throw, for each index below `count`. This is `parallel_for` for a
// caller that cannot suspend: it takes part, and waits only for calls that workers have begun.
void share_calls(Scheduler& scheduler, size_t count, const std::function<void(size_t)>& body);

}  // namespace asofdb

#pragma once

#include <functional>

#include "common/async/scheduler.h"

namespace asofdb {

// One worker that makes its own blocking calls, so that a session's calls come in a fixed order.
Scheduler& test_scheduler();

// Runs `job` to its end. It is held up before the blocking call with this number, counted from
// zero, while this thread runs `meanwhile`. False if it makes fewer calls. Throws what either does.
bool interleave(Task<void> job, size_t call, const std::function<void()>& meanwhile);

}  // namespace asofdb

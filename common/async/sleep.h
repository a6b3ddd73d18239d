#pragma once

#include "common/async/cancellation.h"
#include "common/async/scheduler.h"

// Both throw the reason if `cancellation`, which may be null, is set first.
namespace asofdb {

// Holds no thread.
Task<void> sleep_until(Scheduler& scheduler, Instant deadline, Cancellation* cancellation);

// For code that cannot suspend. A thread of the pool is replaced for as long as it waits.
void block_until(Clock& clock, Instant deadline, Cancellation* cancellation);

}  // namespace asofdb

#pragma once

#include <functional>

#include "common/async/cancellation.h"
#include "common/async/scheduler.h"

namespace asofdb {

// For a long call that cannot check for cancellation. Runs it on a worker and passes on what it
// throws. A cancellation ends the wait at once and leaves the call to finish unheeded, so it must
// own all that it uses.
Task<void> run_abandonable(Scheduler& scheduler, std::function<void()> call,
                           Cancellation& cancellation);

}  // namespace asofdb

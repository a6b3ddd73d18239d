#pragma once

#include <functional>

#include "executor/pipeline/pipeline.h"

namespace asofdb {

// Makes one batch, which may be empty, from another.
using BatchStep = std::function<Batch(Batch)>;

// Adds a step that all the workers share. A serial one sees the rows in order, on one worker.
void append_step(Stream& stream, BatchStep step, bool is_serial = false);

}  // namespace asofdb

#pragma once

#include <memory>

#include "common/async/scheduler.h"
#include "executor/formats/byte_stream.h"

namespace asofdb {

// Passes on to `output` one gzip stream of what it is given. It compresses off the workers.
std::unique_ptr<ByteOutput> gzipped(std::unique_ptr<ByteOutput> output, Scheduler& scheduler);

}  // namespace asofdb

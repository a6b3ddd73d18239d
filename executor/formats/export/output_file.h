#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "common/async/scheduler.h"
#include "executor/formats/byte_stream.h"

namespace asofdb {

enum class Durability : uint8_t { SyncOnClose, LeftToCaller };

// A file that appears whole, on `close`, or not at all: see Replacement. A device or pipe is
// written directly. `path` has been resolved by FileAccess. Writes run off the workers.
std::unique_ptr<ByteOutput> create_file(std::string path, Scheduler& scheduler,
                                        Durability durability = Durability::SyncOnClose);

}  // namespace asofdb

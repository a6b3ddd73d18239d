#pragma once

#include <memory>
#include <string>

#include "common/async/scheduler.h"
#include "executor/formats/byte_stream.h"
#include "executor/formats/compression/codecs.h"

namespace asofdb {

// Passes on to `output` what it is given, compressed off the workers. In a zip archive that is one
// file called `name`.
std::unique_ptr<ByteOutput> compressed(std::unique_ptr<ByteOutput> output, const FileCodec& codec,
                                       const std::string& name, Scheduler& scheduler);

}  // namespace asofdb

#pragma once

#include "executor/open_stream.h"

namespace asofdb {

// Reads a table in the order written, applying its filters and the context's run-time ones.
Task<Stream> open_scan(const Scan& scan, OpenContext context);

}  // namespace asofdb

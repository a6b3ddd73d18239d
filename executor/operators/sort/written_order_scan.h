#pragma once

#include "executor/open_stream.h"

namespace asofdb {

// A scan that honours `keeps_written_order`. It sorts by row id, unless the rows lie in that order.
Task<Stream> open_scan_in_wanted_order(const Scan& scan, OpenContext context);

}  // namespace asofdb

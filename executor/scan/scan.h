#pragma once

#include "executor/open_stream.h"

namespace asofdb {

// Reads a table as it is stored, applying its filters and the context's run-time ones.
Task<Stream> open_scan(const Scan& scan, OpenContext context);
// The same for these columns, rather than those that the context needs.
Task<Stream> open_scan_of(const Scan& scan, std::vector<ScanColumn> columns, OpenContext context);

}  // namespace asofdb

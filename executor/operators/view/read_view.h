#pragma once

#include "executor/open_stream.h"

namespace asofdb {

// For a scan of an IncrementalView. `hints` are as for a TableFunction. Those that compare a column
// with constants go into the scan of the stored rows and into the view's query alike.
Task<Stream> open_view(const FunctionScan& scan, ExprList hints, OpenContext context);

}  // namespace asofdb

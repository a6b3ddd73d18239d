#pragma once

#include "executor/scan/row_selector.h"

namespace asofdb {

// The values of Scan::row_id.
Vector read_row_ids(const Segment& segment, Selection selection);

}  // namespace asofdb

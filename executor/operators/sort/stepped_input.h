#pragma once

#include "executor/open_stream.h"
#include "executor/operators/input_columns.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// The input of a sort that `reads_in_steps`, as these columns, of which the one at `key_position`
// is the first key. It is read in growing ranges of that key, the first rows first, and ends with
// the range that completes the sort's top rows. Rows with equal keys keep their order.
Task<Stream> open_in_steps(const Sort& sort, InputColumns columns, uint32_t key_position,
                           OpenContext context);

}  // namespace asofdb

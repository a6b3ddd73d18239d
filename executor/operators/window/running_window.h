#pragma once

#include <optional>

#include "executor/operators/sort/sorted_batch.h"
#include "executor/operators/window/window_layout.h"

namespace asofdb {

// For a Window that `may_keep_input_order`. Ticks usually arrive in order of time, and then a state
// for each partition does without the sort. `keys` are those of the sort that follow the partition
// keys. Returns nothing, and leaves `rows` as they are, unless they ascend by those.
Task<std::optional<Stream>> try_running_window(const WindowLayout& layout, std::vector<SortBy> keys,
                                               BatchList& rows, OperatorContext context);

}  // namespace asofdb

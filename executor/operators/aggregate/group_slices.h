#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "executor/open_stream.h"

// Where one key of a GROUP BY follows the order of its table, as a bucket of time does, no group
// spans two ranges of that key. So each worker groups a slice of the table alone, in its own cache,
// and nothing is merged. Memory is then one slice's groups for each worker.
namespace asofdb {

struct GroupSlices {
  size_t key;  // among the aggregate's
  // Each value of the key passes one of these.
  std::vector<std::shared_ptr<const ColumnFilter>> ranges;
};

// Nothing if slices would not pay, or the table's order does not allow them.
Task<std::optional<GroupSlices>> plan_group_slices(const Aggregate& aggregate,
                                                   const OpenContext& context);

// Groups an input that has been given a run-time filter on the key.
using GroupSlice = std::function<Task<std::shared_ptr<Source>>(OpenContext context)>;

// The groups of all slices, in no order. The key is at `key_position` in them.
std::shared_ptr<Source> open_group_slices(const Aggregate& aggregate, GroupSlices slices,
                                          uint32_t key_position, GroupSlice group,
                                          OpenContext context);

}  // namespace asofdb

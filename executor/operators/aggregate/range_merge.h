#pragma once

#include <memory>
#include <span>

#include "executor/operators/aggregate/group_table.h"
#include "executor/pipeline/pipeline.h"

namespace asofdb {

// The groups of tables that all have ascending keys, as if their rows came in this order. Workers
// take turns at an ordered input, so most ranges of keys are in one table and are read from there.
// `owner` keeps the shape and the tables alive.
std::shared_ptr<Source> merge_by_range(const GroupShape& shape,
                                       std::span<const std::unique_ptr<GroupTable>> tables,
                                       std::shared_ptr<const void> owner, OperatorContext context);

}  // namespace asofdb

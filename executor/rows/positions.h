#pragma once

#include <span>
#include <vector>

#include "common/vector/vector.h"
#include "planner/plan/plan_node.h"

namespace asofdb {

// Places of columns within a batch.
using Positions = std::vector<uint32_t>;

// Where each of `wanted` is among `columns`, which must have them all.
Positions positions_of(std::span<const ColumnId> wanted, const ColumnList& columns);
// 0, 1, ... up to `count`.
Positions first_positions(size_t count);
// Those of `columns` that are in `wanted`.
ColumnList columns_among(const ColumnList& columns, const ColumnSet& wanted);

Batch pick(const Batch& batch, const Positions& positions);
std::vector<Type> pick(const std::vector<Type>& types, const Positions& positions);

// Unless it is there already.
void add_position(Positions& positions, uint32_t position);

}  // namespace asofdb

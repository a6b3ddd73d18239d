#pragma once

#include <memory>

#include "executor/operators/sort/sorter.h"
#include "executor/operators/window/window_layout.h"

namespace asofdb {

// Evaluates a window over the slabs of its sort. A partition that lies within a slab is evaluated
// there. One that spans slabs is gathered first: in memory if it fits, and otherwise in pages.
Stream evaluate_window(WindowLayout layout, std::shared_ptr<SortedSlabs> slabs,
                       OperatorContext context);

}  // namespace asofdb

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "executor/pipeline/pipeline.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

// Keeps its file alive, and returns batches of at most the query's batch size.
using ExtentReader = std::function<Task<std::vector<Batch>>(SpillExtent)>;

// A source whose morsels are these extents, in this order.
std::shared_ptr<Source> make_extent_source(std::vector<SpillExtent> extents, ExtentReader read);

}  // namespace asofdb

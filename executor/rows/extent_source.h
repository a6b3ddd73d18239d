#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "executor/pipeline/pipeline.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

// Returns batches of at most the query's batch size. Workers call it side by side.
using MorselReader = std::function<Task<std::vector<Batch>>(MorselIndex)>;

// A source of `count` morsels, each of which is read whole when it is claimed.
std::shared_ptr<Source> make_morsel_source(size_t count, MorselReader read);

// Adds the rows to `batches`, at most `batch_rows` to a batch.
void append_slices(const Batch& rows, uint32_t batch_rows, std::vector<Batch>& batches);

// Copies the columns of a batch that was read from disk, except strings. A BatchList copies only
// strings, so the others would keep the whole extent in memory beside what the list accounts for.
Batch detached_from_extent(Batch batch);

// Keeps its file alive, and returns batches of at most the query's batch size.
using ExtentReader = std::function<Task<std::vector<Batch>>(SpillExtent)>;

// A source whose morsels are these extents, in this order.
std::shared_ptr<Source> make_extent_source(std::vector<SpillExtent> extents, ExtentReader read);

}  // namespace asofdb

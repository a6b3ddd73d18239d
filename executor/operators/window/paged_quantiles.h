#pragma once

#include <functional>
#include <memory>

#include "executor/operators/window/frame_quantiles.h"
#include "executor/operators/window/paged_rows.h"

namespace asofdb {

// The frames of a page's rows.
using FindPageFrames = std::function<Task<std::vector<PlaceRanges>>(const RowPage&)>;

// A quantile call's result for each of the rows, as one column. It takes bounded memory, however
// long the frames are. The arguments must outlive the task.
Task<std::unique_ptr<PagedRows>> quantiles_in_pages(const PlacedWindowCall& call,
                                                    const PagedRows& rows,
                                                    FindPageFrames find_frames,
                                                    OperatorContext context);

}  // namespace asofdb

#pragma once

#include <memory>

#include "executor/operators/window/paged_rows.h"
#include "executor/operators/window/window_layout.h"

// A window over one partition that does not fit in memory.
namespace asofdb {

// Somewhere for the partition's rows, which can answer what the calls will ask.
std::unique_ptr<PagedRows> make_window_pages(const WindowLayout& layout, OperatorContext context);

// For after the last row has been added. Workers compute the results a page at a time, and read
// only the pages in which the frames of that page begin and end.
Task<Stream> evaluate_in_pages(std::shared_ptr<const WindowLayout> layout,
                               std::unique_ptr<PagedRows> rows, OperatorContext context);

}  // namespace asofdb

#pragma once

#include "executor/open_stream.h"

namespace asofdb {

Task<Stream> open_sort(const Sort& sort, OpenContext context);

// For a reader that keeps only the first row of each group of equal `group_keys` leading keys. The
// other rows may be left out.
Task<Stream> open_sort_for_first_rows(const Sort& sort, size_t group_keys, OpenContext context);

}  // namespace asofdb

#pragma once

#include "executor/operators/sort/sorter.h"

namespace asofdb {

// The first `count` rows, at least one, of the stable order, holding few more than that at a time.
// If even those do not fit in memory they spill, and later rows may then follow them.
Task<std::shared_ptr<SortedSlabs>> top_rows(Stream stream, SortSpec spec, uint32_t count,
                                            OperatorContext context);

}  // namespace asofdb

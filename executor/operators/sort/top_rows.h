#pragma once

#include "executor/operators/sort/sorter.h"

namespace asofdb {

// The first `count` rows, at least one, of the stable order, holding few more than that at a time.
// They have one more column than the spec, after its own.
Task<std::shared_ptr<SortedSlabs>> top_rows(Stream stream, SortSpec spec, uint32_t count,
                                            OperatorContext context);

}  // namespace asofdb

#pragma once

#include <vector>

#include "executor/temporal/input_chain.h"

namespace asofdb {

// The input as chains whose rows together are its own, so that a table under each can be read in
// place: one for each branch of a UNION ALL, in written order. With `may_reorder`, also one for
// each row of a short list that a table is crossed with, such as the offsets of markouts, which is
// read now. Any other input is its own only branch.
Task<std::vector<InputChain>> input_branches(InputChain input, bool may_reorder,
                                             OpenContext context);

}  // namespace asofdb

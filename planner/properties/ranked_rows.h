#pragma once

#include <cstdint>
#include <optional>

#include "planner/plan/window_node.h"

namespace asofdb {

// How many rows of each partition, with their peers, a filter above the window may pass.
std::optional<uint32_t> ranked_rows_needed(const Window& window, const ExprList& conjuncts);

}  // namespace asofdb

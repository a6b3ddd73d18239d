#pragma once

#include <optional>

#include "common/settings.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// A key that rises with a column of one scan, so that a run-time filter on a range of the key makes
// that scan skip blocks, and nothing else on the way costs much.
struct ScannedKey {
  const Scan* scan;
  uint32_t position;  // of the column in its table
  ExprPtr key;        // of that column
  bool passes_join = false;
};

// `key` reads the columns of `node`.
std::optional<ScannedKey> trace_to_scan(const PlanNode& node, const ExprPtr& key,
                                        const Settings& settings);

}  // namespace asofdb

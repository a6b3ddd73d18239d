#pragma once

#include <cstdint>
#include <vector>

#include "catalog/schema/catalog.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

// The positions of the columns that the node's updates may give another value.
std::vector<uint32_t> changed_columns(const Modify& node);

// Whether ON CONFLICT DO UPDATE can free or take a key, and so decide a later row's fate.
bool conflict_moves_keys(const Modify& node, const Catalog& catalog);

}  // namespace asofdb

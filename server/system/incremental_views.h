#pragma once

#include "catalog/schema/virtual_table.h"

namespace asofdb {

// asofdb_incremental_views, and TimescaleDB's list of continuous aggregates.
void add_incremental_view_lists(VirtualTableRegistry& registry);

}  // namespace asofdb

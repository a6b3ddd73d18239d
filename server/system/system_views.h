#pragma once

namespace asofdb {

class VirtualTableRegistry;

// The views of pg_catalog that show sessions and their state, such as pg_stat_activity.
void add_system_views(VirtualTableRegistry& registry);

}  // namespace asofdb

#pragma once

namespace asofdb {

class VirtualTableRegistry;

// The views of pg_catalog that show the running server, such as pg_stat_activity.
void add_system_views(VirtualTableRegistry& registry);

}  // namespace asofdb

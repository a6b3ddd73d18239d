#pragma once

#include "catalog/schema/virtual_table.h"

namespace asofdb {

class FunctionRegistry;

// pg_stat_database and the other views of the whole server's work, for monitoring tools.
void add_statistics_views(VirtualTableRegistry& registry);
// The functions of log positions, which those tools call beside them.
void add_log_position_functions(FunctionRegistry& registry);

}  // namespace asofdb

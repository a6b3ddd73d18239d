#pragma once

#include "catalog/schema/virtual_table.h"

// TimescaleDB's functions, and the views of its schema timescaledb_information.
namespace asofdb {

class FunctionRegistry;

void add_hypertable_functions(FunctionRegistry& registry);
void add_hypertable_views(VirtualTableRegistry& registry);

}  // namespace asofdb

#pragma once

#include <memory>

#include "catalog/schema/virtual_table.h"
#include "planner/plan/table_function.h"

namespace asofdb {

// Lets a plan scan a virtual table, whose rows are computed each time the scan is opened.
std::shared_ptr<const TableFunction> virtual_table_function(
    std::shared_ptr<const VirtualTable> table);

}  // namespace asofdb

#pragma once

#include "catalog/schema/catalog.h"
#include "storage/records/store_state.h"

namespace asofdb {

// Adds to the error about a damaged file the table, the span of time and the way out.
SqlError name_damaged_rows(const Catalog& catalog, const SqlError& error, const DamagedRows& rows);

}  // namespace asofdb

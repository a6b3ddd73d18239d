#pragma once

#include "catalog/context/catalog_context.h"
#include "catalog/system/system_table.h"

namespace asofdb {

constexpr Oid sql_language_oid = 14;

// The rows of pg_proc for what users have created.
void add_routine_rows(const CatalogContext& context, SystemRows& rows);

}  // namespace asofdb

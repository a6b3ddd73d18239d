#pragma once

#include <cstdint>
#include <vector>

#include "planner/binder/scope.h"

namespace pg_query {
class OnConflictClause;
}

namespace asofdb {

// The unique indexes whose conflicts ON CONFLICT handles, as positions among the table's. The
// scope names the table's row, whose columns are `row`. Throws 42P10 or 42704 if the clause asks
// for an index and there is none.
std::vector<uint32_t> infer_arbiters(QueryScope& scope, const pg_query::OnConflictClause& conflict,
                                     const TablePtr& table, const ColumnList& row);

}  // namespace asofdb

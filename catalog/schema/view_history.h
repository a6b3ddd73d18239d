#pragma once

#include <memory>
#include <vector>

#include "catalog/schema/catalog.h"

// pg_dump leaves out the rows of a materialized view, but those before an incremental view's
// horizon cannot be computed again. So a view that has a horizon also has a history table, with the
// view's columns and one more. Reading it gives the bounds of the history, and then the view's rows
// there. The first bounds are a row with nothing but the horizon, in that last column. Each kept
// span has a row with its first time, and its end in the last column. The table stores only the
// rows that a restore inserts, until REFRESH moves them into the view.
namespace asofdb {

// Null if the view has none.
TablePtr history_table_of(const Catalog& catalog, Oid view);

// `time` is the type of the view's time column.
std::vector<ColumnDefinition> history_columns(const TableDefinition& view, Type time);

// One for the view, with no oid or storage yet. Whoever may read the view may read it.
std::shared_ptr<TableDefinition> make_history_table(const Catalog& catalog,
                                                    const TableDefinition& view, Type time);

}  // namespace asofdb

#pragma once

#include <span>
#include <string>

#include "functions/resolve.h"
#include "server/ddl/ddl_context.h"
#include "storage/part/part.h"

// Partitions as TimescaleDB's functions show and drop them. It calls them chunks, and a table that
// has a time column a hypertable.
namespace asofdb {

// Throws 42809 unless it is a table with a time column.
void require_hypertable(const CatalogObject& relation);
const ColumnDefinition& time_column_of(const TableDefinition& table);

// Where a partition starts, and where the next would. Beyond the type's range they are infinities.
// Integers are int8.
Value chunk_start(const TableDefinition& table, TimeBounds partition);
Value chunk_end(const TableDefinition& table, TimeBounds partition);
// Such as "readings [2024-01-01, 2024-01-08)", whatever the session's settings.
std::string chunk_name(const TableDefinition& table, TimeBounds partition);

// Of the table's time column, from a time or an interval before now. Throws 22023 for another type.
Int128 time_meant_by(const Value& given, const TableDefinition& table,
                     const ResolveContext& context);

// Drops these partitions, which are the oldest, from a table that is locked. It is the same expiry
// as retention: the table's incremental views keep what they have made of the rows.
Task<void> expire_chunks(Ddl& ddl, TablePtr table, std::span<const TimeBounds> partitions);
// Deletes the rows of these partitions, which are neighbours, from a table that is locked.
Task<void> delete_chunks(Ddl& ddl, TablePtr table, std::span<const TimeBounds> partitions);

}  // namespace asofdb

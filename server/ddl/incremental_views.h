#pragma once

#include <optional>
#include <string>

#include "server/ddl/ddl_context.h"

// The storage parameters of incremental views, in our spelling and TimescaleDB's, and those of
// their history tables.
namespace asofdb {

// From the WITH (...) of CREATE MATERIALIZED VIEW. Nothing for a plain one.
std::optional<IncrementalOptions> incremental_options_in(const Ddl& ddl,
                                                         const pg::IntoClause& into);
// For a new one in the transaction's catalog. Throws unless its query and its retention can be
// kept.
void check_incremental_view(Ddl& ddl, const TablePtr& view);

// These take a materialized view that is locked.
// SET or RESET of its options.
void change_materialized_view_options(Ddl& ddl, Oid view, const pg::AlterTableCmd& command);
void set_view_retention(Ddl& ddl, Oid view, std::optional<std::string> retention);
// Moves the rows of a restore into it, and computes all from its horizon on again. Returns how many
// rows that gave.
Task<uint64_t> refresh_incremental_view(Ddl& ddl, Oid view);

// WITH (history_of = 'view'), which is how a dump creates a history table. The table is locked.
Task<void> make_history_table_of(Ddl& ddl, Oid table, std::string view_name);
// Throws 42809 if it is a history table.
void refuse_for_history_table(const RelationDefinition& relation, std::string_view action);

// CALL refresh_continuous_aggregate.
Task<void> call_refresh_continuous_aggregate(Ddl& ddl, const pg::FuncCall& call);
// Throws 42809 unless it is an incremental view.
void require_incremental_view(const CatalogObject& relation);

}  // namespace asofdb

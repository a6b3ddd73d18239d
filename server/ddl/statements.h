#pragma once

#include <string>

#include "server/ddl/ddl_context.h"

// The statements that execute_ddl dispatches to.
namespace asofdb {

Task<void> create_table(Ddl& ddl, const pg::CreateStmt& statement);
// Returns the command tag.
Task<std::string> create_table_as(Ddl& ddl, const pg::Node& query, const pg::IntoClause& into,
                                  bool if_not_exists);
Task<void> create_index(Ddl& ddl, const pg::IndexStmt& statement);
Task<void> create_view(Ddl& ddl, const pg::ViewStmt& statement);
Task<void> create_sequence(Ddl& ddl, const pg::CreateSeqStmt& statement);
Task<void> create_schema(Ddl& ddl, const pg::CreateSchemaStmt& statement);
Task<void> create_database(Ddl& ddl, const pg::CreatedbStmt& statement);

Task<void> alter_table(Ddl& ddl, const pg::AlterTableStmt& statement);
Task<void> alter_sequence(Ddl& ddl, const pg::AlterSeqStmt& statement);
Task<void> rename_object(Ddl& ddl, const pg::RenameStmt& statement);
Task<void> move_to_schema(Ddl& ddl, const pg::AlterObjectSchemaStmt& statement);
Task<void> alter_owner(Ddl& ddl, const pg::AlterOwnerStmt& statement);
Task<void> comment_on(Ddl& ddl, const pg::CommentStmt& statement);

Task<void> drop_objects(Ddl& ddl, const pg::DropStmt& statement);
Task<void> drop_database(Ddl& ddl, const pg::DropdbStmt& statement);
Task<void> truncate_tables(Ddl& ddl, const pg::TruncateStmt& statement);

Task<void> lock_tables(Ddl& ddl, const pg::LockStmt& statement);
Task<void> vacuum_tables(Ddl& ddl, const pg::VacuumStmt& statement);
Task<void> checkpoint_now(Ddl& ddl);
Task<void> call_procedure(Ddl& ddl, const pg::CallStmt& statement);

// Parts that several of them share.

// The object is locked. A table's own sequences change hands with it.
Task<void> give_to_role(Ddl& ddl, Oid object, Oid owner);
// Throws 55006 unless the database's other sessions end within a few seconds, and keeps new ones
// out until the transaction ends.
Task<void> keep_sessions_out(Ddl& ddl, const CatalogObject& database);
void require_may_create_databases(const Ddl& ddl);
// Makes the view's SQL yield the view's column names, so that a dump of it keeps them.
void name_view_results(RelationDefinition& view);
// Binds a view's query until everything that it names is locked, and so cannot have changed since.
Task<StoredQuery> bind_and_lock_query(Ddl& ddl, const pg::Node& tree);
bool reads_temporary_objects(const Catalog& catalog, const StoredQuery& query);
// Gives a view or materialized view, which has its columns, that query.
void set_defining_query(RelationDefinition& view, StoredQuery query);
// A table with no columns yet, not in the catalog. Null if it exists and may.
Task<std::shared_ptr<TableDefinition>> begin_table(Ddl& ddl, const pg::RangeVar& name,
                                                   pg::OnCommitAction on_commit,
                                                   const std::string& access_method,
                                                   bool if_not_exists);
// Gives a new table a column for each of the plan's results. The first have the listed names.
void append_result_columns(TableDefinition& table, const Plan& plan, const NodeList& names);
// SET or RESET of a view's options.
void change_view_options(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command);
// Throws 42939 for a name that starts with "pg_".
void check_schema_name(const std::string& name);

}  // namespace asofdb

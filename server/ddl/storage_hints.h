#pragma once

#include <string>

#include "server/ddl/ddl_context.h"

// What tunes PostgreSQL's heap, indexes, planner and replication, and so means nothing here. It is
// checked and accepted, but not recorded.
namespace asofdb {

// Accepts PostgreSQL's storage parameters for tables and indexes, and refuses any other.
void check_storage_option(const pg::DefElem& option);
void require_default_tablespace(const std::string& tablespace);
void check_storage_options(const NodeList& options, const std::string& tablespace);
// Both throw for one that PostgreSQL does not have.
void check_compression_method(const std::string& method);
void check_access_method(const std::string& method);

// Whether an action of ALTER TABLE is such a hint, as SET STATISTICS and REPLICA IDENTITY are.
bool is_storage_hint(const pg::AlterTableCmd& command);
void check_storage_hint(const Ddl& ddl, const RelationDefinition& relation,
                        const pg::AlterTableCmd& command);
// ALTER INDEX, apart from RENAME, has only hints.
Task<void> alter_index(Ddl& ddl, const pg::AlterTableStmt& statement);

// The name to record of an index key's operator class. Throws 42704 for one of an extension.
std::string operator_class_name(const NodeList& written);

Task<void> create_statistics(Ddl& ddl, const pg::CreateStatsStmt& statement);
// Whether it alters, drops or comments on an object of CREATE STATISTICS.
bool is_about_statistics(const pg::Node& statement);

}  // namespace asofdb

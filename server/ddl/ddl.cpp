#include "server/ddl/ddl.h"

#include "server/ddl/extension_statements.h"
#include "server/ddl/index_files.h"
#include "server/ddl/materialized_views.h"
#include "server/ddl/policy_statements.h"
#include "server/ddl/routine_statements.h"
#include "server/ddl/statements.h"
#include "server/ddl/storage_hints.h"
#include "server/ddl/type_statements.h"

namespace asofdb {
namespace {

// The INTO of a SELECT, which in a set operation sits in the first branch.
const pg::IntoClause* into_clause_of(const pg::SelectStmt& select) {
  const pg::SelectStmt* first = &select;
  while (first->has_larg()) first = &first->larg();
  return first->has_into_clause() ? &first->into_clause() : nullptr;
}

std::string alter_tag(pg::ObjectType type) {
  return "ALTER " + object_type_words(type);
}

std::string rename_tag(const pg::RenameStmt& statement) {
  if (statement.rename_type() == pg::OBJECT_TABCONSTRAINT) return "ALTER TABLE";
  if (statement.rename_type() == pg::OBJECT_DOMCONSTRAINT) return "ALTER DOMAIN";
  const bool is_column = statement.rename_type() == pg::OBJECT_COLUMN;
  return alter_tag(is_column ? statement.relation_type() : statement.rename_type());
}

struct DdlCommand {
  std::string tag;  // empty if the statement is not one of ours
  std::function<Task<void>(Ddl&)> run;
  bool changes_catalog = true;
};

template <typename Tree>
DdlCommand command(std::string tag, Task<void> (*run)(Ddl&, const Tree&), const Tree& tree,
                   bool changes_catalog = true) {
  return {std::move(tag), [run, &tree](Ddl& ddl) { return run(ddl, tree); }, changes_catalog};
}

DdlCommand command_for(const pg::Node& node) {
  using enum pg::Node::NodeCase;
  if (is_about_statistics(node)) {
    const char* tag = node.has_drop_stmt()      ? "DROP STATISTICS"
                      : node.has_comment_stmt() ? "COMMENT"
                                                : "ALTER STATISTICS";
    return {tag, [](Ddl&) -> Task<void> { co_return; }};
  }
  if (std::string tag = routine_command_tag(node); !tag.empty()) {
    return {std::move(tag), run_routine_command};
  }
  switch (node.node_case()) {
    case kCreateFunctionStmt:
      return command(
          node.create_function_stmt().is_procedure() ? "CREATE PROCEDURE" : "CREATE FUNCTION",
          create_routine, node.create_function_stmt());
    case kCreateStmt: return command("CREATE TABLE", create_table, node.create_stmt());
    case kIndexStmt: return command("CREATE INDEX", create_index, node.index_stmt());
    case kViewStmt: return command("CREATE VIEW", create_view, node.view_stmt());
    case kRefreshMatViewStmt:
      return command("REFRESH MATERIALIZED VIEW", refresh_materialized_view,
                     node.refresh_mat_view_stmt());
    case kCreateSeqStmt: return command("CREATE SEQUENCE", create_sequence, node.create_seq_stmt());
    case kCreateSchemaStmt:
      return command("CREATE SCHEMA", create_schema, node.create_schema_stmt());
    case kCreatedbStmt: return command("CREATE DATABASE", create_database, node.createdb_stmt());
    case kCreateExtensionStmt:
      return command("CREATE EXTENSION", create_extension, node.create_extension_stmt());
    case kCreateEnumStmt: return command("CREATE TYPE", create_enum, node.create_enum_stmt());
    case kAlterEnumStmt: return command("ALTER TYPE", alter_enum, node.alter_enum_stmt());
    case kCreateDomainStmt:
      return command("CREATE DOMAIN", create_domain, node.create_domain_stmt());
    case kAlterDomainStmt: return command("ALTER DOMAIN", alter_domain, node.alter_domain_stmt());
    case kCreatePolicyStmt:
      return command("CREATE POLICY", create_policy, node.create_policy_stmt());
    case kAlterPolicyStmt: return command("ALTER POLICY", alter_policy, node.alter_policy_stmt());
    case kCreateStatsStmt:
      return command("CREATE STATISTICS", create_statistics, node.create_stats_stmt());
    case kAlterTableStmt:
      return command(alter_tag(node.alter_table_stmt().objtype()), alter_table,
                     node.alter_table_stmt());
    case kAlterSeqStmt: return command("ALTER SEQUENCE", alter_sequence, node.alter_seq_stmt());
    case kRenameStmt:
      if (node.rename_stmt().rename_type() == pg::OBJECT_ROLE) return {};
      return command(rename_tag(node.rename_stmt()), rename_object, node.rename_stmt());
    case kAlterObjectSchemaStmt:
      return command(alter_tag(node.alter_object_schema_stmt().object_type()), move_to_schema,
                     node.alter_object_schema_stmt());
    case kAlterOwnerStmt:
      return command(alter_tag(node.alter_owner_stmt().object_type()), alter_owner,
                     node.alter_owner_stmt());
    case kCommentStmt: return command("COMMENT", comment_on, node.comment_stmt());
    case kDropStmt:
      return command("DROP " + object_type_words(node.drop_stmt().remove_type()), drop_objects,
                     node.drop_stmt());
    case kDropdbStmt: return command("DROP DATABASE", drop_database, node.dropdb_stmt());
    case kTruncateStmt: return command("TRUNCATE TABLE", truncate_tables, node.truncate_stmt());
    case kLockStmt: return command("LOCK TABLE", lock_tables, node.lock_stmt(), false);
    case kVacuumStmt:
      return command(node.vacuum_stmt().is_vacuumcmd() ? "VACUUM" : "ANALYZE", vacuum_tables,
                     node.vacuum_stmt(), false);
    case kReindexStmt: return command("REINDEX", reindex, node.reindex_stmt(), false);
    case kCheckPointStmt: return {"CHECKPOINT", checkpoint_now, false};
    case kCallStmt: return command("CALL", call_procedure, node.call_stmt(), false);
    default: return {};
  }
}

}  // namespace

bool is_ddl(const Statement& statement) {
  const pg::Node& node = statement.tree();
  if (node.has_select_stmt()) return into_clause_of(node.select_stmt()) != nullptr;
  return node.has_create_table_as_stmt() || !command_for(node).tag.empty();
}

Task<std::string> execute_ddl(Statement statement, DdlHost& host) {
  const pg::Node& node = statement.tree();
  Ddl ddl(statement, host);
  if (!node.has_lock_stmt()) ddl.transaction().begin_statement(host.settings());
  if (node.has_select_stmt()) {
    ddl.transaction().require_writable("SELECT INTO");
    co_return co_await create_table_as(ddl, node, *into_clause_of(node.select_stmt()), false);
  }
  if (node.has_create_table_as_stmt()) {
    const pg::CreateTableAsStmt& create = node.create_table_as_stmt();
    if (create.objtype() == pg::OBJECT_MATVIEW) {
      ddl.transaction().require_writable("CREATE MATERIALIZED VIEW");
      co_return co_await create_materialized_view(ddl, create);
    }
    ddl.transaction().require_writable("CREATE TABLE AS");
    co_return co_await create_table_as(ddl, create.query(), create.into(), create.if_not_exists());
  }
  const DdlCommand found = command_for(node);
  if (found.changes_catalog) ddl.transaction().require_writable(found.tag);
  co_await found.run(ddl);
  co_return found.tag;
}

void drop_temporary_objects(Transaction& transaction) {
  const Oid schema = transaction.session().temporary_schema();
  if (schema == 0) return;
  for (const ObjectPtr& object : transaction.catalog()->children(schema)) {
    transaction.drop(object->oid);
  }
}

}  // namespace asofdb

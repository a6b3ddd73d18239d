#include <algorithm>

#include "catalog/schema/partition_tree.h"
#include "server/commands/commands.h"
#include "server/commands/planning.h"
#include "server/ddl/table_parts.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

std::vector<Oid> schemas_to_search(const CatalogContext& names, const RelationName& name) {
  if (name.schema.empty()) return names.search_schemas(true);
  if (const auto schema = names.find_schema(name.schema)) return {schema->oid};
  throw SqlError(SqlState::InvalidSchemaName, "schema \"{}\" does not exist", name.schema);
}

void add_with_repeats(const Catalog& catalog, const TableDefinition& table, Oid key,
                      std::vector<Oid>& constraints) {
  constraints.push_back(key);
  for (const TablePtr& partition : partitions_of(catalog, table)) {
    const auto own = std::ranges::find(partition->foreign_keys, key, &ForeignKey::parent_key);
    if (own != partition->foreign_keys.end())
      add_with_repeats(catalog, *partition, own->oid, constraints);
  }
}

// The name means every constraint that has it in the first schema with any.
void add_deferrable(const CatalogContext& names, const RelationName& name, bool must_be_deferrable,
                    std::vector<Oid>& constraints) {
  for (const Oid schema : schemas_to_search(names, name)) {
    bool is_found = false;
    for (const ObjectPtr& object : names.catalog().children(schema)) {
      const auto* table = object->as<TableDefinition>();
      if (!table || !has_constraint(*table, name.name)) continue;
      is_found = true;
      const auto key = std::ranges::find(table->foreign_keys, name.name, &ForeignKey::name);
      if (key != table->foreign_keys.end() && key->is_deferrable) {
        add_with_repeats(names.catalog(), *table, key->oid, constraints);
      } else if (must_be_deferrable) {
        throw SqlError(SqlState::WrongObjectType, "constraint \"{}\" is not deferrable", name.name);
      }
    }
    if (is_found) return;
  }
  throw SqlError(SqlState::UndefinedObject, "constraint \"{}\" does not exist", name.name);
}

}  // namespace

Task<Outcome> run_set_constraints(Invocation call) {
  SessionContext& session = call.session;
  TransactionControl& transactions = session.transactions();
  const pg::ConstraintsSetStmt& set = call.statement.tree().constraints_set_stmt();
  if (!transactions.is_shared()) {
    session.notify(Severity::Warning, {SqlState::NoActiveSqlTransaction,
                                       "SET CONSTRAINTS can only be used in transaction blocks"});
  }
  transactions.transaction().renew_scope(*session.settings().current());
  const StatementScope scope = session.current_scope();
  std::vector<Oid> constraints;
  for (const pg::Node& node : set.constraints()) {
    add_deferrable(*scope.catalog, written_name(session, node.range_var()), set.deferred(),
                   constraints);
  }
  if (set.constraints().empty() || !constraints.empty()) {
    co_await transactions.set_constraints(std::move(constraints), set.deferred());
  }
  co_return Outcome{"SET CONSTRAINTS"};
}

}  // namespace asofdb

#include <algorithm>
#include <set>

#include "catalog/schema/references.h"
#include "server/ddl/dependents.h"
#include "server/ddl/extension_statements.h"
#include "server/ddl/foreign_keys.h"
#include "server/ddl/partition_indexes.h"
#include "server/ddl/policy_statements.h"
#include "server/ddl/statements.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/tree_locks.h"
#include "server/ddl/type_statements.h"

namespace asofdb {
namespace {

// Each of these returns null, after a notice, for something that is missing and may be.

Task<ObjectPtr> lock_schema_to_drop(Ddl& ddl, const std::string& name, bool may_be_missing) {
  ObjectPtr schema = ddl.catalog().find_schema(ddl.database(), name);
  if (schema && schema->is_temporary) throw unsupported("dropping a temporary schema");
  if (schema) schema = co_await ddl.lock_owned(schema);
  if (!schema) {
    ddl.fail_or_skip(may_be_missing,
                     {SqlState::InvalidSchemaName, "schema \"{}\" does not exist", name});
  }
  co_return schema;
}

Task<ObjectPtr> lock_relation_to_drop(Ddl& ddl, const NodeList& parts, ObjectKind kind,
                                      bool may_be_missing) {
  const RelationName name = ddl.name_of(parts, parts.size());
  if (!may_be_missing && !name.schema.empty()) ddl.schema_named(name.schema);
  co_await lock_ancestors_of_owned(ddl, ddl.names().find_relation(name));
  const RelationPtr relation = co_await ddl.find_and_lock_owned(name);
  if (!relation) {
    if (ddl.names().find_index(name)) ddl.names().relation(name);
    ddl.fail_or_skip(may_be_missing, {SqlState::UndefinedTable, "{} \"{}\" does not exist",
                                      kind_name(kind), name.name});
    co_return nullptr;
  }
  require_kind(*relation, kind);
  require_no_deferred_checks(ddl, *relation, "DROP TABLE");
  if (const auto* sequence = relation->as<SequenceDefinition>();
      sequence && sequence->is_identity) {
    throw SqlError(SqlState::DependentObjectsStillExist,
                   "cannot drop sequence {} because an identity column requires it", name.name);
  }
  co_return relation;
}

Task<ObjectPtr> lock_type_to_drop(Ddl& ddl, const pg::TypeName& name,
                                  const pg::DropStmt& statement) {
  const TypePtr type =
      co_await lock_owned_type(ddl, name.names(), statement.remove_type(), statement.missing_ok());
  if (!type || name.array_bounds().empty()) co_return type;
  throw SqlError(SqlState::DependentObjectsStillExist,
                 "cannot drop type {0}[] because type {0} requires it", type->name);
}

Task<void> drop_index(Ddl& ddl, const NodeList& parts, const pg::DropStmt& statement) {
  const RelationName name = ddl.name_of(parts, parts.size());
  const std::optional<FoundIndex> found = co_await ddl.find_and_lock_index(name);
  if (!found) {
    if (ddl.names().find_relation(name)) {
      throw SqlError(SqlState::WrongObjectType, "\"{}\" is not an index", name.name);
    }
    ddl.fail_or_skip(statement.missing_ok(),
                     {SqlState::UndefinedObject, "index \"{}\" does not exist", name.name});
    co_return;
  }
  if (const auto parent = ddl.catalog().find_index(found->index->parent_index)) {
    throw SqlError(SqlState::DependentObjectsStillExist,
                   "cannot drop index {} because index {} requires it", name.name,
                   parent->index->name)
        .with_hint("Drop that index instead.");
  }
  if (found->index->constraint != KeyConstraint::None) {
    throw SqlError(SqlState::DependentObjectsStillExist,
                   "cannot drop index {} because constraint {} on table {} requires it", name.name,
                   name.name, found->table->name)
        .with_hint("Drop the constraint instead.");
  }
  co_await remove_index(ddl, found->table->oid, *found->index,
                        statement.behavior() == pg::DROP_CASCADE);
}

// In the order in which they were reached.
struct TruncatedTables {
  std::vector<Oid> listed;
  std::set<Oid> known;
};

// The table is locked. The right to truncate it covers its partitions.
Task<void> add_with_partitions(Ddl& ddl, Oid table, TruncatedTables& tables) {
  std::vector<Oid> all = co_await lock_descendants(ddl, table);
  all.insert(all.begin(), table);
  for (const Oid oid : all) {
    if (tables.known.insert(oid).second) tables.listed.push_back(oid);
  }
}

// Adds the tables whose foreign keys refer to these.
Task<void> add_referencing_tables(Ddl& ddl, TruncatedTables& tables, bool cascades) {
  for (size_t i = 0; i < tables.listed.size(); ++i) {
    for (const Reference& reference :
         references_reaching(ddl.catalog(), *ddl.table(tables.listed[i]))) {
      const TableDefinition& table = *reference.child;
      if (tables.known.contains(table.oid) || reference.key->parent_key != 0) continue;
      if (!cascades) {
        throw SqlError(SqlState::FeatureNotSupported,
                       "cannot truncate a table referenced in a foreign key constraint")
            .with_hint(fmt::format("Truncate table \"{}\" too, or use CASCADE.", table.name));
      }
      require_privilege(ddl.catalog(), ddl.role(), table, Privilege::Truncate);
      ddl.notice(fmt::format("truncate cascades to table \"{}\"", table.name));
      co_await ddl.lock(table.oid);
      if (ddl.table(table.oid)) co_await add_with_partitions(ddl, table.oid, tables);
    }
  }
}

}  // namespace

Task<void> remove_index(Ddl& ddl, Oid oid, IndexDefinition index, bool cascades) {
  std::set<Dependency> doomed = {{index.oid}};
  co_await drop_with_dependents(ddl, std::move(doomed), cascades, "index " + index.name);
  co_await remove_attached_indexes(ddl, oid, index.oid, cascades);
  const auto table = ddl.copy_of<TableDefinition>(oid);
  std::erase_if(table->indexes, [&](const IndexDefinition& each) { return each.oid == index.oid; });
  ddl.put(table);
}

Task<void> drop_objects(Ddl& ddl, const pg::DropStmt& statement) {
  if (statement.remove_type() == pg::OBJECT_INDEX) {
    for (const pg::Node& name : statement.objects())
      co_await drop_index(ddl, name.list().items(), statement);
    co_return;
  }
  if (statement.remove_type() == pg::OBJECT_POLICY) {
    co_return co_await drop_policy(ddl, statement.objects(0).list().items(),
                                   statement.missing_ok());
  }
  if (statement.remove_type() == pg::OBJECT_EXTENSION) {
    for (const pg::Node& name : statement.objects()) {
      co_await drop_extension(ddl, string_of(name), statement);
    }
    co_return;
  }
  const std::optional<ObjectKind> kind =
      names_type(statement.remove_type()) ? ObjectKind::Type : kind_of(statement.remove_type());
  if (!kind) throw unsupported("DROP " + object_type_words(statement.remove_type()));
  std::set<Dependency> doomed;
  std::string description;
  for (const pg::Node& name : statement.objects()) {
    const ObjectPtr object = co_await (
        kind == ObjectKind::Type ? lock_type_to_drop(ddl, name.type_name(), statement)
        : kind == ObjectKind::Schema
            ? lock_schema_to_drop(ddl, string_of(name), statement.missing_ok())
            : lock_relation_to_drop(ddl, name.list().items(), *kind, statement.missing_ok()));
    if (!object) continue;
    doomed.insert({object->oid});
    description +=
        fmt::format("{}{} {}", description.empty() ? "" : ", ", kind_name(*kind), object->name);
  }
  co_await drop_with_dependents(ddl, std::move(doomed), statement.behavior() == pg::DROP_CASCADE,
                                description);
}

Task<void> truncate_tables(Ddl& ddl, const pg::TruncateStmt& statement) {
  TruncatedTables tables;
  for (const pg::Node& node : statement.relations()) {
    const RelationName name = ddl.name_of(node.range_var());
    const auto checked = [&] {
      const RelationPtr relation = ddl.names().relation(name);
      require_kind(*relation, ObjectKind::Table);
      require_schema_usage(ddl.catalog(), ddl.role(), *relation);
      require_privilege(ddl.catalog(), ddl.role(), *relation, Privilege::Truncate);
      return relation->oid;
    };
    checked();
    co_await ddl.transaction().lock_relation(name, LockMode::Exclusive, ddl.host().settings(),
                                             ddl.host().lock_wait());
    const Oid table = checked();
    if (ddl.table(table)->is_partitioned() && !node.range_var().inh()) {
      throw SqlError(SqlState::WrongObjectType, "cannot truncate only a partitioned table")
          .with_hint("Leave out ONLY, or truncate the partitions themselves.");
    }
    co_await add_with_partitions(ddl, table, tables);
  }
  co_await add_referencing_tables(ddl, tables, statement.behavior() == pg::DROP_CASCADE);
  for (const Oid oid : tables.listed) {
    const auto table = ddl.copy_of<TableDefinition>(oid);
    require_no_deferred_checks(ddl, *table, "TRUNCATE");
    table->storage_id = ddl.transaction().allocate_oid();
    ddl.put(table);
    if (!statement.restart_seqs()) continue;
    for (const Oid sequence : owned_sequences(ddl.catalog(), {oid})) {
      if (co_await ddl.lock_owned(ddl.catalog().find(sequence))) restart_sequence(ddl, sequence);
    }
  }
}

}  // namespace asofdb

#include <algorithm>

#include "catalog/records/catalog_metadata.h"
#include "catalog/schema/view_history.h"
#include "server/ddl/dependents.h"
#include "server/ddl/extension_statements.h"
#include "server/ddl/partition_limits.h"
#include "server/ddl/policy_statements.h"
#include "server/ddl/statements.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/type_statements.h"

// What can be done to objects of several kinds: RENAME, SET SCHEMA, OWNER TO and COMMENT.
namespace asofdb {
namespace {

// A schema or a database.
Task<ObjectPtr> lock_owned_container(Ddl& ddl, ObjectKind kind, const std::string& name) {
  while (true) {
    const ObjectPtr object =
        kind == ObjectKind::Schema ? ObjectPtr(ddl.schema_named(name)) : ddl.database_named(name);
    if (object->is_temporary) throw unsupported("altering a temporary schema");
    if (co_await ddl.lock_owned(object) == object) co_return object;
  }
}

void put_renamed(Ddl& ddl, Oid oid, const std::string& name) {
  const auto object = copy_object(*ddl.catalog().find(oid));
  object->name = name;
  ddl.put(object);
}

Task<void> rename_container(Ddl& ddl, ObjectKind kind, const pg::RenameStmt& statement) {
  const std::string& name = statement.newname();
  const ObjectPtr object = co_await lock_owned_container(ddl, kind, statement.subname());
  co_await ddl.transaction().lock_name(object->parent, name, ddl.host().lock_wait());
  if (kind == ObjectKind::Schema) {
    check_schema_name(name);
    require_privilege(ddl.catalog(), ddl.role(), *ddl.catalog().find(ddl.database()),
                      Privilege::Create);
    if (ddl.catalog().find_schema(ddl.database(), name)) {
      throw SqlError(SqlState::DuplicateSchema, "schema \"{}\" already exists", name);
    }
    const Renaming renaming{{object->oid}, name};
    co_await rename_in_dependents(ddl, renaming);
  } else {
    require_may_create_databases(ddl);
    if (ddl.catalog().find_database(name)) {
      throw SqlError(SqlState::DuplicateDatabase, "database \"{}\" already exists", name);
    }
    if (object->oid == ddl.database()) throw unsupported("renaming the current database");
    co_await keep_sessions_out(ddl, *object);
  }
  put_renamed(ddl, object->oid, name);
}

Task<void> rename_column(Ddl& ddl, const RelationDefinition& relation,
                         const pg::RenameStmt& statement) {
  if (!defining_query(relation)) require_kind(relation, ObjectKind::Table);
  const size_t position = column_position(relation, statement.subname());
  if (relation.find_column(statement.newname())) {
    throw SqlError(SqlState::DuplicateColumn, "column \"{}\" of relation \"{}\" already exists",
                   statement.newname(), relation.name);
  }
  const Renaming renaming{{relation.oid, relation.columns[position].number}, statement.newname()};
  co_await rename_in_dependents(ddl, renaming);
  const auto renamed =
      std::static_pointer_cast<RelationDefinition>(copy_object(*ddl.catalog().find(relation.oid)));
  renamed->columns[position].name = statement.newname();
  if (defining_query(*renamed)) name_view_results(*renamed);
  ddl.put(renamed);
}

Task<void> rename_index(Ddl& ddl, Oid oid, std::string old_name, std::string name) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  co_await ddl.claim_free_name(table->parent, name);
  std::ranges::find(table->indexes, old_name, &IndexDefinition::name)->name = name;
  ddl.put(table);
}

// Calls `edit(name, comment)` for the constraint, and puts the table.
template <typename Edit>
void edit_constraint(Ddl& ddl, const RelationDefinition& relation, const std::string& name,
                     Edit edit) {
  require_kind(relation, ObjectKind::Table);
  const auto table = ddl.copy_of<TableDefinition>(relation.oid);
  if (!has_constraint(*table, name)) throw no_such_constraint(*table, name);
  const auto check = std::ranges::find(table->checks, name, &CheckConstraint::name);
  const auto key = std::ranges::find(table->foreign_keys, name, &ForeignKey::name);
  if (check != table->checks.end()) {
    edit(check->name, check->comment);
    std::ranges::sort(table->checks, {}, &CheckConstraint::name);
  } else if (key != table->foreign_keys.end()) {
    edit(key->name, key->comment);
  } else {
    IndexDefinition& index = *std::ranges::find(table->indexes, name, &IndexDefinition::name);
    edit(index.name, index.constraint_comment);
  }
  ddl.put(table);
}

Task<void> rename_constraint(Ddl& ddl, const RelationDefinition& relation,
                             const pg::RenameStmt& statement) {
  require_kind(relation, ObjectKind::Table);
  const TableDefinition& table = *relation.as<TableDefinition>();
  if (std::ranges::count(table.indexes, statement.subname(), &IndexDefinition::name) > 0) {
    co_await ddl.claim_free_name(table.parent, statement.newname());
  }
  require_free_constraint_name(table, statement.newname());
  edit_constraint(ddl, table, statement.subname(),
                  [&](std::string& name, auto&) { name = statement.newname(); });
}

Task<void> rename_part(Ddl& ddl, Oid oid, const pg::RenameStmt& statement) {
  std::vector<Oid> relations = co_await partitions_to_rename_in(ddl, oid, statement);
  relations.insert(relations.begin(), oid);
  const bool is_column = statement.rename_type() == pg::OBJECT_COLUMN;
  for (const Oid each : relations) {
    const RelationPtr relation = ddl.catalog().find<RelationDefinition>(each);
    co_await (is_column ? rename_column : rename_constraint)(ddl, *relation, statement);
  }
}

Task<void> move_relation(Ddl& ddl, Oid oid, ObjectPtr schema) {
  const ObjectPtr before = ddl.catalog().find(oid);
  co_await ddl.claim_free_name(schema->oid, before->name);
  require_no_type_named(ddl.catalog(), schema->oid, before->name);
  if (const auto* table = before->as<TableDefinition>()) {
    for (const IndexDefinition& index : table->indexes)
      co_await ddl.claim_free_name(schema->oid, index.name);
  }
  const Renaming renaming{{oid}, before->name, schema->name};
  co_await rename_in_dependents(ddl, renaming);
  const auto moved = copy_object(*ddl.catalog().find(oid));
  moved->parent = schema->oid;
  ddl.put(moved);
}

void require_unowned_sequence(const CatalogObject& object, std::string_view action) {
  const auto* sequence = object.as<SequenceDefinition>();
  if (!sequence || sequence->owned_by.object == 0) return;
  throw SqlError(SqlState::FeatureNotSupported, "cannot {} sequence \"{}\" apart from its table",
                 action, object.name);
}

Task<void> comment_on_part(Ddl& ddl, const pg::CommentStmt& statement,
                           std::optional<std::string> text) {
  const NodeList& parts = statement.object().list().items();
  const std::string& name = string_of(parts[parts.size() - 1]);
  const RelationPtr relation =
      co_await ddl.lock_owned_relation(ddl.name_of(parts, parts.size() - 1));
  if (statement.objtype() == pg::OBJECT_TABCONSTRAINT) {
    edit_constraint(ddl, *relation, name,
                    [&](auto&, std::optional<std::string>& comment) { comment = text; });
    co_return;
  }
  if (!defining_query(*relation)) require_kind(*relation, ObjectKind::Table);
  const auto commented = std::static_pointer_cast<RelationDefinition>(copy_object(*relation));
  commented->columns[column_position(*relation, name)].comment = std::move(text);
  ddl.put(commented);
}

Task<void> comment_on_index(Ddl& ddl, RelationName name, std::optional<std::string> text) {
  const std::optional<FoundIndex> found = co_await ddl.find_and_lock_index(name);
  if (!found) {
    throw SqlError(SqlState::WrongObjectType, "\"{}\" is not an index",
                   ddl.names().relation(name)->name);
  }
  const auto table = std::make_shared<TableDefinition>(*found->table);
  table->indexes[found->index - found->table->indexes.data()].comment = std::move(text);
  ddl.put(table);
}

}  // namespace

Task<void> rename_object(Ddl& ddl, const pg::RenameStmt& statement) {
  const pg::ObjectType type = statement.rename_type();
  if (type == pg::OBJECT_POLICY) co_return co_await rename_policy(ddl, statement);
  if (names_type(type)) co_return co_await rename_type(ddl, statement);
  if (type == pg::OBJECT_DOMCONSTRAINT) co_return co_await rename_domain_constraint(ddl, statement);
  const std::optional<ObjectKind> kind = kind_of(type);
  if (kind == ObjectKind::Schema || kind == ObjectKind::Database) {
    co_return co_await rename_container(ddl, *kind, statement);
  }
  const bool is_part = type == pg::OBJECT_COLUMN || type == pg::OBJECT_TABCONSTRAINT;
  if (!kind && !is_part && type != pg::OBJECT_INDEX)
    throw unsupported("ALTER " + object_type_words(type));
  const RelationName name = ddl.name_of(statement.relation());
  if (type == pg::OBJECT_INDEX || type == pg::OBJECT_TABLE) {
    if (const auto found = co_await ddl.find_and_lock_index(name)) {
      co_return co_await rename_index(ddl, found->table->oid, name.name, statement.newname());
    }
  }
  const RelationPtr relation = co_await ddl.lock_owned_relation(name, statement.missing_ok());
  if (!relation) co_return;
  if (is_part) co_return co_await rename_part(ddl, relation->oid, statement);
  if (kind && kind != ObjectKind::Table) require_kind(*relation, *kind);
  require_privilege(ddl.catalog(), ddl.role(), *ddl.catalog().find(relation->parent),
                    Privilege::Create);
  co_await ddl.claim_free_name(relation->parent, statement.newname());
  require_no_type_named(ddl.catalog(), relation->parent, statement.newname());
  const Renaming renaming{{relation->oid}, statement.newname()};
  co_await rename_in_dependents(ddl, renaming);
  put_renamed(ddl, relation->oid, statement.newname());
}

// The relations that follow this one to another schema or owner.
std::vector<Oid> companions_of(const Catalog& catalog, Oid relation) {
  std::vector<Oid> companions = owned_sequences(catalog, {relation});
  if (const TablePtr history = history_table_of(catalog, relation)) {
    companions.push_back(history->oid);
  }
  return companions;
}

Task<void> move_to_schema(Ddl& ddl, const pg::AlterObjectSchemaStmt& statement) {
  if (names_type(statement.object_type())) co_return co_await move_type(ddl, statement);
  const std::optional<ObjectKind> kind = kind_of(statement.object_type());
  if (!kind) throw unsupported("ALTER " + object_type_words(statement.object_type()));
  const RelationPtr relation =
      co_await ddl.lock_owned_relation(ddl.name_of(statement.relation()), statement.missing_ok());
  if (!relation) co_return;
  if (kind != ObjectKind::Table) require_kind(*relation, *kind);
  require_unowned_sequence(*relation, "move");
  pg::RangeVar target;
  target.set_schemaname(statement.newschema());
  target.set_relname(relation->name);
  const Oid schema_oid = co_await ddl.schema_for(target);
  const ObjectPtr schema = ddl.catalog().find(schema_oid);
  if (schema->oid == relation->parent) co_return;
  if (relation->is_temporary || schema->is_temporary) {
    throw unsupported("moving an object into or out of a temporary schema");
  }
  co_await move_relation(ddl, relation->oid, schema);
  for (const Oid companion : companions_of(ddl.catalog(), relation->oid)) {
    co_await ddl.lock(companion);
    const ObjectPtr found = ddl.catalog().find(companion);
    if (found && found->parent != schema->oid) co_await move_relation(ddl, companion, schema);
  }
}

Task<void> give_to_role(Ddl& ddl, Oid oid, Oid owner) {
  const ObjectPtr before = ddl.catalog().find(oid);
  if (before->owner == owner) co_return;
  require_unowned_sequence(*before, "change the owner of");
  require_can_act_as(ddl.catalog(), ddl.role(), owner);
  if (before->kind == ObjectKind::Database) {
    require_may_create_databases(ddl);
  } else if (!is_superuser(ddl.catalog(), ddl.role())) {
    require_privilege(ddl.catalog(), before->kind == ObjectKind::Schema ? ddl.role() : owner,
                      *ddl.catalog().find(before->parent), Privilege::Create);
  }
  std::vector<Oid> objects = companions_of(ddl.catalog(), oid);
  objects.push_back(oid);
  const ObjectPtr schema = ddl.catalog().find_schema(oid, "public");
  if (schema && goes_with_database(ddl.catalog(), *schema)) objects.push_back(schema->oid);
  for (const Oid each : objects) {
    co_await ddl.lock(each);
    if (!ddl.catalog().find(each)) continue;
    const auto object = copy_object(*ddl.catalog().find(each));
    change_owner(*object, owner);
    ddl.put(object);
  }
}

Task<void> alter_owner(Ddl& ddl, const pg::AlterOwnerStmt& statement) {
  if (names_type(statement.object_type())) {
    const TypePtr type =
        co_await lock_owned_type(ddl, statement.object().list().items(), statement.object_type());
    co_return co_await give_to_role(ddl, type->oid, ddl.role_of(statement.newowner()));
  }
  const std::optional<ObjectKind> kind = kind_of(statement.object_type());
  if (!kind) throw unsupported("ALTER " + object_type_words(statement.object_type()));
  const ObjectPtr object = co_await lock_owned_container(ddl, *kind, string_of(statement.object()));
  co_await give_to_role(ddl, object->oid, ddl.role_of(statement.newowner()));
}

Task<void> comment_on(Ddl& ddl, const pg::CommentStmt& statement) {
  const std::optional<std::string> text =
      statement.comment().empty() ? std::nullopt : std::optional(statement.comment());
  const pg::ObjectType type = statement.objtype();
  const NodeList& parts = statement.object().list().items();
  if (type == pg::OBJECT_COLUMN || type == pg::OBJECT_TABCONSTRAINT) {
    co_return co_await comment_on_part(ddl, statement, text);
  }
  if (type == pg::OBJECT_POLICY) co_return co_await comment_on_policy(ddl, parts, text);
  if (type == pg::OBJECT_DOMCONSTRAINT)
    co_return co_await comment_on_domain_constraint(ddl, parts, text);
  if (type == pg::OBJECT_EXTENSION) {
    co_return co_await comment_on_extension(ddl, string_of(statement.object()), text);
  }
  if (type == pg::OBJECT_INDEX)
    co_return co_await comment_on_index(ddl, ddl.name_of(parts, parts.size()), text);
  const std::optional<ObjectKind> kind = kind_of(type);
  if (!kind && !names_type(type)) throw unsupported("COMMENT ON " + object_type_words(type));
  ObjectPtr object;
  if (names_type(type)) {
    object = co_await lock_owned_type(ddl, statement.object().type_name().names(), type);
  } else if (kind == ObjectKind::Schema || kind == ObjectKind::Database) {
    object = co_await lock_owned_container(ddl, *kind, string_of(statement.object()));
  } else {
    object = co_await ddl.lock_owned_relation(ddl.name_of(parts, parts.size()));
    require_kind(*object, *kind);
  }
  const auto commented = copy_object(*object);
  commented->comment = text;
  ddl.put(commented);
}

}  // namespace asofdb

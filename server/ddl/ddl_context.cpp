#include "server/ddl/ddl_context.h"

#include <algorithm>

#include "common/types/text_form.h"
#include "server/ddl/type_statements.h"

namespace asofdb {
namespace {

void require_not_built_in(const CatalogObject& object) {
  const bool is_system_schema = object.kind == ObjectKind::Schema && object.parent == 0;
  if (is_system_schema || (object.oid < first_user_oid && object.as<RelationDefinition>())) {
    throw SqlError(SqlState::InsufficientPrivilege, "permission denied: \"{}\" is a system catalog",
                   object.name);
  }
}

}  // namespace

void Ddl::notice(std::string message, SqlState state) const {
  host_.notify(NoticeLevel::Notice, SqlError(state, std::move(message)));
}

void Ddl::fail_or_skip(bool skips, const SqlError& error) const {
  if (!skips) throw SqlError(error);
  const bool exists =
      error.state() == SqlState::DuplicateTable || error.state() == SqlState::DuplicateSchema ||
      error.state() == SqlState::DuplicateObject || error.state() == SqlState::DuplicateColumn;
  notice(error.message() + ", skipping", exists ? error.state() : SqlState::SuccessfulCompletion);
}

void Ddl::require_own_transaction(std::string_view command) const {
  if (!host_.is_in_transaction_block()) return;
  throw SqlError(SqlState::ActiveSqlTransaction, "{} cannot run inside a transaction block",
                 command);
}

RelationName Ddl::name_of(const pg::RangeVar& relation) const {
  const std::string& database_name = relation.catalogname();
  if (!database_name.empty() && database_name != catalog().find(database())->name) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "cross-database references are not implemented: \"{}.{}.{}\"", database_name,
                   relation.schemaname(), relation.relname());
  }
  return {relation.schemaname(), relation.relname()};
}

RelationName Ddl::name_of(const NodeList& parts, int count) const {
  if (count < 1 || count > 3) {
    throw SqlError(SqlState::SyntaxError, "improper relation name: {}", dotted_name(parts));
  }
  pg::RangeVar relation;
  relation.set_relname(string_of(parts[count - 1]));
  if (count > 1) relation.set_schemaname(string_of(parts[count - 2]));
  if (count > 2) relation.set_catalogname(string_of(parts[0]));
  return name_of(relation);
}

Oid Ddl::role_of(const pg::RoleSpec& spec) const {
  if (spec.roletype() == pg::ROLESPEC_SESSION_USER) return transaction_.session().login_role();
  if (spec.roletype() != pg::ROLESPEC_CSTRING && spec.roletype() != pg::ROLESPEC_PUBLIC)
    return role();
  const std::string name = spec.roletype() == pg::ROLESPEC_PUBLIC ? "public" : spec.rolename();
  if (const auto found = catalog().find_role(name)) return found->oid;
  throw SqlError(SqlState::UndefinedObject, "role \"{}\" does not exist", name);
}

std::shared_ptr<const SchemaDefinition> Ddl::schema_named(const std::string& name) const {
  if (auto schema = names().find_schema(name)) return schema;
  throw SqlError(SqlState::InvalidSchemaName, "schema \"{}\" does not exist", name);
}

std::shared_ptr<const DatabaseDefinition> Ddl::database_named(const std::string& name) const {
  if (auto found = catalog().find_database(name)) return found;
  throw SqlError(SqlState::InvalidCatalogName, "database \"{}\" does not exist", name);
}

Task<void> Ddl::lock(Oid object, LockMode mode) const {
  return transaction_.lock(object, mode, host_.lock_wait());
}

Task<bool> Ddl::lock_unchanged(const std::vector<Dependency>& dependencies) const {
  const std::shared_ptr<const Catalog> before = transaction_.catalog();
  for (const Dependency used : dependencies) co_await lock(used.object, LockMode::Reference);
  co_return transaction_.catalog() == before;
}

// Asked before the wait too, so that a role cannot hold up others with a lock it has no right to.
Task<ObjectPtr> Ddl::lock_owned(ObjectPtr object) const {
  require_not_built_in(*object);
  if (const auto* relation = object->as<RelationDefinition>()) {
    require_schema_usage(catalog(), role(), *relation);
  }
  require_owner(catalog(), role(), *object);
  co_await lock(object->oid);
  object = catalog().find(object->oid);
  if (object) require_owner(catalog(), role(), *object);
  co_return object;
}

Task<RelationPtr> Ddl::find_and_lock_owned(RelationName name) const {
  while (const RelationPtr relation = names().find_relation(name)) {
    if (co_await lock_owned(relation) == relation) co_return relation;
  }
  co_return nullptr;
}

Task<std::optional<FoundIndex>> Ddl::find_and_lock_index(RelationName name) const {
  while (const auto found = names().find_index(name)) {
    if (co_await lock_owned(found->table) == found->table) co_return found;
  }
  co_return std::nullopt;
}

Task<RelationPtr> Ddl::lock_owned_relation(RelationName name, bool may_be_missing) const {
  if (!may_be_missing && !name.schema.empty()) schema_named(name.schema);
  if (RelationPtr relation = co_await find_and_lock_owned(name)) co_return relation;
  if (!may_be_missing) names().relation(name);
  notice(fmt::format("relation \"{}\" does not exist, skipping", name.name));
  co_return nullptr;
}

Oid Ddl::temporary_schema() const {
  require_privilege(catalog(), role(), *catalog().find(database()), Privilege::Temporary);
  const Oid oid = transaction_.session().reserve_temporary_schema();
  if (catalog().find(oid)) return oid;
  auto schema = std::make_shared<SchemaDefinition>();
  schema->oid = oid;
  schema->parent = database();
  schema->name = fmt::format("pg_temp_{}", oid);
  schema->is_temporary = true;
  // Only this session can reach what is in it, whichever role it takes on.
  schema->acl = {{public_role_oid, postgres_role_oid, all_privileges(ObjectKind::Schema)}};
  put(schema);
  return oid;
}

Task<Oid> Ddl::schema_for(const pg::RangeVar& relation, bool must_be_temporary) const {
  const RelationName name = name_of(relation);
  const std::vector<std::string>& path = names().scope().search_path;
  const bool names_temporary =
      name.schema.empty() ? !path.empty() && path[0] == "pg_temp" : name.schema == "pg_temp";
  const bool is_temporary = must_be_temporary || relation.relpersistence() == "t";
  if (names_temporary || (is_temporary && name.schema.empty())) co_return temporary_schema();
  const std::vector<Oid> searched = names().search_schemas(false);
  if (name.schema.empty() && searched.empty()) {
    throw SqlError(SqlState::InvalidSchemaName, "no schema has been selected to create in");
  }
  const ObjectPtr schema =
      name.schema.empty() ? catalog().find(searched[0]) : schema_named(name.schema);
  if (schema->oid == transaction_.session().temporary_schema()) co_return temporary_schema();
  if (schema->is_temporary || is_temporary) {
    throw SqlError(SqlState::InvalidTableDefinition,
                   is_temporary ? "cannot create temporary relation in non-temporary schema"
                                : "cannot create relations in temporary schemas of other sessions");
  }
  if (schema->parent == 0) {
    throw SqlError(SqlState::InsufficientPrivilege, "permission denied to create \"{}.{}\"",
                   schema->name, name.name);
  }
  require_privilege(catalog(), role(), *schema, Privilege::Create);
  co_await lock(schema->oid, LockMode::Reference);
  if (catalog().find(schema->oid)) co_return schema->oid;
  throw SqlError(SqlState::InvalidSchemaName, "schema \"{}\" does not exist", schema->name);
}

Task<bool> Ddl::claim_name(Oid schema, std::string name) const {
  if (catalog().is_name_taken(schema, name)) co_return false;
  co_await transaction_.lock_name(schema, name, host_.lock_wait());
  co_return !catalog().is_name_taken(schema, name);
}

Task<void> Ddl::claim_free_name(Oid schema, std::string name) const {
  if (!co_await claim_name(schema, name)) throw relation_exists(name);
}

void Ddl::place(CatalogObject& object, Oid parent, std::string name) const {
  if (object.as<RelationDefinition>()) require_no_type_named(catalog(), parent, name);
  object.oid = transaction_.allocate_oid();
  object.parent = parent;
  object.name = std::move(name);
  object.owner = role();
  object.is_temporary = catalog().find(parent)->is_temporary;
  object.acl = initial_acl(catalog(), database(), object);
}

SqlError relation_exists(const std::string& name) {
  return {SqlState::DuplicateTable, "relation \"{}\" already exists", name};
}

void require_kind(const CatalogObject& object, ObjectKind kind) {
  if (object.kind == kind) return;
  throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a {}", object.name, kind_name(kind));
}

void require_stored_rows(const CatalogObject& object) {
  if (object.as<TableDefinition>()) return;
  throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a table or materialized view",
                 object.name);
}

size_t column_position(const RelationDefinition& relation, const std::string& name) {
  if (const auto position = relation.find_column(name)) return *position;
  throw SqlError(SqlState::UndefinedColumn, "column \"{}\" of relation \"{}\" does not exist", name,
                 relation.name);
}

std::optional<ObjectKind> kind_of(pg::ObjectType type) {
  switch (type) {
    case pg::OBJECT_TABLE: return ObjectKind::Table;
    case pg::OBJECT_VIEW: return ObjectKind::View;
    case pg::OBJECT_MATVIEW: return ObjectKind::MaterializedView;
    case pg::OBJECT_SEQUENCE: return ObjectKind::Sequence;
    case pg::OBJECT_SCHEMA: return ObjectKind::Schema;
    case pg::OBJECT_DATABASE: return ObjectKind::Database;
    default: return std::nullopt;
  }
}

std::string object_type_words(pg::ObjectType type) {
  if (type == pg::OBJECT_MATVIEW) return "MATERIALIZED VIEW";
  std::string words = pg::ObjectType_Name(type).substr(std::string_view("OBJECT_").size());
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string option_text(const pg::DefElem& option) {
  if (option.arg().has_type_name()) {
    // The grammar takes a bare word for a type, and qualifies those such as `time`.
    const NodeList& names = option.arg().type_name().names();
    return builtin_name(names).empty() ? dotted_name(names) : std::string(builtin_name(names));
  }
  return scalar_node_text(option.arg()).value_or("");
}

int64_t option_integer(const pg::DefElem& option) {
  return parse_value(option_text(option), TypeId::Int8, Settings()).as<int64_t>();
}

}  // namespace asofdb

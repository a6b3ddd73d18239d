#include <algorithm>

#include "catalog/records/initial_objects.h"
#include "server/ddl/database_locale.h"
#include "server/ddl/statements.h"

// Databases and schemas.
namespace asofdb {
namespace {

bool is_one_of(std::string text, std::initializer_list<std::string_view> lower_case_choices) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::count(lower_case_choices, text) > 0;
}

void apply_database_option(const Ddl& ddl, DatabaseDefinition& database,
                           const pg::DefElem& option) {
  if (!option.has_arg()) return;  // DEFAULT
  const std::string& name = option.defname();
  const std::string text = option_text(option);
  if (name == "owner") {
    pg::RoleSpec owner;
    owner.set_roletype(pg::ROLESPEC_CSTRING);
    owner.set_rolename(text);
    database.owner = ddl.role_of(owner);
    require_can_act_as(ddl.catalog(), ddl.role(), database.owner);
  } else if (name == "connection_limit") {
    database.connection_limit =
        static_cast<int32_t>(std::clamp<int64_t>(option_integer(option), -1, INT32_MAX));
  } else if (name == "allow_connections") {
    database.allows_connections = option_truth(option);
  } else {
    if ((name == "encoding" && is_one_of(text, {"utf8", "utf-8", "unicode"})) ||
        is_one_of(name, {"template", "strategy", "locale", "lc_collate", "lc_ctype",
                         "locale_provider", "icu_locale", "collation_version"}) ||
        (name == "tablespace" && text == "pg_default")) {
      return;
    }
    throw unsupported(fmt::format("database option {} = \"{}\"", name, text)).at(option.location());
  }
}

// Null if there is none. A new database is always empty, so its template must be.
ObjectPtr empty_template(const Ddl& ddl, const NodeList& options) {
  ObjectPtr model = ddl.catalog().find_database("template1");
  for (const pg::Node& node : options) {
    if (node.def_elem().defname() != "template" || !node.def_elem().has_arg()) continue;
    model = ddl.database_named(option_text(node.def_elem()));
  }
  if (!model) return nullptr;
  for (const ObjectPtr& child : ddl.catalog().children(model->oid)) {
    if (child->is_temporary) continue;
    if (child->name == "public" && ddl.catalog().children(child->oid).empty()) continue;
    throw unsupported(fmt::format("copying the objects of database \"{}\"", model->name))
        .with_hint("Use TEMPLATE template0, and copy them with pg_dump.");
  }
  return model;
}

}  // namespace

void check_schema_name(const std::string& name) {
  if (!name.starts_with("pg_")) return;
  throw SqlError(SqlState::ReservedName, "unacceptable schema name \"{}\"", name)
      .with_detail("The prefix \"pg_\" is reserved for system schemas.");
}

Task<void> create_schema(Ddl& ddl, const pg::CreateSchemaStmt& statement) {
  if (!statement.schema_elts().empty()) throw unsupported("CREATE SCHEMA with objects inside it");
  const Oid owner = statement.has_authrole() ? ddl.role_of(statement.authrole()) : ddl.role();
  const std::string name =
      statement.schemaname().empty() ? ddl.catalog().find(owner)->name : statement.schemaname();
  require_privilege(ddl.catalog(), ddl.role(), *ddl.catalog().find(ddl.database()),
                    Privilege::Create);
  require_can_act_as(ddl.catalog(), ddl.role(), owner);
  check_schema_name(name);
  co_await ddl.transaction().lock_name(ddl.database(), name, ddl.host().lock_wait());
  if (ddl.catalog().find_schema(ddl.database(), name)) {
    ddl.fail_or_skip(statement.if_not_exists(),
                     {SqlState::DuplicateSchema, "schema \"{}\" already exists", name});
    co_return;
  }
  const auto schema = std::make_shared<SchemaDefinition>();
  ddl.place(*schema, ddl.database(), name);
  schema->owner = owner;
  schema->acl = initial_acl(ddl.catalog(), ddl.database(), *schema);
  ddl.put(schema);
}

void require_may_create_databases(const Ddl& ddl) {
  const auto role = ddl.catalog().find<RoleDefinition>(ddl.role());
  if (role && (role->is_superuser || role->can_create_databases)) return;
  throw SqlError(SqlState::InsufficientPrivilege, "permission denied to create database");
}

Task<void> create_database(Ddl& ddl, const pg::CreatedbStmt& statement) {
  ddl.require_own_transaction("CREATE DATABASE");
  require_may_create_databases(ddl);
  const auto database = std::make_shared<DatabaseDefinition>();
  database->name = statement.dbname();
  database->owner = ddl.role();
  for (const pg::Node& option : statement.options())
    apply_database_option(ddl, *database, option.def_elem());
  const ObjectPtr model = empty_template(ddl, statement.options());
  choose_locale(*database, model ? model->as<DatabaseDefinition>() : nullptr, statement.options());
  co_await ddl.transaction().lock_name(0, database->name, ddl.host().lock_wait());
  if (ddl.catalog().find_database(database->name)) {
    throw SqlError(SqlState::DuplicateDatabase, "database \"{}\" already exists", database->name);
  }
  database->oid = ddl.transaction().allocate_oid();
  ddl.put(database);
  const auto schema = make_public_schema(ddl.transaction().allocate_oid(), database->oid);
  change_owner(*schema, database->owner);
  ddl.put(schema);
}

Task<void> keep_sessions_out(Ddl& ddl, const CatalogObject& database) {
  Cancellation* cancellation = ddl.host().lock_wait().cancellation;
  if (co_await ddl.transaction().close_database(database.oid, cancellation)) co_return;
  throw SqlError(SqlState::ObjectInUse, "database \"{}\" is being accessed by other users",
                 database.name)
      .with_hint("End their sessions first, as pg_terminate_backend does.");
}

Task<void> drop_database(Ddl& ddl, const pg::DropdbStmt& statement) {
  ddl.require_own_transaction("DROP DATABASE");
  ObjectPtr database = ddl.catalog().find_database(statement.dbname());
  if (database) database = co_await ddl.lock_owned(database);
  if (!database) {
    ddl.fail_or_skip(
        statement.missing_ok(),
        {SqlState::InvalidCatalogName, "database \"{}\" does not exist", statement.dbname()});
    co_return;
  }
  if (database->as<DatabaseDefinition>()->is_template) {
    throw SqlError(SqlState::WrongObjectType, "cannot drop a template database");
  }
  if (database->oid == ddl.database()) {
    throw SqlError(SqlState::ObjectInUse, "cannot drop the currently open database");
  }
  co_await keep_sessions_out(ddl, *database);
  for (const ObjectPtr& schema : ddl.catalog().children(database->oid)) {
    for (const ObjectPtr& relation : ddl.catalog().children(schema->oid))
      ddl.transaction().drop(relation->oid);
    ddl.transaction().drop(schema->oid);
  }
  ddl.transaction().drop(database->oid);
}

}  // namespace asofdb

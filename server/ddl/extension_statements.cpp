#include "server/ddl/extension_statements.h"

#include <fmt/ranges.h>

#include <set>
#include <vector>

#include "catalog/schema/extensions.h"
#include "server/ddl/dependents.h"

namespace asofdb {
namespace {

constexpr std::string_view timescaledb_extension = "timescaledb";

// These two are accepted by name, and nothing is recorded of them.
bool is_only_a_name(std::string_view extension) {
  return extension == plpgsql_extension || extension == timescaledb_extension;
}

SqlError extension_not_available(const std::string& name) {
  std::vector<std::string_view> known;
  for (const BuiltInExtension& each : built_in_extensions()) known.push_back(each.name);
  return SqlError(SqlState::FeatureNotSupported, "extension \"{}\" is not available", name)
      .with_hint(fmt::format("No extension can be installed. Built in are {} and {}.",
                             fmt::join(known, ", "), timescaledb_extension));
}

Task<Oid> lock_schema_for_extension(Ddl& ddl, const NodeList& options) {
  std::vector<Oid> schemas = ddl.names().search_schemas(false);
  for (const pg::Node& node : options) {
    if (node.def_elem().defname() != "schema") continue;
    schemas = {ddl.schema_named(option_text(node.def_elem()))->oid};
  }
  if (schemas.empty()) {
    throw SqlError(SqlState::InvalidSchemaName, "no schema has been selected to create in");
  }
  if (ddl.catalog().find(schemas[0])->is_temporary) {
    throw unsupported("an extension in a temporary schema");
  }
  co_await ddl.lock(schemas[0], LockMode::Reference);
  co_return schemas[0];
}

// Null, after a notice, if it is missing and may be.
Task<ObjectPtr> lock_extension(Ddl& ddl, const std::string& name, bool may_be_missing) {
  ObjectPtr extension = find_extension(ddl.catalog(), ddl.database(), name);
  if (extension) extension = co_await ddl.lock_owned(extension);
  if (!extension) {
    ddl.fail_or_skip(may_be_missing,
                     {SqlState::UndefinedObject, "extension \"{}\" does not exist", name});
  }
  co_return extension;
}

}  // namespace

Task<void> create_extension(Ddl& ddl, const pg::CreateExtensionStmt& statement) {
  const std::string& name = statement.extname();
  if (is_only_a_name(name)) {
    co_return ddl.notice(
        name == plpgsql_extension
            ? "nothing is installed: functions in PL/pgSQL are not supported"
            : "nothing is installed: hypertables, retention and time_bucket are built in");
  }
  const BuiltInExtension* known = find_built_in_extension(name);
  if (!known) throw extension_not_available(name);
  co_await ddl.transaction().lock_name(ddl.database(), name, ddl.host().lock_wait());
  if (find_extension(ddl.catalog(), ddl.database(), name)) {
    co_return ddl.fail_or_skip(
        statement.if_not_exists(),
        {SqlState::DuplicateObject, "extension \"{}\" already exists", name});
  }
  require_privilege(ddl.catalog(), ddl.role(), *ddl.catalog().find(ddl.database()),
                    Privilege::Create);
  const auto extension = std::make_shared<ExtensionDefinition>();
  extension->schema = co_await lock_schema_for_extension(ddl, statement.options());
  ddl.place(*extension, ddl.database(), name);
  extension->comment = known->comment;
  ddl.put(extension);
}

Task<void> drop_extension(Ddl& ddl, const std::string& name, const pg::DropStmt& statement) {
  if (is_only_a_name(name)) co_return;
  const ObjectPtr extension = co_await lock_extension(ddl, name, statement.missing_ok());
  if (!extension) co_return;
  std::set<Dependency> doomed = {{extension->oid}};
  co_await drop_with_dependents(ddl, std::move(doomed), statement.behavior() == pg::DROP_CASCADE,
                                "extension " + name);
}

Task<void> comment_on_extension(Ddl& ddl, const std::string& name,
                                std::optional<std::string> text) {
  if (is_only_a_name(name)) co_return;
  const auto extension = copy_object(*co_await lock_extension(ddl, name, false));
  extension->comment = std::move(text);
  ddl.put(extension);
}

}  // namespace asofdb

#include "common/types/ascii.h"
#include "pg_query.pb.h"
#include "server/access/access_statements.h"
#include "server/access/membership.h"
#include "server/commands/set_statement.h"
#include "server/settings/setting_definition.h"

namespace asofdb {

namespace {

void change_stored_settings(SessionContext& session, const AccessChange& change,
                            const pg_query::VariableSetStmt& set,
                            std::map<std::string, std::string>& stored) {
  if (set.kind() == pg_query::VAR_SET_MULTI) throw unsupported("SET TRANSACTION as a default");
  if (set.kind() == pg_query::VAR_RESET_ALL) {
    stored.clear();
  } else if (const std::optional<std::string> text = assigned_text(session, set)) {
    if (!is_superuser(change.catalog(), change.actor())) require_ordinary_value(set.name(), *text);
    SessionValues trial;
    assign_default_setting(trial, set.name(), *text);
    stored[ascii::lowered(set.name())] = *text;
  } else {
    stored.erase(ascii::lowered(set.name()));
  }
}

Task<void> change_database_settings(const AccessChange& change, const std::string& name,
                                    const pg_query::VariableSetStmt& set) {
  const std::shared_ptr<const DatabaseDefinition> named = change.database(name);
  require_owner(change.catalog(), change.actor(), *named);
  const auto database =
      std::static_pointer_cast<DatabaseDefinition>(co_await change.edit(named->oid));
  change_stored_settings(change.session(), change, set, database->settings);
  change.transaction().put(database);
}

}  // namespace

Task<Outcome> run_alter_role_set(Invocation call) {
  const pg_query::AlterRoleSetStmt& alter = call.statement.tree().alter_role_set_stmt();
  if (!alter.has_role() && alter.database().empty()) {
    throw unsupported("ALTER ROLE ALL without IN DATABASE");
  }
  const AccessChange change(call, "ALTER ROLE");
  if (!alter.has_role()) {
    co_await change_database_settings(change, alter.database(), alter.setstmt());
    co_return Outcome{"ALTER ROLE"};
  }
  const std::shared_ptr<const RoleDefinition> named = change.role(alter.role());
  require_not_predefined(*named);
  if (named->oid != change.actor()) require_role_manager(change, *named, "alter");
  const Oid database = alter.database().empty() ? 0 : change.database(alter.database())->oid;
  const std::shared_ptr<RoleDefinition> role = co_await change.edit_role(named->oid);
  change_stored_settings(call.session, change, alter.setstmt(),
                         database == 0 ? role->settings : role->database_settings[database]);
  std::erase_if(role->database_settings, [&](const auto& entry) {
    return entry.second.empty() || !change.catalog().find(entry.first);
  });
  change.transaction().put(role);
  co_return Outcome{"ALTER ROLE"};
}

Task<Outcome> run_alter_database_set(Invocation call) {
  const pg_query::AlterDatabaseSetStmt& alter = call.statement.tree().alter_database_set_stmt();
  const AccessChange change(call, "ALTER DATABASE");
  co_await change_database_settings(change, alter.dbname(), alter.setstmt());
  co_return Outcome{"ALTER DATABASE"};
}

}  // namespace asofdb

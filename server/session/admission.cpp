#include "server/session/admission.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "catalog/access/privileges.h"
#include "server/settings/setting_changes.h"
#include "server/settings/setting_definition.h"

namespace asofdb {

namespace {

void check_connection_limits(Engine& engine, const RoleDefinition& role,
                             const DatabaseDefinition& database) {
  int64_t total = 0;
  int64_t of_role = 0;
  int64_t of_database = 0;
  engine.activities().for_each([&](Activity& activity) {
    activity.update([&](const ActivityStatus& status) {
      total += status.user != 0 ? 1 : 0;
      of_role += status.user == role.oid ? 1 : 0;
      of_database += status.database == database.oid ? 1 : 0;
    });
  });
  const Config& config = engine.config();
  if (total >= config.max_connections) {
    throw SqlError(SqlState::TooManyConnections, "sorry, too many clients already");
  }
  if (role.is_superuser) return;
  if (total >=
      std::max<int64_t>(config.max_connections - config.superuser_reserved_connections, 1)) {
    throw SqlError(SqlState::TooManyConnections,
                   "remaining connection slots are reserved for superusers");
  }
  if (role.connection_limit >= 0 && of_role >= role.connection_limit) {
    throw SqlError(SqlState::TooManyConnections, "too many connections for role \"{}\"", role.name);
  }
  if (database.connection_limit >= 0 && of_database >= database.connection_limit) {
    throw SqlError(SqlState::TooManyConnections, "too many connections for database \"{}\"",
                   database.name);
  }
}

void check_login_rights(const Catalog& catalog, const RoleDefinition& role,
                        const DatabaseDefinition& database) {
  if (!role.can_login) {
    throw SqlError(SqlState::InvalidAuthorizationSpecification,
                   "role \"{}\" is not permitted to log in", role.name);
  }
  if (!database.allows_connections) {
    throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                   "database \"{}\" is not currently accepting connections", database.name);
  }
  require_privilege(catalog, role.oid, database, Privilege::Connect);
}

// A stored value can go bad, as when a time zone is removed. That must not lock anyone out.
void assign_stored_settings(SessionValues& values,
                            const std::map<std::string, std::string>& stored) {
  for (const auto& [name, text] : stored) {
    try {
      assign_default_setting(values, name, text);
    } catch (const SqlError& error) {
      spdlog::warn("skipped the stored setting {}: {}", name, error.message());
    }
  }
}

}  // namespace

SessionValuesPtr admit(Engine& engine, const CatalogSession& session, const Login& login) {
  const std::shared_ptr<const Catalog> catalog = engine.instance().catalog();
  const auto role = catalog->find<RoleDefinition>(session.login_role());
  const auto database = catalog->find<DatabaseDefinition>(session.database());
  if (!role || !database) {
    throw SqlError(SqlState::CannotConnectNow, "the role or the database has just been dropped");
  }
  if (!login.is_local) {
    check_login_rights(*catalog, *role, *database);
    check_connection_limits(engine, *role, *database);
  }

  auto values = std::make_shared<SessionValues>(engine.default_settings());
  assign_setting(*values, "lc_collate", database->lc_collate);
  assign_setting(*values, "lc_ctype", database->lc_ctype);
  values->ctype = database->locale().ctype;
  assign_stored_settings(*values, database->settings);
  assign_stored_settings(*values, role->settings);
  if (role->database_settings.contains(database->oid)) {
    assign_stored_settings(*values, role->database_settings.at(database->oid));
  }
  const SettingAuthority authority{*catalog, role->oid};
  change_setting(*values, "session_authorization", role->name, authority);
  for (const auto& [name, text] : login.settings) change_setting(*values, name, text, authority);
  return values;
}

}  // namespace asofdb

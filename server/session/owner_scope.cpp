#include "server/session/owner_scope.h"

#include "server/session/session_context.h"
#include "server/settings/setting_definition.h"

namespace asofdb {

OwnerScope::OwnerScope(SessionContext& session, const TableDefinition& view)
    : session_(session), before_(session.settings().mark()) {
  session.settings().change(true, [&](SessionValues& values) {
    values.role = view.owner;
    values.is_role_fixed = true;
    if (!view.is_incremental_view()) return;
    for (const auto& [name, text] : view.materialized->incremental->settings) {
      assign_setting(values, name, text);
    }
  });
}

OwnerScope::OwnerScope(SessionContext& session, const RoutineDefinition& routine)
    : session_(session), before_(session.settings().mark()) {
  session.settings().change(true, [&](SessionValues& values) {
    if (routine.is_security_definer) {
      values.role = routine.owner;
      values.is_role_fixed = true;
    }
    constexpr std::string_view start = "search_path=";
    for (const std::string& setting : routine.settings) {
      if (setting.starts_with(start))
        assign_setting(values, "search_path", setting.substr(start.size()));
    }
  });
}

OwnerScope::~OwnerScope() {
  session_.settings().restore(before_);
}

}  // namespace asofdb

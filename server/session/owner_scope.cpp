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

OwnerScope::~OwnerScope() {
  session_.settings().restore(before_);
}

}  // namespace asofdb

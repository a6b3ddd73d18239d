#pragma once

#include "catalog/schema/routine_definition.h"
#include "server/settings/session_settings.h"

namespace asofdb {

class SessionContext;

// While it lasts, the session acts as the owner of a materialized view, with the settings that the
// view has recorded. So the view's query gains nothing from the rights of whoever refreshes it, and
// whatever it sets is undone afterwards. The transaction learns of both changes when its scope is
// renewed.
class OwnerScope {
 public:
  OwnerScope(SessionContext& session, const TableDefinition& view);
  // Likewise with the role and the search path that a routine asks for.
  OwnerScope(SessionContext& session, const RoutineDefinition& routine);
  OwnerScope(const OwnerScope&) = delete;
  OwnerScope& operator=(const OwnerScope&) = delete;
  ~OwnerScope();

 private:
  SessionContext& session_;
  const SessionSettings::Mark before_;
};

}  // namespace asofdb

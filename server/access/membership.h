#pragma once

#include "server/access/access_change.h"

namespace asofdb {

// Throws 42501 unless the actor may create, alter and drop this role. `verb` is for the message.
void require_role_manager(const AccessChange& change, const RoleDefinition& role,
                          std::string_view verb);

// Throws 42939 for a role such as pg_monitor, which cannot be altered.
void require_not_predefined(const RoleDefinition& role);

// These check that the actor may change who belongs to `group`.
Task<void> add_member(const AccessChange& change, Oid group, Oid member, bool with_admin_option);
Task<void> remove_member(const AccessChange& change, Oid group, Oid member, bool only_admin_option);

}  // namespace asofdb

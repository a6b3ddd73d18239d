#include "server/access/membership.h"

#include <algorithm>

#include "pg_query.pb.h"
#include "server/access/access_statements.h"

namespace asofdb {

namespace {

bool may_create_roles(const AccessChange& change) {
  const auto actor = change.catalog().find<RoleDefinition>(change.actor());
  return actor && (actor->is_superuser || actor->can_create_roles);
}

auto find_membership(auto& role, Oid group) {
  return std::ranges::find(role.member_of, group, &RoleMembership::role);
}

// Returns the group's name.
Task<std::string> begin_membership_change(const AccessChange& change, Oid group) {
  const Catalog& catalog = change.catalog();
  std::string name = catalog.find(group)->name;
  if (is_superuser(catalog, group)) require_superuser(catalog, change.actor(), "alter superusers");
  if (!may_create_roles(change) && !has_admin_option(catalog, change.actor(), group)) {
    throw SqlError(SqlState::InsufficientPrivilege, "must have admin option on role \"{}\"", name);
  }
  // Locking the empty role name serializes membership changes, since two could form a cycle.
  co_await change.transaction().lock_name(0, "", change.session().lock_wait());
  co_await change.keep_role(group);
  co_return name;
}

}  // namespace

void require_role_manager(const AccessChange& change, const RoleDefinition& role,
                          std::string_view verb) {
  if (role.is_superuser || role.can_replicate || role.bypasses_row_security) {
    require_superuser(change.catalog(), change.actor(),
                      fmt::format("{} roles with SUPERUSER, REPLICATION or BYPASSRLS", verb));
  }
  if (may_create_roles(change)) return;
  throw SqlError(SqlState::InsufficientPrivilege, "permission denied to {} role", verb);
}

void require_not_predefined(const RoleDefinition& role) {
  if (!role.name.starts_with("pg_")) return;
  throw SqlError(SqlState::ReservedName, "role name \"{}\" is reserved", role.name);
}

Task<void> add_member(const AccessChange& change, Oid group, Oid member, bool with_admin_option) {
  const std::string group_name = co_await begin_membership_change(change, group);
  const std::shared_ptr<RoleDefinition> role = co_await change.edit_role(member);
  if (belongs_to(change.catalog(), group, member)) {
    throw SqlError(SqlState::InvalidGrantOperation, "role \"{}\" is a member of role \"{}\"",
                   group_name, role->name);
  }
  const auto existing = find_membership(*role, group);
  if (existing == role->member_of.end()) {
    role->member_of.push_back({group, change.actor(), with_admin_option});
  } else if (with_admin_option && !existing->with_admin_option) {
    existing->with_admin_option = true;
  } else {
    change.session().notify(Severity::Notice, {SqlState::SuccessfulCompletion,
                                               "role \"{}\" is already a member of role \"{}\"",
                                               role->name, group_name});
  }
  change.transaction().put(role);
}

Task<void> remove_member(const AccessChange& change, Oid group, Oid member,
                         bool only_admin_option) {
  const std::string group_name = co_await begin_membership_change(change, group);
  const std::shared_ptr<RoleDefinition> role = co_await change.edit_role(member);
  const auto existing = find_membership(*role, group);
  if (existing == role->member_of.end()) {
    change.session().notify(
        Severity::Warning,
        {SqlState::Warning, "role \"{}\" is not a member of role \"{}\"", role->name, group_name});
  } else if (only_admin_option) {
    existing->with_admin_option = false;
  } else {
    role->member_of.erase(existing);
  }
  change.transaction().put(role);
}

Task<Outcome> run_grant_role(Invocation call) {
  const pg_query::GrantRoleStmt& grant = call.statement.tree().grant_role_stmt();
  const std::string tag = grant.is_grant() ? "GRANT ROLE" : "REVOKE ROLE";
  const AccessChange change(call, tag);
  // Who granted a membership changes nothing, so the actor is recorded in any case.
  if (grant.has_grantor() && change.role(grant.grantor())->oid != change.actor()) {
    require_superuser(change.catalog(), change.actor(), "set grantor");
  }
  const auto apply = grant.is_grant() ? add_member : remove_member;
  for (const pg_query::Node& group : grant.granted_roles()) {
    if (!group.access_priv().cols().empty()) {
      throw SqlError(SqlState::InvalidGrantOperation,
                     "column names cannot be included in GRANT/REVOKE ROLE");
    }
    for (const pg_query::Node& member : grant.grantee_roles()) {
      co_await apply(change, change.role(group.access_priv().priv_name())->oid,
                     change.role(member.role_spec())->oid, grant.admin_opt());
    }
  }
  co_return Outcome{tag};
}

}  // namespace asofdb

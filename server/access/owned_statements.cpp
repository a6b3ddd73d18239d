#include <set>

#include "catalog/records/catalog_metadata.h"
#include "pg_query.pb.h"
#include "server/access/access_change.h"
#include "server/access/access_statements.h"
#include "server/access/acl_edit.h"
#include "server/commands/session_ddl_host.h"
#include "server/ddl/dependents.h"
#include "server/ddl/foreign_keys.h"

namespace asofdb {

namespace {

Oid owner_to_clear(const AccessChange& change, const pg_query::Node& written) {
  const std::shared_ptr<const RoleDefinition> role = change.role(written.role_spec());
  if (!has_rights_of(change.catalog(), change.actor(), role->oid)) {
    throw SqlError(SqlState::InsufficientPrivilege, "permission denied for the objects of role {}",
                   role->name);
  }
  if (role->oid < first_user_oid) {
    throw SqlError(SqlState::DependentObjectsStillExist,
                   "the objects of role {} are required by the database system", role->name);
  }
  return role->oid;
}

void remove_grants_to(CatalogObject& object, Oid role) {
  const auto is_to_role = [role](const AclEntry& entry) { return entry.grantee == role; };
  if (object.acl && object.owner != role) {
    std::erase_if(*object.acl, is_to_role);
    prune_acl(*object.acl, object.owner, true);
  }
  if (auto* relation = dynamic_cast<RelationDefinition*>(&object)) {
    for (ColumnDefinition& column : relation->columns) {
      std::erase_if(column.acl, is_to_role);
      prune_acl(column.acl, object.owner, true, effective_acl(object));
    }
  }
  if (auto* table = dynamic_cast<TableDefinition*>(&object)) {
    std::vector<Policy>& policies = table->row_security.policies;
    for (Policy& policy : policies) std::erase(policy.roles, role);
    std::erase_if(policies, [](const Policy& policy) { return policy.roles.empty(); });
  }
  if (std::vector<DefaultAcl>* defaults = default_acls_of(object)) {
    std::erase_if(*defaults, [role](const DefaultAcl& entry) { return entry.creator == role; });
    for (DefaultAcl& entry : *defaults) std::erase_if(entry.acl, is_to_role);
  }
}

// In this database, and what goes with other databases.
std::set<Oid> objects_owned_by(const AccessChange& change, Oid role) {
  std::set<Oid> owned;
  for (const ObjectPtr& object : change.reachable_objects()) {
    if (object->owner != role) continue;
    owned.insert(object->oid);
    const ObjectPtr schema = change.catalog().find_schema(object->oid, "public");
    if (schema && goes_with_database(change.catalog(), *schema)) owned.insert(schema->oid);
  }
  return owned;
}

// All at once, since they may depend on each other in any order.
Task<void> drop_owned_objects(Invocation call, const AccessChange& change, Oid role) {
  SessionDdlHost host(call.session);
  Ddl ddl(call.statement, host);
  std::set<Dependency> doomed;
  for (const ObjectPtr& object : change.reachable_objects()) {
    const auto* relation = object->as<RelationDefinition>();
    if (object->owner != role || object->is_temporary) continue;
    if (object->kind == ObjectKind::Database) continue;
    if (goes_with_database(change.catalog(), *object) || !co_await ddl.lock_owned(object)) continue;
    if (relation) require_no_deferred_checks(ddl, *relation, "DROP OWNED");
    doomed.insert({object->oid});
  }
  const bool cascades = call.statement.tree().drop_owned_stmt().behavior() == pg::DROP_CASCADE;
  co_await drop_with_dependents(ddl, std::move(doomed), cascades, "desired object(s)");
}

}  // namespace

Task<Outcome> run_reassign_owned(Invocation call) {
  const pg_query::ReassignOwnedStmt& reassign = call.statement.tree().reassign_owned_stmt();
  const AccessChange change(call, "REASSIGN OWNED");
  const Oid heir = change.role(reassign.newrole())->oid;
  require_can_act_as(change.catalog(), change.actor(), heir);
  co_await change.keep_role(heir);
  for (const pg_query::Node& written : reassign.roles()) {
    const Oid role = owner_to_clear(change, written);
    for (const Oid owned : objects_owned_by(change, role)) {
      const std::shared_ptr<CatalogObject> object = co_await change.edit(owned);
      if (object->owner == role) change_owner(*object, heir);
      change.transaction().put(object);
    }
  }
  co_return Outcome{"REASSIGN OWNED"};
}

Task<Outcome> run_drop_owned(Invocation call) {
  const pg_query::DropOwnedStmt& drop = call.statement.tree().drop_owned_stmt();
  const AccessChange change(call, "DROP OWNED");
  for (const pg_query::Node& written : drop.roles()) {
    const Oid role = owner_to_clear(change, written);
    co_await drop_owned_objects(call, change, role);
    for (const ObjectPtr& found : change.reachable_objects()) {
      if (!grants_involve(*found, role)) continue;
      const std::shared_ptr<CatalogObject> object = co_await change.edit(found->oid);
      remove_grants_to(*object, role);
      change.transaction().put(object);
    }
  }
  co_return Outcome{"DROP OWNED"};
}

}  // namespace asofdb

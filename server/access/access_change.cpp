#include "server/access/access_change.h"

#include <algorithm>

#include "catalog/context/routine_lookup.h"
#include "catalog/schema/copy_object.h"
#include "catalog/schema/extensions.h"
#include "catalog/schema/type_definition.h"
#include "pg_query.pb.h"

namespace asofdb {

namespace {

bool is_built_in(const CatalogObject& object) {
  const Oid schema = object.kind == ObjectKind::Schema ? object.oid : object.parent;
  return schema == pg_catalog_oid || schema == information_schema_oid;
}

ObjectPtr surviving_object(const Catalog& catalog, Oid oid) {
  if (ObjectPtr object = catalog.find(oid)) return object;
  throw SqlError(SqlState::UndefinedObject, "an object was dropped while the statement waited");
}

bool acl_involves(const std::vector<AclEntry>& acl, Oid role) {
  return std::ranges::any_of(acl, [role](const AclEntry& entry) {
    return entry.grantee == role || entry.grantor == role;
  });
}

}  // namespace

AccessChange::AccessChange(Invocation call, std::string_view command)
    : session_(call.session),
      transaction_(session_.transactions().writing_transaction()),
      actor_(session_.begin_statement().catalog->role()) {
  transaction_.require_writable(command);
}

std::shared_ptr<const RoleDefinition> AccessChange::role(std::string_view name) const {
  if (auto found = catalog().find_role(name)) return found;
  throw SqlError(SqlState::UndefinedObject, "role \"{}\" does not exist", name);
}

std::shared_ptr<const RoleDefinition> AccessChange::role(const pg_query::RoleSpec& written) const {
  switch (written.roletype()) {
    case pg_query::ROLESPEC_CSTRING: return role(written.rolename());
    case pg_query::ROLESPEC_PUBLIC: return role("public");
    case pg_query::ROLESPEC_SESSION_USER:
      return role(surviving_object(catalog(), session_.settings().current()->session_user)->name);
    default: return role(surviving_object(catalog(), actor_)->name);
  }
}

Oid AccessChange::grantee(const pg_query::RoleSpec& written) const {
  return written.roletype() == pg_query::ROLESPEC_PUBLIC ? public_role_oid : role(written)->oid;
}

std::shared_ptr<const DatabaseDefinition> AccessChange::database(std::string_view name) const {
  if (auto found = catalog().find_database(name)) return found;
  throw SqlError(SqlState::InvalidCatalogName, "database \"{}\" does not exist", name);
}

std::shared_ptr<const SchemaDefinition> AccessChange::schema(std::string_view name) const {
  if (auto found = names().find_schema(name)) return found;
  throw SqlError(SqlState::InvalidSchemaName, "schema \"{}\" does not exist", name);
}

Task<void> AccessChange::keep_role(Oid role) const {
  if (role == public_role_oid) co_return;
  co_await transaction_.lock(role, LockMode::Reference, session_.lock_wait());
  surviving_object(catalog(), role);
}

Task<std::shared_ptr<CatalogObject>> AccessChange::edit(Oid object) const {
  if (is_built_in(*surviving_object(catalog(), object))) {
    throw unsupported("changing the privileges on system catalogs");
  }
  co_await transaction_.lock(object, LockMode::Exclusive, session_.lock_wait());
  co_return copy_object(*surviving_object(catalog(), object));
}

Task<std::shared_ptr<RoleDefinition>> AccessChange::edit_role(Oid role) const {
  co_return std::static_pointer_cast<RoleDefinition>(co_await edit(role));
}

std::vector<ObjectPtr> AccessChange::reachable_objects() const {
  std::vector<ObjectPtr> objects;
  for (const auto& database : catalog().databases()) objects.push_back(database);
  for (const auto& schema : catalog().schemas(names().database())) objects.push_back(schema);
  for (const auto& relation : catalog().relations(names().database())) objects.push_back(relation);
  for (const TypePtr& type : types_in(catalog(), names().database())) objects.push_back(type);
  for (const RoutinePtr& routine : routines_in(names())) objects.push_back(routine);
  for (const auto& each : extensions_in(catalog(), names().database())) objects.push_back(each);
  std::erase_if(objects, [&](const ObjectPtr& object) {
    const Oid schema = object->kind == ObjectKind::Schema ? object->oid : object->parent;
    return is_built_in(*object) ||
           (object->is_temporary && schema != names().scope().temporary_schema);
  });
  return objects;
}

std::vector<DefaultAcl>* default_acls_of(CatalogObject& object) {
  return const_cast<std::vector<DefaultAcl>*>(default_acls_of(std::as_const(object)));
}

const std::vector<DefaultAcl>* default_acls_of(const CatalogObject& object) {
  if (const auto* database = object.as<DatabaseDefinition>()) return &database->default_acls;
  const auto* schema = object.as<SchemaDefinition>();
  return schema != nullptr ? &schema->default_acls : nullptr;
}

bool grants_involve(const CatalogObject& object, Oid role) {
  if (object.acl && acl_involves(*object.acl, role)) return true;
  const auto column_involves = [role](const ColumnDefinition& column) {
    return acl_involves(column.acl, role);
  };
  const auto* relation = object.as<RelationDefinition>();
  if (relation && std::ranges::any_of(relation->columns, column_involves)) return true;
  const auto is_for_role = [role](const Policy& policy) {
    return std::ranges::count(policy.roles, role) > 0;
  };
  const auto* table = object.as<TableDefinition>();
  if (table && std::ranges::any_of(table->row_security.policies, is_for_role)) return true;
  const std::vector<DefaultAcl>* defaults = default_acls_of(object);
  return defaults != nullptr && std::ranges::any_of(*defaults, [role](const DefaultAcl& entry) {
           return entry.creator == role || acl_involves(entry.acl, role);
         });
}

}  // namespace asofdb

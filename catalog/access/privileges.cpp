#include "catalog/access/privileges.h"

#include <algorithm>

#include "catalog/schema/predefined_roles.h"
#include "common/error.h"

namespace asofdb {

namespace {

bool contains_role(const std::vector<Oid>& roles, Oid role) {
  return std::find(roles.begin(), roles.end(), role) != roles.end();
}

std::vector<Oid> reachable_roles(const Catalog& catalog, Oid role, bool only_inherited) {
  std::vector<Oid> found = {role};
  for (size_t i = 0; i < found.size(); ++i) {
    const auto member = catalog.find<RoleDefinition>(found[i]);
    if (!member || (only_inherited && !member->inherits)) continue;
    for (const RoleMembership& membership : member->member_of) {
      if (!contains_role(found, membership.role)) found.push_back(membership.role);
    }
  }
  return found;
}

// What pg_read_all_data and pg_write_all_data give, whatever the object's access list says.
uint32_t predefined_privileges(const std::vector<Oid>& roles, const CatalogObject& object) {
  using enum Privilege;
  const bool reads = contains_role(roles, predefined_role::read_all_data);
  const bool writes = contains_role(roles, predefined_role::write_all_data);
  if (object.kind == ObjectKind::Schema) return reads || writes ? privilege_bit(Usage) : 0;
  constexpr uint32_t writing =
      privilege_bit(Insert) | privilege_bit(Update) | privilege_bit(Delete);
  return ((reads ? privilege_bit(Select) : 0) | (writes ? writing : 0)) &
         all_privileges(object.kind);
}

std::vector<AclEntry> with_new_owner(const std::vector<AclEntry>& acl, Oid previous, Oid owner) {
  std::vector<AclEntry> changed;
  for (AclEntry entry : acl) {
    if (entry.grantee == previous) entry.grantee = owner;
    if (entry.grantor == previous) entry.grantor = owner;
    add_to_acl(changed, entry);
  }
  return changed;
}

const std::vector<AclEntry>* find_default_acl(const std::vector<DefaultAcl>& defaults,
                                              const CatalogObject& object) {
  const ObjectKind kind = defining_query(object) ? ObjectKind::Table : object.kind;
  for (const DefaultAcl& candidate : defaults) {
    if (candidate.creator == object.owner && candidate.kind == kind) return &candidate.acl;
  }
  return nullptr;
}

}  // namespace

uint32_t all_privileges(ObjectKind kind) {
  const auto mask = [](auto... privileges) { return (privilege_bit(privileges) | ...); };
  using enum Privilege;
  switch (kind) {
    case ObjectKind::Role:
    case ObjectKind::Extension: return 0;
    case ObjectKind::Database: return mask(Create, Temporary, Connect);
    case ObjectKind::Schema: return mask(Usage, Create);
    case ObjectKind::Type: return mask(Usage);
    case ObjectKind::Routine: return mask(Execute);
    case ObjectKind::Sequence: return mask(Usage, Select, Update);
    default: return mask(Insert, Select, Update, Delete, Truncate, References, Trigger);
  }
}

bool is_superuser(const Catalog& catalog, Oid role) {
  const auto definition = catalog.find<RoleDefinition>(role);
  return definition && definition->is_superuser;
}

bool belongs_to(const Catalog& catalog, Oid role, Oid group) {
  return contains_role(reachable_roles(catalog, role, false), group);
}

bool has_admin_option(const Catalog& catalog, Oid role, Oid group) {
  return std::ranges::any_of(reachable_roles(catalog, role, false), [&](Oid oid) {
    const auto member = catalog.find<RoleDefinition>(oid);
    return member && std::ranges::any_of(member->member_of, [&](const RoleMembership& membership) {
             return membership.role == group && membership.with_admin_option;
           });
  });
}

bool can_act_as(const Catalog& catalog, Oid role, Oid group) {
  return is_superuser(catalog, role) || belongs_to(catalog, role, group);
}

bool has_rights_of(const Catalog& catalog, Oid role, Oid group) {
  return is_superuser(catalog, role) || contains_role(inherited_roles(catalog, role), group);
}

std::vector<Oid> inherited_roles(const Catalog& catalog, Oid role) {
  return reachable_roles(catalog, role, true);
}

std::vector<AclEntry> default_acl(ObjectKind kind, Oid owner) {
  const AclEntry owners{owner, owner, all_privileges(kind)};
  if (kind == ObjectKind::Type || kind == ObjectKind::Routine) {
    return {{public_role_oid, owner, all_privileges(kind)}, owners};
  }
  if (kind != ObjectKind::Database) return {owners};
  const uint32_t everyones =
      privilege_bit(Privilege::Connect) | privilege_bit(Privilege::Temporary);
  return {{public_role_oid, owner, everyones}, owners};
}

std::vector<AclEntry> effective_acl(const CatalogObject& object) {
  if (object.acl) return *object.acl;
  std::vector<AclEntry> acl = default_acl(object.kind, object.owner);
  // Anyone may read the system catalogs, and a session keeps its own schema under any role.
  if (object.kind == ObjectKind::Schema && (object.parent == 0 || object.is_temporary)) {
    acl.push_back({public_role_oid, object.owner, privilege_bit(Privilege::Usage)});
  } else if (object.parent == pg_catalog_oid || object.parent == information_schema_oid) {
    acl.push_back({public_role_oid, object.owner, privilege_bit(Privilege::Select)});
  }
  return acl;
}

std::vector<AclEntry> public_schema_acl(Oid owner) {
  std::vector<AclEntry> acl = default_acl(ObjectKind::Schema, owner);
  acl.push_back({public_role_oid, owner, privilege_bit(Privilege::Usage)});
  return acl;
}

std::optional<std::vector<AclEntry>> initial_acl(const Catalog& catalog, Oid database,
                                                 const CatalogObject& object) {
  const auto home = catalog.find<DatabaseDefinition>(database);
  const auto schema = catalog.find<SchemaDefinition>(object.parent);
  const auto* everywhere = home ? find_default_acl(home->default_acls, object) : nullptr;
  const auto* in_schema = schema ? find_default_acl(schema->default_acls, object) : nullptr;
  if (everywhere == nullptr && in_schema == nullptr) return std::nullopt;
  std::vector<AclEntry> acl = everywhere ? *everywhere : default_acl(object.kind, object.owner);
  if (in_schema != nullptr) {
    for (const AclEntry& entry : *in_schema) add_to_acl(acl, entry);
  }
  return acl;
}

void change_owner(CatalogObject& object, Oid owner) {
  const Oid previous = std::exchange(object.owner, owner);
  if (object.acl) object.acl = with_new_owner(*object.acl, previous, owner);
  if (auto* relation = dynamic_cast<RelationDefinition*>(&object)) {
    for (ColumnDefinition& column : relation->columns) {
      column.acl = with_new_owner(column.acl, previous, owner);
    }
  }
}

void add_to_acl(std::vector<AclEntry>& acl, const AclEntry& granted) {
  for (AclEntry& entry : acl) {
    if (entry.grantee != granted.grantee || entry.grantor != granted.grantor) continue;
    entry.privileges |= granted.privileges;
    entry.grant_options |= granted.grant_options;
    return;
  }
  acl.push_back(granted);
}

uint32_t granted_to(const std::vector<Oid>& roles, const std::vector<AclEntry>& acl,
                    uint32_t AclEntry::* field) {
  uint32_t mask = 0;
  for (const AclEntry& entry : acl) {
    if (entry.grantee == public_role_oid || contains_role(roles, entry.grantee)) {
      mask |= entry.*field;
    }
  }
  return mask;
}

bool has_privilege(const Catalog& catalog, Oid role, const CatalogObject& object,
                   Privilege privilege) {
  if (is_superuser(catalog, role)) return true;
  const std::vector<Oid> roles = inherited_roles(catalog, role);
  const uint32_t held = granted_to(roles, effective_acl(object), &AclEntry::privileges) |
                        predefined_privileges(roles, object);
  return (held & privilege_bit(privilege)) != 0;
}

bool has_grant_option(const Catalog& catalog, Oid role, const CatalogObject& object,
                      Privilege privilege) {
  if (has_rights_of(catalog, role, object.owner)) return true;
  const uint32_t held =
      granted_to(inherited_roles(catalog, role), effective_acl(object), &AclEntry::grant_options);
  return (held & privilege_bit(privilege)) != 0;
}

SqlError permission_denied(const CatalogObject& object) {
  return {SqlState::InsufficientPrivilege, "permission denied for {} {}", kind_name(object.kind),
          object.name};
}

void require_privilege(const Catalog& catalog, Oid role, const CatalogObject& object,
                       Privilege privilege) {
  if (!has_privilege(catalog, role, object, privilege)) throw permission_denied(object);
}

void require_schema_usage(const Catalog& catalog, Oid role, const RelationDefinition& relation) {
  if (const ObjectPtr schema = catalog.find(relation.parent)) {
    require_privilege(catalog, role, *schema, Privilege::Usage);
  }
}

void require_owner(const Catalog& catalog, Oid role, const CatalogObject& object) {
  if (has_rights_of(catalog, role, object.owner)) return;
  throw SqlError(SqlState::InsufficientPrivilege, "must be owner of {} {}", kind_name(object.kind),
                 object.name);
}

void require_superuser(const Catalog& catalog, Oid role, std::string_view action) {
  if (is_superuser(catalog, role)) return;
  throw SqlError(SqlState::InsufficientPrivilege, "must be superuser to {}", action);
}

void require_can_act_as(const Catalog& catalog, Oid role, Oid group) {
  if (can_act_as(catalog, role, group)) return;
  const ObjectPtr target = catalog.find(group);
  throw SqlError(SqlState::InsufficientPrivilege, "must be member of role \"{}\"",
                 target ? target->name : std::to_string(group));
}

}  // namespace asofdb

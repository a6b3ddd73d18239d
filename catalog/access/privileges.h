#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "catalog/schema/catalog.h"
#include "common/error.h"

// Who may do what. A role that no longer exists has only what PUBLIC has. The `require_` functions
// throw 42501.
namespace asofdb {

constexpr uint32_t privilege_bit(Privilege privilege) {
  return static_cast<uint32_t>(privilege);
}

// Every privilege that objects of the kind have.
uint32_t all_privileges(ObjectKind kind);

bool is_superuser(const Catalog& catalog, Oid role);
// Whether `role` is `group` or belongs to it at any depth. Being a superuser does not count.
bool belongs_to(const Catalog& catalog, Oid role, Oid group);
// Whether the role, or one that it belongs to, was granted the group WITH ADMIN OPTION.
bool has_admin_option(const Catalog& catalog, Oid role, Oid group);
// Whether it may SET ROLE to `group`, or give it an object.
bool can_act_as(const Catalog& catalog, Oid role, Oid group);
// Whether it has the rights of `group` without SET ROLE. A superuser has everyone's.
bool has_rights_of(const Catalog& catalog, Oid role, Oid group);
// The role and those whose rights it inherits.
std::vector<Oid> inherited_roles(const Catalog& catalog, Oid role);

// What an object has before any GRANT or REVOKE.
std::vector<AclEntry> default_acl(ObjectKind kind, Oid owner);
std::vector<AclEntry> effective_acl(const CatalogObject& object);
// For the schema `public` of a new database.
std::vector<AclEntry> public_schema_acl(Oid owner);
// For a new schema or relation, whose kind, owner and parent are set: what ALTER DEFAULT PRIVILEGES
// gives it.
std::optional<std::vector<AclEntry>> initial_acl(const Catalog& catalog, Oid database,
                                                 const CatalogObject& object);
// Sets the owner, and passes on the old owner's place in the access lists.
void change_owner(CatalogObject& object, Oid owner);

// Adds to the entry that has this grantee and grantor.
void add_to_acl(std::vector<AclEntry>& acl, const AclEntry& granted);

// The union of one field over the entries for PUBLIC and for the roles.
uint32_t granted_to(const std::vector<Oid>& roles, const std::vector<AclEntry>& acl,
                    uint32_t AclEntry::* field);

bool has_privilege(const Catalog& catalog, Oid role, const CatalogObject& object,
                   Privilege privilege);
bool has_grant_option(const Catalog& catalog, Oid role, const CatalogObject& object,
                      Privilege privilege);

SqlError permission_denied(const CatalogObject& object);
void require_privilege(const Catalog& catalog, Oid role, const CatalogObject& object,
                       Privilege privilege);
// USAGE on the relation's schema, which naming the relation takes.
void require_schema_usage(const Catalog& catalog, Oid role, const RelationDefinition& relation);
void require_owner(const Catalog& catalog, Oid role, const CatalogObject& object);
// "must be superuser to <action>"
void require_superuser(const Catalog& catalog, Oid role, std::string_view action);
// "must be member of role ..."
void require_can_act_as(const Catalog& catalog, Oid role, Oid group);

}  // namespace asofdb

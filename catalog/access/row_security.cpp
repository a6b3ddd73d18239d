#include "catalog/access/row_security.h"

#include <algorithm>

#include "catalog/access/column_privileges.h"
#include "catalog/access/privileges.h"

namespace asofdb {

bool is_row_security_active(const Catalog& catalog, Oid role, const RelationDefinition& relation) {
  if (relation.kind != ObjectKind::Table) return false;
  const RowSecurity& security = static_cast<const TableDefinition&>(relation).row_security;
  if (!security.is_enabled) return false;
  const auto reader = catalog.find<RoleDefinition>(role);
  if (reader && (reader->is_superuser || reader->bypasses_row_security)) return false;
  return security.is_forced || !has_rights_of(catalog, role, relation.owner);
}

std::vector<const Policy*> policies_for(const Catalog& catalog, Oid role,
                                        const TableDefinition& table, PolicyCommand command) {
  std::vector<Oid> roles = inherited_roles(catalog, role);
  roles.push_back(public_role_oid);
  std::vector<const Policy*> found;
  for (const Policy& policy : table.row_security.policies) {
    if (policy.command != command && policy.command != PolicyCommand::All) continue;
    if (std::ranges::find_first_of(policy.roles, roles) != policy.roles.end()) {
      found.push_back(&policy);
    }
  }
  return found;
}

bool may_see_values(const Catalog& catalog, Oid role, const TableDefinition& table,
                    std::span<const AttributeNumber> columns) {
  return !is_row_security_active(catalog, role, table) &&
         has_column_privileges(catalog, role, table, Privilege::Select, columns);
}

bool may_see_whole_table(const Catalog& catalog, Oid role, const TableDefinition& table) {
  return !is_row_security_active(catalog, role, table) &&
         has_privilege(catalog, role, table, Privilege::Select);
}

}  // namespace asofdb

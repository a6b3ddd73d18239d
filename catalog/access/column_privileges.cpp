#include "catalog/access/column_privileges.h"

#include <algorithm>

namespace asofdb {
namespace {

bool columns_grant(const Catalog& catalog, Oid role, const RelationDefinition& relation,
                   Privilege privilege, std::span<const AttributeNumber> columns,
                   uint32_t AclEntry::* field) {
  const std::vector<Oid> roles = inherited_roles(catalog, role);
  const auto grants = [&](const ColumnDefinition& column) {
    return (granted_to(roles, column.acl, field) & privilege_bit(privilege)) != 0;
  };
  if (columns.empty()) return std::ranges::any_of(relation.columns, grants);
  return std::ranges::all_of(columns, [&](AttributeNumber number) {
    return number != whole_relation && grants(relation.columns[relation.position_of(number)]);
  });
}

}  // namespace

bool has_column_privileges(const Catalog& catalog, Oid role, const RelationDefinition& relation,
                           Privilege privilege, std::span<const AttributeNumber> columns) {
  return has_privilege(catalog, role, relation, privilege) ||
         columns_grant(catalog, role, relation, privilege, columns, &AclEntry::privileges);
}

bool has_column_grant_options(const Catalog& catalog, Oid role, const RelationDefinition& relation,
                              Privilege privilege, std::span<const AttributeNumber> columns) {
  return has_grant_option(catalog, role, relation, privilege) ||
         columns_grant(catalog, role, relation, privilege, columns, &AclEntry::grant_options);
}

void require_column_privileges(const Catalog& catalog, Oid role, const RelationDefinition& relation,
                               Privilege privilege, std::span<const AttributeNumber> columns) {
  if (!has_column_privileges(catalog, role, relation, privilege, columns)) {
    throw permission_denied(relation);
  }
}

}  // namespace asofdb

#pragma once

#include <span>

#include "catalog/access/privileges.h"

// A privilege on a relation covers all its columns. Without it, each column may have its own.
namespace asofdb {

// Those that a column can have.
constexpr uint32_t column_privilege_mask =
    privilege_bit(Privilege::Select) | privilege_bit(Privilege::Insert) |
    privilege_bit(Privilege::Update) | privilege_bit(Privilege::References);

// In a list of columns, something that only a privilege on the relation covers, such as ctid.
constexpr AttributeNumber whole_relation = 0;

// On each of the columns, or if there are none on any column at all.
bool has_column_privileges(const Catalog& catalog, Oid role, const RelationDefinition& relation,
                           Privilege privilege, std::span<const AttributeNumber> columns = {});
// Likewise for the right to grant it.
bool has_column_grant_options(const Catalog& catalog, Oid role, const RelationDefinition& relation,
                              Privilege privilege, std::span<const AttributeNumber> columns = {});
// Throws 42501.
void require_column_privileges(const Catalog& catalog, Oid role, const RelationDefinition& relation,
                               Privilege privilege, std::span<const AttributeNumber> columns = {});

}  // namespace asofdb

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "catalog/schema/catalog.h"

// Whose rows are limited by policies, and by which.
namespace asofdb {

// The function by which a plan fails with 42501 and the given message.
constexpr std::string_view reject_row_function = "asofdb_reject_row";

// False for superusers, roles with BYPASSRLS, and the owner unless the table has FORCE.
bool is_row_security_active(const Catalog& catalog, Oid role, const RelationDefinition& relation);

// Those that apply to the role and the command, in order of name. They point into the table.
std::vector<const Policy*> policies_for(const Catalog& catalog, Oid role,
                                        const TableDefinition& table, PolicyCommand command);

// Whether an error may show the role these columns of any row. Zero stands for all of them.
bool may_see_values(const Catalog& catalog, Oid role, const TableDefinition& table,
                    std::span<const AttributeNumber> columns);

// Whether the role may read every row and column, and so anything that summarizes them.
bool may_see_whole_table(const Catalog& catalog, Oid role, const TableDefinition& table);

}  // namespace asofdb

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/schema/catalog.h"
#include "catalog/system/row_collector.h"

// Access control lists as aclitem values, such as alice=r*w/postgres.
namespace asofdb {

struct PrivilegeSpelling {
  uint32_t bit;
  char letter;
  std::string_view name;
};

// In the order in which an aclitem lists them.
constexpr PrivilegeSpelling privilege_spellings[] = {
    {1 << 0, 'a', "INSERT"},  {1 << 1, 'r', "SELECT"},     {1 << 2, 'w', "UPDATE"},
    {1 << 3, 'd', "DELETE"},  {1 << 4, 'D', "TRUNCATE"},   {1 << 5, 'x', "REFERENCES"},
    {1 << 6, 't', "TRIGGER"}, {1 << 7, 'X', "EXECUTE"},    {1 << 8, 'U', "USAGE"},
    {1 << 9, 'C', "CREATE"},  {1 << 10, 'T', "TEMPORARY"}, {1 << 11, 'c', "CONNECT"}};

// An aclitem[], or NULL for an object that still has its default privileges.
RowCell acl_cell(const Catalog& catalog, const std::optional<std::vector<AclEntry>>& acl);
// Throws 22P02, or 42704 for an unknown role.
AclEntry parse_acl_item(const Catalog& catalog, std::string_view text);

}  // namespace asofdb

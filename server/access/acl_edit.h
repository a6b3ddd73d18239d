#pragma once

#include <vector>

#include "catalog/schema/definitions.h"

namespace asofdb {

// What a GRANT or REVOKE does to one access list.
struct AclChange {
  bool is_grant = false;
  // WITH GRANT OPTION, or GRANT OPTION FOR.
  bool names_grant_option = false;
  bool cascades = false;
  std::vector<Oid> grantees;
  uint32_t privileges = 0;
  Oid grantor = 0;
};

// For a column's list, `relation_acl` is its relation's, whose grant options count too.
void apply_acl_change(std::vector<AclEntry>& acl, const AclChange& change, Oid owner,
                      const std::vector<AclEntry>& relation_acl = {});

// Removes what was granted under a grant option that no longer leads back to the owner. Unless
// `cascades`, throws 2BP01 if there is any.
void prune_acl(std::vector<AclEntry>& acl, Oid owner, bool cascades,
               const std::vector<AclEntry>& relation_acl = {});

}  // namespace asofdb

#include "server/access/acl_edit.h"

#include "catalog/access/privileges.h"
#include "common/error.h"

namespace asofdb {

namespace {

std::map<Oid, uint32_t> grant_options_from_owner(const std::vector<AclEntry>& acl, Oid owner) {
  std::map<Oid, uint32_t> options = {{owner, ~uint32_t{0}}};
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const AclEntry& entry : acl) {
      const uint32_t gained =
          entry.grant_options & options[entry.grantor] & ~options[entry.grantee];
      options[entry.grantee] |= gained;
      has_grown = has_grown || gained != 0;
    }
  }
  return options;
}

}  // namespace

void apply_acl_change(std::vector<AclEntry>& acl, const AclChange& change, Oid owner,
                      const std::vector<AclEntry>& relation_acl) {
  for (const Oid grantee : change.grantees) {
    if (change.is_grant) {
      add_to_acl(acl, {grantee, change.grantor, change.privileges,
                       change.names_grant_option ? change.privileges : 0});
      continue;
    }
    for (AclEntry& entry : acl) {
      if (entry.grantee != grantee || entry.grantor != change.grantor) continue;
      entry.grant_options &= ~change.privileges;
      if (!change.names_grant_option) entry.privileges &= ~change.privileges;
    }
  }
  prune_acl(acl, owner, change.cascades, relation_acl);
}

void prune_acl(std::vector<AclEntry>& acl, Oid owner, bool cascades,
               const std::vector<AclEntry>& relation_acl) {
  std::vector<AclEntry> grants = relation_acl;
  grants.insert(grants.end(), acl.begin(), acl.end());
  std::map<Oid, uint32_t> options = grant_options_from_owner(grants, owner);
  for (AclEntry& entry : acl) {
    const uint32_t allowed = options[entry.grantor];
    if ((entry.privileges & ~allowed) != 0 && !cascades) {
      throw SqlError(SqlState::DependentObjectsStillExist, "dependent privileges exist")
          .with_hint("Use CASCADE to revoke them too.");
    }
    entry.privileges &= allowed;
    entry.grant_options &= allowed;
  }
  std::erase_if(acl, [](const AclEntry& entry) { return entry.privileges == 0; });
}

}  // namespace asofdb

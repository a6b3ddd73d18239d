#include "catalog/access/current_rights.h"

#include <algorithm>

#include "catalog/records/object_codec.h"
#include "catalog/schema/copy_object.h"

namespace asofdb {
namespace {

void copy_rights(const CatalogObject& from, CatalogObject& to) {
  to.owner = from.owner;
  to.acl = from.acl;
  if (auto* table = dynamic_cast<TableDefinition*>(&to)) {
    table->row_security = from.as<TableDefinition>()->row_security;
  }
  auto* relation = dynamic_cast<RelationDefinition*>(&to);
  if (!relation) return;
  const std::vector<ColumnDefinition>& latest = from.as<RelationDefinition>()->columns;
  for (ColumnDefinition& column : relation->columns) {
    const auto same =
        std::ranges::lower_bound(latest, column.number, {}, &ColumnDefinition::number);
    const bool remains = same != latest.end() && same->number == column.number;
    column.acl = remains ? same->acl : std::vector<AclEntry>();
  }
}

}  // namespace

Catalog with_current_rights(const Catalog& old, const Catalog& latest) {
  Catalog merged = old;
  for (const Oid oid : old.differences(latest)) {
    const ObjectPtr object = old.find(oid);
    const ObjectPtr current = latest.find(oid);
    if ((object ? object : current)->kind == ObjectKind::Role) {
      current ? merged.put(current) : merged.erase(oid);
      continue;
    }
    if (!object || !current) continue;
    const std::shared_ptr<CatalogObject> updated = copy_object(*object);
    copy_rights(*current, *updated);
    const bool is_current = encode_object(*updated).contents == encode_object(*current).contents;
    merged.put(is_current ? current : updated);
  }
  return merged;
}

}  // namespace asofdb

#include "catalog/access/current_rights.h"

#include "catalog/records/object_codec.h"
#include "catalog/schema/copy_object.h"

namespace asofdb {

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
    updated->owner = current->owner;
    updated->acl = current->acl;
    const bool is_current = encode_object(*updated).contents == encode_object(*current).contents;
    merged.put(is_current ? current : updated);
  }
  return merged;
}

}  // namespace asofdb

#include "catalog/system/system_catalogs.h"

namespace asofdb {

void add_system_catalogs(VirtualTableRegistry& registry, const FunctionRegistry& functions) {
  add_type_catalogs(registry);
  add_relation_catalogs(registry);
  add_cross_reference_catalogs(registry);
  add_access_catalogs(registry);
  add_policy_catalogs(registry);
  add_partition_catalogs(registry);
  add_extension_catalogs(registry);
  add_builtin_catalogs(registry, functions);
  add_empty_catalogs(registry);
  add_catalog_views(registry);
  add_relation_statistics(registry);
}

}  // namespace asofdb

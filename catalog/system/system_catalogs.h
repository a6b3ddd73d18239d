#pragma once

#include "catalog/schema/virtual_table.h"

namespace asofdb {

class FunctionRegistry;

// pg_catalog, but for its views of sessions. `functions`, which pg_proc lists, must outlive it.
void add_system_catalogs(VirtualTableRegistry& registry, const FunctionRegistry& functions);

// Its parts.
void add_type_catalogs(VirtualTableRegistry& registry);
void add_relation_catalogs(VirtualTableRegistry& registry);
void add_cross_reference_catalogs(VirtualTableRegistry& registry);
void add_access_catalogs(VirtualTableRegistry& registry);
void add_policy_catalogs(VirtualTableRegistry& registry);
void add_partition_catalogs(VirtualTableRegistry& registry);
void add_extension_catalogs(VirtualTableRegistry& registry);
void add_builtin_catalogs(VirtualTableRegistry& registry, const FunctionRegistry& functions);
void add_empty_catalogs(VirtualTableRegistry& registry);
void add_catalog_views(VirtualTableRegistry& registry);
void add_relation_statistics(VirtualTableRegistry& registry);

}  // namespace asofdb

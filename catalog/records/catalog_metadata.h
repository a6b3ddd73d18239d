#pragma once

#include <memory>

#include "catalog/schema/catalog.h"
#include "catalog/schema/virtual_table.h"
#include "storage/store/store.h"

// The catalog as the store's metadata. Even a live commit's objects are decoded from their records,
// so what sessions see is what recovery would give.
namespace asofdb {

MetadataSeed catalog_seed(const VirtualTableRegistry& virtual_tables,
                          std::shared_ptr<IndexBinder> index_binder = nullptr);

const std::shared_ptr<const Catalog>& catalog_of(const StoreState& state);
// The same rows under another catalog.
std::shared_ptr<const StoreState> with_catalog(const StoreState& state, Catalog catalog);

// Whether it is a schema `public` of its database's owner. That belongs to whoever owns the
// database, as it does in PostgreSQL through the role pg_database_owner.
bool goes_with_database(const Catalog& catalog, const CatalogObject& object);

}  // namespace asofdb

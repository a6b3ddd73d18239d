#include "transaction/keys/key_index.h"

#include "storage/store/index_upkeep.h"
#include "storage/store/store.h"

namespace asofdb {

std::shared_ptr<SharedKeys> UniqueIndexRegistry::keys_of(Oid storage_id) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<SharedKeys>& keys = tables_[storage_id];
  if (!keys) keys = std::make_shared<SharedKeys>();
  return keys;
}

void UniqueIndexRegistry::forget(Oid storage_id) {
  const std::lock_guard lock(mutex_);
  tables_.erase(storage_id);
}

void UniqueIndexRegistry::keep_only_indexes_of(const TableDefinition& table) const {
  const auto rows = store_->state()->share_table(table.storage_id);
  if (!rows) return;
  std::vector<uint32_t> indexes;
  for (const IndexDefinition& index : table.indexes) indexes.push_back(index.oid);
  keep_index_files(*rows, indexes);
}

}  // namespace asofdb

#include "transaction/keys/key_journal.h"

namespace asofdb {

OwnKeys& UniqueKeyJournal::begin_statement(UniqueIndexRegistry& registry, Oid storage_id,
                                           TransactionId transaction) {
  auto found = tables_.find(storage_id);
  if (found == tables_.end()) {
    found =
        tables_.try_emplace(storage_id, registry.keys_of(storage_id), transaction, memory_).first;
  }
  found->second.begin_statement(++statements_, owner_);
  return found->second;
}

void UniqueKeyJournal::undo_to(size_t size) {
  if (size == 0) tables_.clear();
  for (auto& [storage_id, own] : tables_) own.roll_back_to(size);
}

}  // namespace asofdb

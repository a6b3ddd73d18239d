#pragma once

#include <map>

#include "transaction/keys/own_keys.h"

namespace asofdb {

// One transaction's uncommitted unique keys, as other writers see them, in all the tables that it
// has written. A savepoint records `size`, and a rollback passes that to `undo_to`.
class UniqueKeyJournal {
 public:
  explicit UniqueKeyJournal(MemoryPool& memory) : memory_(memory) {}

  // Who gets the keys that are taken from now on. It must not be zero when a statement begins.
  KeyOwner owner() const { return owner_; }
  void set_owner(KeyOwner owner) { owner_ = owner; }

  // For a statement that may take or free keys of the table.
  OwnKeys& begin_statement(UniqueIndexRegistry& registry, Oid storage_id,
                           TransactionId transaction);
  // By storage id.
  std::map<Oid, OwnKeys>& tables() { return tables_; }

  // The number of statements begun so far.
  size_t size() const { return statements_; }
  // Withdraws the keys of the statements after the first `size`. Zero withdraws all, as a commit
  // must too.
  void undo_to(size_t size);

 private:
  MemoryPool& memory_;
  KeyOwner owner_ = 0;
  StatementNumber statements_ = 0;
  std::map<Oid, OwnKeys> tables_;
};

}  // namespace asofdb

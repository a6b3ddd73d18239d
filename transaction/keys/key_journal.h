#pragma once

#include <map>

#include "transaction/keys/own_keys.h"

namespace asofdb {

// What one transaction shows to the other writers of each table that has unique keys.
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

  // It counts statements.
  size_t size() const { return statements_; }
  // Withdraws what later statements have shown. With zero that is all, as after a commit too.
  void undo_to(size_t size);

 private:
  MemoryPool& memory_;
  KeyOwner owner_ = 0;
  StatementNumber statements_ = 0;
  std::map<Oid, OwnKeys> tables_;
};

}  // namespace asofdb

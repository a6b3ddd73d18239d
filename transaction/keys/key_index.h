#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "catalog/schema/definitions.h"
#include "common/memory/arena.h"
#include "common/vector/vector.h"
#include "storage/part/row_address.h"
#include "transaction/keys/key_map.h"

// Unique keys are enforced by hash tables in memory, which hold committed keys and the claims of
// running transactions. None is stored: the first writer after a start builds a table's.
namespace asofdb {

// Each row's key as bytes that are equal exactly when the keys are.
class EncodedUniqueKeys {
 public:
  EncodedUniqueKeys(std::span<const Vector> columns, bool nulls_are_distinct);

  // False where a NULL exempts the row.
  bool has_key(uint32_t row) const { return has_key_[row] != 0; }
  const StringRef& key(uint32_t row) const { return keys_[row]; }

 private:
  std::vector<StringRef> keys_;
  std::vector<uint8_t> has_key_;
  Arena bytes_;
};

// The unique indexes of one stored table. The mutex guards them all, so that a row takes its keys
// together or not at all.
struct UniqueIndexes {
  Oid storage_id = 0;
  std::mutex mutex;
  std::map<Oid, std::shared_ptr<UniqueKeyMap>> indexes;
};

// Thread-safe.
class UniqueIndexRegistry {
 public:
  std::shared_ptr<UniqueIndexes> keys_of(Oid storage_id);
  void forget(Oid storage_id);
  void keep_only_indexes_of(const TableDefinition& table);

 private:
  std::mutex mutex_;
  std::map<Oid, std::shared_ptr<UniqueIndexes>> tables_;
};

// The changes that one transaction has made to keys, so that it can undo or settle them.
class UniqueKeyJournal {
 public:
  explicit UniqueKeyJournal(MemoryPool& memory) : entries_(&memory), long_keys_(&memory) {}

  // Who gets the keys that have no owner yet. It must not be zero when one is claimed.
  uint64_t owner() const { return owner_; }
  void set_owner(uint64_t owner) { owner_ = owner; }

  // Returns the number by which `claim` knows the index.
  uint32_t enroll(const std::shared_ptr<UniqueIndexes>& table,
                  const std::shared_ptr<UniqueKeyMap>& index);
  // Gives the key to `row`, or to none. The caller holds the table's mutex, and has found the key
  // in the state `before`, and no other transaction its owner.
  void claim(uint32_t index, const StringRef& key, UniqueKeyState before, RowId row);

  size_t size() const { return entries_.size(); }
  // These take the tables' mutexes, and do not fail.
  void undo_to(size_t size);
  // After a commit, which gave each table's first uncommitted row the id in `first_row_ids`.
  void settle(const std::map<Oid, RowId>& first_row_ids);

 private:
  struct Entry {
    StringRef key;
    RowId row_before;
    uint32_t index;
    bool was_owned;
  };
  struct Enrolled {
    std::shared_ptr<UniqueIndexes> table;
    std::shared_ptr<UniqueKeyMap> index;
  };

  template <typename Visit>
  void pop_entries(size_t size, Visit visit);

  uint64_t owner_ = 0;
  std::vector<Enrolled> indexes_;
  PodArray<Entry> entries_;
  Arena long_keys_;
};

}  // namespace asofdb

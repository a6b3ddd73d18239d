#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "catalog/schema/definitions.h"
#include "common/memory/arena.h"
#include "common/vector/vector.h"
#include "storage/table/row_id_set.h"

// Unique keys are enforced by hash tables in memory, which hold committed keys and the claims of
// running transactions. None is stored: the first writer after a start builds a table's.
namespace asofdb {

// Each row's key as bytes that are equal exactly when the keys are.
class EncodedKeys {
 public:
  EncodedKeys(std::span<const Vector> columns, bool nulls_are_distinct);

  // False where a NULL exempts the row.
  bool has_key(uint32_t row) const { return has_key_[row] != 0; }
  const StringRef& key(uint32_t row) const { return keys_[row]; }

 private:
  std::vector<StringRef> keys_;
  std::vector<uint8_t> has_key_;
  Arena bytes_;
};

// A transaction that adds, moves or removes a key owns it until it ends or undoes that. It takes a
// new number as owner after each savepoint, so that others can wait for just that part of it.
struct KeyState {
  // The row that has the key, as its owner sees it; `no_row_id` if none has.
  RowId row = no_row_id;
  uint64_t owner = 0;

  bool is_vacant() const { return row == no_row_id && owner == 0; }
};

// Not thread-safe.
class KeyIndex {
 public:
  explicit KeyIndex(MemoryPool& memory) : memory_(memory), slots_(&memory), long_keys_(&memory) {}

  KeyState find(const StringRef& key) const;
  void prefetch(const StringRef& key) const;
  // Cannot fail if the key is there already.
  void set(const StringRef& key, KeyState state);

 private:
  struct Slot {
    StringRef key;
    KeyState state;
  };

  size_t home_of(const StringRef& key) const { return key.hash() & (slots_.size() - 1); }
  size_t slot_for(const StringRef& key) const;
  void erase_slot(size_t slot);
  void rebuild(size_t slot_count);

  MemoryPool& memory_;
  PodArray<Slot> slots_;
  size_t size_ = 0;
  Arena long_keys_;
  size_t erased_key_bytes_ = 0;
};

// The unique indexes of one stored table. The mutex guards them all, so that a row takes its keys
// together or not at all.
struct TableKeys {
  Oid storage_id = 0;
  std::mutex mutex;
  std::map<Oid, std::shared_ptr<KeyIndex>> indexes;
};

// Thread-safe.
class KeyRegistry {
 public:
  std::shared_ptr<TableKeys> keys_of(Oid storage_id);
  void forget(Oid storage_id);
  void keep_only_indexes_of(const TableDefinition& table);

 private:
  std::mutex mutex_;
  std::map<Oid, std::shared_ptr<TableKeys>> tables_;
};

// The changes that one transaction has made to keys, so that it can undo or settle them.
class KeyJournal {
 public:
  explicit KeyJournal(MemoryPool& memory) : entries_(&memory), long_keys_(&memory) {}

  // Who gets the keys that have no owner yet. It must not be zero when one is claimed.
  uint64_t owner() const { return owner_; }
  void set_owner(uint64_t owner) { owner_ = owner; }

  // Returns the number by which `claim` knows the index.
  uint32_t enroll(const std::shared_ptr<TableKeys>& table, const std::shared_ptr<KeyIndex>& index);
  // Gives the key to `row`, or to none. The caller holds the table's mutex, and has found the key
  // in the state `before`, and no other transaction its owner.
  void claim(uint32_t index, const StringRef& key, KeyState before, RowId row);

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
    std::shared_ptr<TableKeys> table;
    std::shared_ptr<KeyIndex> index;
  };

  template <typename Visit>
  void pop_entries(size_t size, Visit visit);

  uint64_t owner_ = 0;
  std::vector<Enrolled> indexes_;
  PodArray<Entry> entries_;
  Arena long_keys_;
};

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "catalog/schema/definitions.h"
#include "storage/index/encoded_key.h"
#include "storage/index/index_file.h"
#include "storage/table/table_version.h"
#include "transaction/locks/lock_mode.h"

// Committed keys are found through a table's indexes. This is how its writers see each other's
// uncommitted ones. A writer first shows its keys here, and only then looks for them among those of
// others and in the last commit. It withdraws them only once its own commit can be seen. So of two
// that want one key, the later always finds the earlier, and waits on the lock of its owner.
//
// A few keys are *claimed* one by one, in memory. Many are *published* as files: the parts that a
// large statement has written, or sorted runs of claims that had become too many.
namespace asofdb {

// A transaction takes a new number as owner after each savepoint, and holds a lock on it until it
// ends or rolls back that far. So others wait for just that part of it.
using KeyOwner = uint64_t;
// Counts the statements of one transaction that write unique keys, from 1.
using StatementNumber = uint32_t;

struct ClaimedKey {
  Oid index;
  EncodedKey key;  // a long prefix lies in memory of the claim's transaction

  friend bool operator==(const ClaimedKey&, const ClaimedKey&) = default;
  struct Hash {
    size_t operator()(const ClaimedKey& claimed) const {
      return claimed.key.hash() + claimed.index;
    }
  };
};

struct KeyClaim {
  TransactionId transaction;
  KeyOwner owner;
  StatementNumber statement;  // the last that gave the key to a row
};

// What one transaction has published. Immutable once shared.
struct PublishedKeys {
  KeyOwner owner_in(StatementNumber statement) const {
    return std::prev(owners.upper_bound(statement))->second;
  }

  // Each owner, by its first statement. One that has been rolled back no longer holds its lock.
  std::map<StatementNumber, KeyOwner> owners;
  std::vector<std::pair<StatementNumber, PartPtr>> parts;
  // Spilled claims, by index. In place of a row's position, an entry has its statement's number.
  std::map<Oid, std::vector<IndexFilePtr>> runs;
  // Committed rows that it has deleted or updated, whose keys may become free.
  MarkedParts deleted;
  KeyOwner deleter = 0;
};

using Publications = std::map<TransactionId, std::shared_ptr<const PublishedKeys>>;

// Of one stored table. The mutex guards the rest.
struct SharedKeys {
  std::mutex mutex;
  std::unordered_map<ClaimedKey, KeyClaim, ClaimedKey::Hash> claims;
  Publications published;
  // Grows whenever keys come to be published or committed.
  uint64_t generation = 0;
};

class Store;

// Thread-safe.
class UniqueIndexRegistry {
 public:
  // Before any other call.
  void set_store(const Store& store) { store_ = &store; }

  std::shared_ptr<SharedKeys> keys_of(Oid storage_id);
  // These two follow DDL. The second discards the files of indexes that are gone, and has those of
  // new ones built.
  void forget(Oid storage_id);
  void keep_only_indexes_of(const TableDefinition& table) const;

 private:
  const Store* store_ = nullptr;
  std::mutex mutex_;
  std::map<Oid, std::shared_ptr<SharedKeys>> tables_;
};

}  // namespace asofdb

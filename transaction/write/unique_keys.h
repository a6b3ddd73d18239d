#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "catalog/schema/bound_index.h"
#include "transaction/keys/key_errors.h"
#include "transaction/keys/key_holders.h"
#include "transaction/transaction.h"
#include "transaction/write/row_id_set.h"
#include "transaction/write/row_locks.h"

namespace asofdb {

// Enforces a table's unique keys for one statement, whose transaction has locked the table. A key
// that another transaction may yet take or free is waited for; one that a row has is 23505.
// key_index.h tells how writers find each other.
class UniqueKeys {
 public:
  // The positions of the columns that an update changes. Absent if it may change any.
  using ChangedColumns = std::optional<std::span<const uint32_t>>;
  // For each proposed row, the *holder*: the row that already has its key, or `no_row_address`.
  struct Holders {
    std::vector<RowAddress> rows;
    // The version of the table in which those addresses are valid.
    std::shared_ptr<const TableSnapshot> table;
  };

  // `indexes` are unique ones.
  UniqueKeys(TransactionState& transaction, TablePtr table, const BoundIndexes& indexes,
             IndexBuild build, KeyErrors errors, LockWait wait, MemoryPool& memory);

  // These three claim keys row by row. A row whose key is taken in one of `arbiters`, which are
  // positions among the table's indexes, claims none. If the caller `locks_holders`, they are
  // returned even while others are changing them, so that it waits its turn for each row's lock.
  Task<void> add(const Batch& rows);
  Task<Holders> add_unless_taken(const Batch& rows, std::span<const uint32_t> arbiters,
                                 bool locks_holders);
  // For new versions of the rows with these ids.
  Task<void> replace(const Batch& rows, const Vector& ids, ChangedColumns changed);
  bool has_updated(RowId id) const { return updated_.contains(id); }
  // Frees the keys of these rows for the rest of the statement.
  void remove(const Vector& ids);
  // Call at the statement's end, with all committed rows that the transaction has deleted or
  // updated.
  void publish_deleted(MarkedParts deleted);

  // Check a stored part of new rows whose keys were not claimed: first for duplicates within it,
  // and then against all other rows. The first is thread-safe, and builds the part's indexes.
  Task<void> check_within(PartPtr part) const;
  Task<void> check_against_others(PartPtr part);
  // The id of the statement's first new row.
  RowId first_row_id() const;

 private:
  struct Index {
    BoundIndexPtr bound;
    bool nulls_match;
    // The rows whose old key the statement has freed.
    RowIdSet freed;

    bool is_affected_by(ChangedColumns changed) const {
      return !changed || bound->reads_any(*changed);
    }
  };
  // A batch's keys in one index.
  struct BatchKeys {
    const Index* index;
    bool is_arbiter;
    std::vector<Vector> values;
    KeySearch search;
    // For each row of the batch, its row in `values` or `null_row`. Empty if they are the same.
    std::vector<uint32_t> value_rows;
    // For each key. Empty until they have been sought.
    std::vector<KeyHolder> holders;

    uint32_t value_row(uint32_t row) const { return value_rows.empty() ? row : value_rows[row]; }
    // The number of the row's key in `search`, or `null_row` if the key need not be checked.
    uint32_t key_of(uint32_t row) const;
  };
  struct Change {
    uint32_t row_count;
    std::vector<BatchKeys> keys;
    // Of an update: the row of the batch that replaces each id, in order of id.
    std::vector<std::pair<RowId, uint32_t>> replaced;
    Holders holders;
    bool locks_holders = false;
    // With `locks_holders`, the ids of the committed holders, which are to be locked.
    std::vector<RowId> holder_ids;
  };
  // Why the keys of a batch could not be claimed. Either the owner `awaited` must end first,
  struct Obstacle {
    KeyOwner awaited = 0;
    // or the key of this row is taken,
    const BatchKeys* keys = nullptr;
    uint32_t row = 0;
    // or another transaction has locked this holder.
    RowId locked_holder = no_row_id;
  };

  // What other transactions have claimed in one index.
  struct OtherClaims {
    EncodedKeys keys;
    std::vector<KeyOwner> owners;
  };
  struct OtherKeys {
    Publications published;
    std::vector<OtherClaims> claims;  // for each index
  };

  Change prepare(const Batch& rows, std::span<const uint32_t> arbiters,
                 ChangedColumns changed = {}) const;
  Task<void> claim(Change& change);
  Task<KeyView> look(Publications published, const Part* checked = nullptr);
  Task<void> seek_holders(Change& change, Publications published);
  KeyHolder holder_of(const Change& change, const BatchKeys& keys, uint32_t row) const;
  bool are_claims_clear(const Change& change) const;
  // These four need the shared mutex.
  OtherClaims other_claims(const Index& index) const;
  KeyHolder holder_or_claimant(const Change& change, const BatchKeys& keys, uint32_t row) const;
  std::optional<Obstacle> claim_row(Change& change, uint32_t row);
  std::optional<Obstacle> claim_rows(Change& change, UpsertLocks& locks);

  // These two return the owner to wait for, or zero.
  Task<KeyOwner> find_claimant(const PartPtr& part, const Index& index, OtherClaims claims);
  Task<KeyOwner> check_blocks(const PartPtr& part, const Index& index, const KeyView& view);
  Task<void> wait_for(KeyOwner owner);
  // Needs the shared mutex.
  OtherKeys other_keys() const;
  // Zero if the part's keys are free. Moves from `others.claims`.
  Task<KeyOwner> find_owner_to_await(const PartPtr& part, OtherKeys& others);
  Task<OtherKeys> after_earlier_checks(Publications earlier);

  TransactionState& transaction_;
  TablePtr table_;
  std::vector<Index> indexes_;
  IndexBuild build_;
  KeyErrors errors_;
  LockWait wait_;
  OwnKeys& own_;
  std::vector<KeyOwner> ended_;
  // The rows that the statement has updated. A merge may give them new addresses meanwhile.
  RowIdSet updated_;
};

}  // namespace asofdb

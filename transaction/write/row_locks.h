#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/table/table_version.h"
#include "transaction/locks/row_holders.h"
#include "transaction/transaction.h"

namespace asofdb {

enum class RowState : uint8_t {
  Current,  // locked, and as the caller saw it; for KeyShare, at least in its unique keys
  Skipped,  // locked by another, under IfLocked::Skip
  // Locked, but another transaction has got there first.
  Updated,
  Deleted,
};

struct RowLockRequest {
  RowLockStrength strength;
  LockWait wait;
  IfLocked if_locked = IfLocked::Wait;
};

struct LockedRows {
  bool are_current() const { return states.empty(); }
  RowState state(size_t row) const { return are_current() ? RowState::Current : states[row]; }

  // For each row. Empty if all are current.
  std::vector<RowState> states;
  // Where those that were updated now lie in `latest`.
  std::vector<RowAddress> addresses;
  std::optional<TableVersion> latest;
  // The rows' ids, as int8.
  Vector ids;
};

// Locks rows until the transaction ends, or rolls back past this. `seen` has their parts, and the
// transaction has locked the table. There is at least one row, and any may repeat. Above READ
// COMMITTED, one that was updated or deleted is 40001. Also throws what LockManager::acquire does.
Task<LockedRows> lock_rows(Transaction& transaction, const TableDefinition& table,
                           std::span<const TableVersion> seen, std::span<const RowAddress> rows,
                           RowLockRequest request);

// With which an upsert locks the rows that have its keys.
constexpr RowLockStrength upsert_strength = RowLockStrength::NoKeyUpdate;

// The locks of an upsert on the rows that have its keys, which it can give back for as long as it
// has not claimed the other keys. Those that are left stay with the transaction.
class UpsertLocks {
 public:
  UpsertLocks(TransactionState& transaction, Oid table)
      : transaction_(transaction), table_(table) {}
  UpsertLocks(const UpsertLocks&) = delete;
  UpsertLocks& operator=(const UpsertLocks&) = delete;
  ~UpsertLocks();

  // Locks the rows in order and never waits. Returns the first that another transaction has locked,
  // or else `no_row_id`. No row after that one stays locked, so waiting for it is in order too.
  RowId try_lock(std::span<const RowId> ids);
  // Waits for the row's lock, and keeps it for the retry. If each waiter released it to the next,
  // none would hold it when its own retry came.
  Task<void> wait_for(RowId id, LockWait wait);
  void give_back();

 private:
  TransactionState& transaction_;
  const Oid table_;
  RowGrants taken_;
  RowId last_awaited_ = no_row_id;
};

// The positions of the columns that a KeyShare lock protects.
std::vector<uint32_t> referable_columns(const TableDefinition& table);
// The rows in which two batches of the same columns differ, ascending.
std::vector<uint32_t> differing_rows(const Batch& a, const Batch& b);

}  // namespace asofdb

#include "transaction/write/partition_locks.h"

#include "catalog/records/catalog_metadata.h"
#include "transaction/transaction_state.h"

namespace asofdb {

Task<bool> lock_leaf(Transaction& transaction, Oid leaf, LockMode mode, LockWait wait) {
  TransactionState& state = internals_of(transaction);
  co_await state.acquire(leaf, mode, wait);
  if (catalog_of(*state.snapshot)->find(leaf) == state.session.instance().catalog()->find(leaf)) {
    co_return true;
  }
  if (!state.is_snapshot_fixed()) co_return false;
  // Under a fixed snapshot, only the leaf's privileges may have changed. Renew those and compare.
  state.renew_snapshot();
  if (catalog_of(*state.snapshot)->find(leaf) != state.session.instance().catalog()->find(leaf)) {
    throw concurrent_update().with_detail("A partition has been altered since the snapshot.");
  }
  co_return true;
}

Task<std::optional<LockedRows>> lock_rows_in_leaf(Transaction& transaction,
                                                  const TableDefinition& leaf,
                                                  std::span<const RowAddress> rows,
                                                  RowLockRequest request) {
  if (!co_await lock_leaf(transaction, leaf.oid, LockMode::RowShare, request.wait)) {
    co_return std::nullopt;
  }
  const std::shared_ptr<const TableSnapshot> seen = transaction.rows(leaf);
  co_return co_await lock_rows(transaction, leaf, co_await seen->versions(), rows, request);
}

}  // namespace asofdb

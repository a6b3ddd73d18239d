#pragma once

#include <optional>
#include <span>

#include "transaction/write/row_locks.h"

// A statement on a partitioned table locks a leaf only when it gets to a row there, so that it
// costs nothing for the others and does not wait for DDL on them.
namespace asofdb {

// Leaves the snapshot as it is, since addresses may be in use. False if the table has been altered
// since then, which for a fixed snapshot is 40001.
Task<bool> lock_leaf(Transaction& transaction, Oid leaf, LockMode mode, LockWait wait);

// lock_rows for some rows of a leaf in the transaction's snapshot. Nothing if it has been altered.
Task<std::optional<LockedRows>> lock_rows_in_leaf(Transaction& transaction,
                                                  const TableDefinition& leaf,
                                                  std::span<const RowAddress> rows,
                                                  RowLockRequest request);

}  // namespace asofdb

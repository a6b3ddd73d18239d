#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/memory/memory_pool.h"
#include "storage/part/row_address.h"
#include "transaction/transaction.h"

namespace asofdb {

// One statement's changes to one table, which its transaction has locked. It enforces unique keys;
// other constraints are the caller's. Batches have all the table's columns.
//
// One coroutine at a time may call it, and the transaction must not be used meanwhile. `finish` or
// `abandon` must be the last call.
class TableWriter {
 public:
  TableWriter(Transaction& transaction, TablePtr table, const Settings& settings, LockWait wait,
              MemoryPool& memory);
  ~TableWriter();

  // A key that is taken may be reported only by a later call, or by `finish`. A statement uses
  // either
  // this or the next.
  Task<void> insert(Batch rows);
  // Leaves out each row whose key is taken in one of `arbiters`, which are positions among the
  // table's indexes. Returns, for each row, the row that has its key or else `no_row_address`.
  // Above READ COMMITTED, a holder that the snapshot lacks is 40001. With `locks_holders` it locks
  // those rows for an update, and so returns their latest versions.
  Task<std::vector<RowAddress>> insert_unless_taken(Batch rows, std::span<const uint32_t> arbiters,
                                                    bool locks_holders);

  // Addresses come from a scan in the statement's snapshot, or from the last `insert_unless_taken`.
  //
  // Whether this statement wrote the row, or has updated or deleted it.
  bool has_touched(RowAddress row) const;
  // An upsert finds rows where they lie in the last commit, and a scan where they lay before. This
  // changes the scan's addresses of rows that have been updated to ones that `has_touched` knows.
  Task<void> recognize_upserted(std::span<RowAddress> rows);
  // Rows that the statement has not touched.
  Task<Batch> fetch(std::span<const RowAddress> rows);

  // These lock the rows, whose addresses are distinct and which the statement has not touched. One
  // that another transaction has changed since the snapshot makes the statement stale (see
  // StatementAttempt), after which they only lock. Above READ COMMITTED it is 40001.
  Task<void> update(std::span<const RowAddress> old_rows, Batch rows);
  Task<void> remove(std::span<const RowAddress> rows);

  // Promises that updates from now on change no other columns, which spares checking their keys.
  void limit_updates_to(std::vector<uint32_t> columns);

  // Frees the memory of the rows that wait for a block, by writing them to a file now.
  Task<void> flush();

  // Makes the changes part of the transaction, for its later statements to see. Throws 40001 if the
  // statement is stale.
  Task<void> finish();
  Task<void> abandon();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace asofdb

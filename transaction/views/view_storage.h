#pragma once

#include <span>

#include "storage/journal/row_changes.h"
#include "storage/journal/view_state.h"
#include "transaction/transaction.h"

// What storing an incremental view, and expiring the rows that it reads, need of a transaction.
namespace asofdb {

struct JournalNeed {
  Oid table = 0;  // a stored table
  JournalSubject subject;
};

// Has the tables keep these journals for the view. That is a commit of its own, so that it covers
// what others write while this transaction fills the view. Returns whether it took one, and has
// then renewed the snapshot.
Task<bool> subscribe_to_journals(Transaction& transaction, const TableDefinition& view,
                                 std::span<const JournalNeed> needs);

// The number of the last commit in the statement's snapshot.
uint64_t snapshot_commit(Transaction& transaction);
// Whether that snapshot has every commit to the table.
bool sees_latest_rows(Transaction& transaction, const TableDefinition& table);

// The transaction has locked the view against other writers.
void set_view_state(Transaction& transaction, const TableDefinition& view, ViewState state);

// Drops the committed rows before the cut as retention does: it reads only times, and those only
// where a block lies across the cut, and views do not see it as a deletion. The table has a time
// column, and the transaction its Exclusive lock.
Task<void> expire_rows(Transaction& transaction, TablePtr table, int64_t cut);

}  // namespace asofdb

#pragma once

#include "storage/journal/row_changes.h"
#include "storage/table/table_snapshot.h"

// How the rows that a statement sees differ from those of an earlier commit. Rows that have expired
// count only from `may_expire_before` on.
namespace asofdb {

// By the commits since. Everything has changed if no journal reaches back that far.
RowChanges committed_changes(const TableSnapshot& rows, const JournalSubject& subject,
                             uint64_t commit, int64_t may_expire_before);
// By the statement's own transaction.
Task<RowChanges> uncommitted_changes(const TableSnapshot& rows, const JournalSubject& subject,
                                     int64_t may_expire_before);

}  // namespace asofdb

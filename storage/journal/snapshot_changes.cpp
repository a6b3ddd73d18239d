#include "storage/journal/snapshot_changes.h"

#include "storage/journal/table_journal.h"

namespace asofdb {

RowChanges committed_changes(const TableSnapshot& rows, const JournalSubject& subject,
                             uint64_t commit, int64_t may_expire_before) {
  const TableJournal* journal =
      rows.committed() ? find_journal(*rows.committed(), subject) : nullptr;
  return journal ? journal->changes_since(commit, may_expire_before)
                 : RowChanges::removed_at(TimeSpans::everything());
}

Task<RowChanges> uncommitted_changes(const TableSnapshot& rows, const JournalSubject& subject,
                                     int64_t may_expire_before) {
  const TableVersion* own = rows.uncommitted();
  if (!own) co_return RowChanges();
  const std::optional<int64_t> cut = rows.own_changes().expired_before;
  if (!rows.committed() || (cut && !expires_by(*own, subject))) {
    co_return RowChanges::removed_at(TimeSpans::everything());
  }
  RowChanges changes = co_await read_removed_rows(rows.own_changes().deleted, *own, subject, cut);
  if (cut > may_expire_before) changes.add(RowChanges::removed_at(TimeSpans::before(*cut)));
  for (const auto& [id, added] : own->parts()) {
    changes.times.add(times_in_part(*added.part, *own->columns(), subject));
    changes.times.close_gaps(max_journal_entries);
  }
  co_return changes;
}

}  // namespace asofdb

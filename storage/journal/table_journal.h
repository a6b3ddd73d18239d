#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "common/persistent_map.h"
#include "storage/journal/row_changes.h"

namespace asofdb {

constexpr size_t max_journal_entries = 256;

// Answers "at which times has this table changed since commit N?" for the views that read it.
// Merges and deletes erase that from the table's tree. It holds each span of time once, with the
// last commit that touched it, so its size is bounded however far a view falls behind: when it is
// full, neighbouring spans are joined. A value, which belongs to one version of its table.
struct TableJournal {
  struct Entry {
    TimeBounds times;
    uint64_t commit = 0;
  };
  struct RemovedKey {
    RowChanges::Key key;
    uint64_t commit = 0;
  };

  // Rows that have expired count only from `may_expire_before` on.
  RowChanges changes_since(uint64_t commit, int64_t may_expire_before) const;

  // Commits come in order.
  void record(const RowChanges& changes, uint64_t commit);
  void record_expiry(int64_t before, uint64_t commit);
  // Forgets what every reader has seen.
  void trim();

  // For each view's stored table, the commit as of which it holds its rows.
  std::map<Oid, uint64_t> readers;
  // The journal covers every change after this commit.
  uint64_t start = 0;
  std::vector<Entry> entries;  // ascending and disjoint
  // By hash. They are only in memory: after a restart they count as unlisted.
  PersistentMap<uint64_t, RemovedKey> removed_keys;
  int64_t expired_before = earliest_time;
  // The last commit that changed a row with a NULL time, removed a key that is not in
  // `removed_keys`, and expired rows, respectively.
  uint64_t changed_null = 0;
  uint64_t removed_unlisted_key = 0;
  uint64_t expired = 0;
};

struct TableJournals : std::map<JournalSubject, TableJournal> {};

// Null if the table has none for the subject.
const TableJournal* find_journal(const TableVersion& table, const JournalSubject& subject);

}  // namespace asofdb

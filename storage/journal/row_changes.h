#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "storage/journal/time_spans.h"
#include "storage/table/table_version.h"

namespace asofdb {

// What a view must know of a table's changed rows, as column ids.
struct JournalSubject {
  // Zero where any change counts as one at every time.
  uint32_t time = 0;
  // On the right side of an ASOF join, those that its keys read.
  std::vector<uint32_t> keys;

  friend auto operator<=>(const JournalSubject&, const JournalSubject&) = default;
};

constexpr size_t max_removed_keys = 1024;

// Where rows have been added or removed. It may say too much, and never says too little.
struct RowChanges {
  // The values of the subject's key columns.
  using Key = std::vector<Value>;

  // Rows that have been removed at these times, and whose keys are not known.
  static RowChanges removed_at(TimeSpans times) { return {std::move(times), {}, true}; }

  void add(const RowChanges& other);
  void add_removed_key(Key key);

  TimeSpans times;
  // By hash. Those of added rows are not listed, since the table has them.
  std::map<uint64_t, Key> removed_keys;
  bool has_unlisted_keys = false;
};

// The times of a part's rows, deleted ones too. It reads no file. `columns` are the table's.
TimeSpans times_in_part(const Part& part, const StoredColumns& columns,
                        const JournalSubject& subject);
// The same for those that are removed from a table, leaving out what expires along with them.
RowChanges removed_from_part(const Part& part, const TableVersion& table,
                             const JournalSubject& subject, std::optional<int64_t> expired_before);
// Likewise for just the marked rows, which it reads.
Task<RowChanges> read_removed_rows(MarkedParts rows, const TableVersion& table,
                                   const JournalSubject& subject,
                                   std::optional<int64_t> expired_before);
// Whether the table's rows expire by the subject's time.
bool expires_by(const TableVersion& table, const JournalSubject& subject);

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "storage/index/index_spec.h"
#include "storage/journal/row_changes.h"
#include "storage/table/group_memo.h"
#include "storage/table/table_version.h"

// All that a store holds at one moment, and the commits that lead from one such state to the next.
// Whatever is marked temporary takes effect like the rest, but is never written down.
namespace asofdb {

struct RecordChange {
  Oid key = 0;
  std::optional<std::string> contents;  // absent to erase it
  bool is_temporary = false;
};

// Rows of a table that cannot be read.
struct DamagedRows {
  Oid table = 0;
  uint64_t count = 0;
  std::map<uint32_t, ColumnStats> stats;  // by column id
};

// Records that storage keeps without knowing their meaning: the catalog. Immutable.
class Metadata {
 public:
  virtual ~Metadata() = default;
  // Throws if the result would be inconsistent, which fails the commit.
  virtual std::shared_ptr<const Metadata> changed(std::span<const RecordChange> changes) const = 0;
  // The changes that would make this out of nothing.
  virtual std::vector<RecordChange> records() const = 0;
  // The error about their file, with these rows as users know them.
  virtual SqlError explain(const SqlError& error, const DamagedRows& rows) const = 0;

  // Of a stored table, or none if there is no such table. The first may have to bind expressions.
  // The second does not, and may name indexes that have no files.
  virtual IndexSpecs indexes_of(Oid table) const = 0;
  virtual std::vector<uint32_t> index_ids_of(Oid table) const = 0;
};

// Where a sequence stands. Commits may carry positions out of order, so the greatest version wins;
// version zero means that it has never been used.
struct Counter {
  uint64_t version = 0;
  int64_t value = 0;
  bool is_called = false;
  bool is_temporary = false;
};

struct CounterChange {
  Oid id = 0;
  // Otherwise the change is ignored if there is no such counter.
  bool is_new = false;
  Counter counter;
};

// The numbers are stored.
enum class ChangeKind : uint8_t {
  // A transaction's. Its new rows get their ids, and those of its chunks are appended to the tail.
  Write = 0,
  // A seal or a merge, which changes where rows lie and nothing else.
  Merge = 1,
  // Parts as a manifest lists them.
  Restore = 2,
  // Retention, which drops the rows before some time. To views, that is no deletion.
  Expire = 3,
};

struct TableChange {
  Oid id = 0;
  ChangeKind kind = ChangeKind::Write;
  bool is_new = false;
  bool is_temporary = false;
  // The table's after the change.
  StoredColumnsPtr columns;
  // Whether `columns` or `partitioning` changes. The latter is read only then, and for a new table.
  bool changes_columns = false;
  std::optional<Partitioning> partitioning;
  TableEdit edit;
  uint64_t row_id_count = 0;
  PartId next_chunk_id = 0;  // for Restore
  // Of the stored parts that it adds, by column id.
  std::map<uint32_t, DistinctSketch> sketches;
  // Null to leave it as it is.
  std::shared_ptr<const ViewState> view_state;
  std::shared_ptr<const TableJournals> journals;  // for Restore
  // What the deleted rows held. It is not logged: a journal that finds nothing here for its subject
  // goes by the bounds of their parts.
  std::map<JournalSubject, RowChanges> removed_rows;

  // For the rows that a transaction has added, and the committed ones that it has deleted.
  static TableChange of_transaction(Oid id, const TableVersion& own, const MarkedParts& deleted);
};

// Has a table keep a journal from now on, for as long as the view that is stored in `reader`
// exists.
struct Subscription {
  Oid reader = 0;
  Oid table = 0;
  JournalSubject subject;
};

struct StoreCommit {
  std::vector<TableChange> tables;
  std::vector<CounterChange> counters;
  std::vector<Oid> dropped;  // tables and counters
  std::vector<RecordChange> records;
  std::vector<Subscription> subscriptions;
  // Readers whose creation was rolled back. Never written down, since a start finds them anyway.
  std::vector<Oid> unsubscribed;

  bool empty() const {
    return tables.empty() && counters.empty() && dropped.empty() && records.empty() &&
           subscriptions.empty() && unsubscribed.empty();
  }
};

// Given to each commit, a job's too, once its place in the log is known.
struct CommitStamp {
  uint64_t number = 0;
  int64_t unix_microseconds = 0;
};

struct StoredTable {
  std::shared_ptr<const TableVersion> version;
  // The number of the last commit by which a transaction changed it.
  uint64_t last_write = 0;
};

// A copy takes constant time.
struct StoreState {
  PersistentMap<Oid, StoredTable> tables;
  PersistentMap<Oid, Counter> counters;
  // The tables that have a ViewState.
  PersistentMap<Oid, std::monostate> views;
  std::shared_ptr<const Metadata> metadata;
  CommitStamp last_commit;
  // Of all tables' tails.
  uint64_t unsealed_bytes = 0;
  GroupMemo groups;

  // Null if there is none.
  const TableVersion* find_table(Oid id) const;
  std::shared_ptr<const TableVersion> share_table(Oid id) const;

  // If it throws, this state must be thrown away.
  void apply(const StoreCommit& commit, CommitStamp stamp, MemoryPool* tail_memory);
};

}  // namespace asofdb

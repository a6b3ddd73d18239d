#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/table/table_version.h"

// All that a store holds at one moment, and the commits that lead from one such state to the next.
// Whatever is marked temporary takes effect like the rest, but is never written down.
namespace asofdb {

struct RecordChange {
  Oid key = 0;
  std::optional<std::string> contents;  // absent to erase it
  bool is_temporary = false;
};

// Records that storage keeps without knowing their meaning: the catalog. Immutable.
class Metadata {
 public:
  virtual ~Metadata() = default;
  // Throws if the result would be inconsistent, which fails the commit.
  virtual std::shared_ptr<const Metadata> changed(std::span<const RecordChange> changes) const = 0;
  // The changes that would make this out of nothing.
  virtual std::vector<RecordChange> records() const = 0;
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

struct TableChange {
  Oid id = 0;
  bool is_new = false;
  bool changes_columns = false;
  // The table's columns after the change, and the rows to add, whose ids count from `first_row_id`.
  TableVersion appended;
  RowId first_row_id = first_uncommitted_row_id;
  // Committed rows.
  RowIdSet deleted;
};

struct StoreCommit {
  std::vector<TableChange> tables;
  std::vector<CounterChange> counters;
  std::vector<Oid> dropped;  // tables and counters
  std::vector<RecordChange> records;

  bool empty() const {
    return tables.empty() && counters.empty() && dropped.empty() && records.empty();
  }
};

struct StoredTable {
  std::shared_ptr<const TableVersion> version;
  // How many commits have changed it. Compaction gives a new version and leaves this alone.
  uint64_t change_count = 0;
};

struct StoreState {
  std::map<Oid, StoredTable> tables;
  std::shared_ptr<const std::map<Oid, Counter>> counters =
      std::make_shared<std::map<Oid, Counter>>();
  std::shared_ptr<const Metadata> metadata;

  // Null if there is none.
  const TableVersion* find_table(Oid id) const;
  const Counter* find_counter(Oid id) const;
  // Of tables that are not temporary.
  std::vector<StoredBlockPtr> blocks() const;

  // Returns, for each of the commit's tables, the id that `first_row_id` became. If it throws,
  // this state must be thrown away.
  std::vector<RowId> apply(const StoreCommit& commit, MemoryPool* tail_memory);
  // The commit that makes this state out of an empty one.
  StoreCommit as_commit() const;
};

// Adds the blocks of the version, unless it is temporary.
void collect_blocks(const TableVersion& table, std::vector<StoredBlockPtr>& blocks);

}  // namespace asofdb

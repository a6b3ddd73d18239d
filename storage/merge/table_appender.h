#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/async/cancellation.h"
#include "storage/index/index_spec.h"
#include "storage/part/part_writer.h"
#include "storage/table/index_build.h"
#include "storage/table/table_version.h"

namespace asofdb {

// Adds one statement's rows to a transaction's own version of a table: many to stored parts, and
// a few to its tail. Batches have the table's own columns. One coroutine at a time may call it,
// and `finish` or `abandon` must be the last call.
class TableAppender {
 public:
  // Rows that wait for their block are charged to `statement_memory`, the tail to `tail_memory`.
  // Each new part gets the indexes. The cancellation may be null.
  TableAppender(TableVersion table, IndexSpecs indexes, PartFiles& files,
                MemoryPool& statement_memory, MemoryPool& tail_memory, Cancellation* cancellation);

  // Runs in the background for each stored part of inserted rows, before that gets the indexes
  // which it still lacks. Change it only while no part is under way.
  std::function<Task<void>(PartPtr)> on_inserted_part;

  // These suspend while too many blocks are under way, and throw the failure of any earlier one.
  Task<void> insert(Batch rows);
  // Completes any stored part that has been begun, so that `on_inserted_part` has seen either all
  // rows so far, or none.
  Task<void> end_inserted_part() { return writer_of(Run::Main).complete_parts(); }
  // New versions of the rows with these ids.
  Task<void> update(Batch rows, Vector ids, uint64_t version);

  // Writes out the rows that wait for their block, and returns once their memory is free.
  Task<void> flush();

  // For rows that the version had before. It comes after the last row is added.
  void delete_rows(PartId part, const PartMarks& rows) { table_.delete_rows(part, rows); }
  Task<TableVersion> finish();
  Task<void> abandon();

 private:
  PartWriter& writer_of(Run run);
  Task<void> write_updated_rows();
  Task<void> finish_run(Run run);
  Task<void> complete_part(PartPtr part) const;

  TableVersion table_;
  const IndexSpecs indexes_;
  const IndexBuild build_;
  PartFiles& files_;
  MemoryPool& statement_memory_;
  MemoryPool& tail_memory_;
  std::array<std::optional<PartWriter>, run_count> writers_;

  // Side parts are sorted by id, so updated rows are gathered first.
  std::vector<Batch> updated_;
  MemoryCharge updated_charge_;
  RowId last_side_id_ = 0;
};

// Bounds what a version that nobody else can change holds in memory, and what reading it takes.
Task<void> tidy_in_place(TableVersion& table, const IndexSpecs& indexes, PartFiles& files,
                         MemoryPool& memory, Cancellation* cancellation);

// Leaves such a version no tail.
Task<void> seal_in_place(TableVersion& table, IndexSpecs indexes, PartFiles& files,
                         MemoryPool& memory);

// Bounds the tails that one commit adds. Its record holds them, and recovery reads that whole.
class TailAllowance {
 public:
  explicit TailAllowance(const MemoryPool& memory);

  // False if too little is left for this version's, which must then be sealed.
  bool take_for(const TableVersion& table);

 private:
  uint64_t bytes_;
};

}  // namespace asofdb

#pragma once

#include <functional>
#include <map>
#include <vector>

#include "common/async/cancellation.h"
#include "storage/merge/merge_plan.h"
#include "storage/merge/time_merge.h"
#include "storage/part/part_writer.h"
#include "storage/table/span_cursor.h"

namespace asofdb {

// Carries out a plan, without keeping anyone from the table. Commits may go on deleting and
// adding rows until its result takes effect.
class Merge {
 public:
  // The new parts get these indexes. All that it reads and writes is charged to `memory`.
  // `cancellation` may be null.
  static Task<Merge> run(MergePlan plan, TableVersion table, IndexSpecs indexes, PartFiles& files,
                         MemoryPool& memory, Cancellation* cancellation);
  static Task<Merge> run(TimeMergePlan plan, TableVersion table, IndexSpecs indexes,
                         PartFiles& files, MemoryPool& memory, Cancellation* cancellation);

  // What makes it take effect in a later version of the table, which no other job has changed.
  // Rows that have been deleted since are deleted in the new parts, and rows that a replaced chunk
  // has gained go to a chunk of their own, charged to `tail_memory`. It reads no file.
  TableEdit edit_for(const TableVersion& table, MemoryPool* tail_memory) const;

 private:
  struct Block {
    Segment segment;
    ColumnDataPtr ids;
    // Of an input: the rows that were copied.
    RowMarks taken;
  };

  // Makes the new parts, of the rows that `copy` gives to the writer.
  Task<void> write(const TableVersion& table, Run run, uint32_t part_scale, PartFiles& files,
                   MemoryPool& memory, std::function<Task<void>(PartWriter&)> copy);
  Task<void> build_indexes(const TableVersion& table, const IndexSpecs& indexes,
                           Cancellation* cancellation) const;
  Task<void> copy_span(IdSpan span, PartWriter& writer, MemoryPool& memory);
  Task<void> note_taken(const Segment& segment, Rows rows, MemoryPool& memory);
  void carry_over(std::span<const RowId> deleted_ids, std::map<PartId, PartMarks>& marks) const;

  // Of the parts that are replaced, as they were.
  std::vector<PartPtr> replaced_;
  std::vector<uint32_t> columns_;
  std::map<RowAddress, Block> inputs_;
  std::vector<StoredPartPtr> written_;
  std::vector<Block> outputs_;
};

// For a version that nobody else can change: runs the plan, and applies it.
Task<void> merge_in_place(MergePlan plan, TableVersion& table, IndexSpecs indexes, PartFiles& files,
                          MemoryPool& memory, Cancellation* cancellation);

}  // namespace asofdb

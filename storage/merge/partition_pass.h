#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "storage/merge/merge_plan.h"
#include "storage/merge/time_merge.h"

namespace asofdb {

// What a MergePass is to a table with no time column. One pass does these in turn:
//
// 1. Parts of the main run that are sorted and lie within one partition move there, unread.
// 2. The other stored parts of the main run, and of the side run if that is due, are sorted a few
//    blocks at a time. Rows that fall into few partitions go there, and others to the spanning run.
// 3. The spanning run is merged into partitions. Steps 2 and 3 are an external merge sort, so that
// a
//    shuffled load does not leave a crumb in every partition at every step.
// 4. In each partition, parts that overlap, are small or have lost many rows are merged.
//
// The table may change between steps, but not by another pass.
class PartitionPass {
 public:
  PartitionPass(const TableVersion& table, Thoroughness thoroughness, PartFiles& files);

  // Empty once there are no more. These come first.
  std::vector<PartMove> next_moves(const TableVersion& table);
  // Nothing at the end. See StoredPart for the pool.
  Task<std::optional<TimeMergePlan>> next(const TableVersion& table, MemoryPool& own_memory);

 private:
  // Parts that are sorted by time. Each step takes their earliest rows, until none is left.
  struct Group {
    std::vector<PartId> parts;
    Run output = Run::Partitioned;
  };

  Task<std::optional<TimeMergePlan>> sort_next_blocks(const TableVersion& table,
                                                      MemoryPool& own_memory);
  // False if no partition is left.
  bool choose_groups(const TableVersion& table);
  void choose_overlapping(std::span<const MarkedPart* const> partition);
  void choose_neighbours(std::span<const MarkedPart* const> chain, const TableVersion& table);

  Thoroughness thoroughness_;
  PartFiles& files_;
  std::deque<PartId> to_move_;
  std::deque<PartId> to_sort_;
  std::deque<Group> groups_;
  // Where the first partition that is yet to be looked at starts. Absent after the last.
  std::optional<PartKey> next_partition_ = PartKey();
};

}  // namespace asofdb

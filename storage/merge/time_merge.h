#pragma once

#include <span>
#include <vector>

#include "storage/part/part_files.h"
#include "storage/table/partitions.h"

namespace asofdb {

struct TimedRow {
  int64_t time;
  RowId id;
  uint32_t input;
  uint32_t row;

  friend bool operator<(const TimedRow& a, const TimedRow& b) {
    return a.time != b.time ? a.time < b.time : a.id < b.id;
  }
};

// One step of partitioning: some live rows, to be written anew in order of time and id.
struct TimeMergePlan {
  std::vector<Segment> inputs;
  std::vector<TimedRow> rows;
  // Those of the rows, in order. None if they go to the spanning run.
  std::vector<TimeBounds> partitions;
  MemoryCharge charge;
};

// How many rows as wide as this part's one step may sort. It is at least one.
uint64_t sortable_rows(const Part& part, const PartLimits& limits);

// Makes a plan, from the earliest rows of the blocks that it is given. It reads only times and ids.
class TimeMergePlanner {
 public:
  // The table has a time column. It and `memory` must outlive this object.
  TimeMergePlanner(const TableVersion& table, PartFiles& files, MemoryPool& memory);

  // Takes whole blocks, in order, for as long as all their rows fit. False if some did not.
  Task<bool> add_blocks(const MarkedPart& part);
  // Takes as many of the earliest rows as fit. The parts are sorted by time.
  Task<void> add_earliest_rows(std::span<const MarkedPart* const> parts);

  bool empty() const { return plan_.rows.empty(); }
  // Each partition takes a file, so one step writes to only so many.
  bool fits_in_partitions() const;
  // These spend the planner. The first leaves out the rows that do not fit.
  TimeMergePlan into_partitions();
  TimeMergePlan into_spanning_run() { return std::move(plan_); }

 private:
  Task<void> add(Segment segment);
  // The first few.
  std::vector<TimeBounds> partitions_of_rows() const;

  const TableVersion& table_;
  Partitions partitions_;
  PartFiles& files_;
  MemoryPool& memory_;
  uint64_t max_rows_;
  TimeMergePlan plan_;
};

}  // namespace asofdb

#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>

#include "common/async/wait_list.h"
#include "storage/merge/partition_pass.h"
#include "storage/store/committer.h"
#include "storage/store/view_upkeep.h"

namespace asofdb {

// Seals and merges the committed rows of tables, on the worker pool. A job is a series of short
// steps. A table has one step under way at a time, so jobs on it take turns, and sealing goes
// first. Only a few steps run at once, which bounds their memory; one of those is kept for sealing.
// Thread-safe. Jobs do nothing to a table that is gone.
class TableJobs {
 public:
  // `memory` refuses nothing.
  TableJobs(PartFiles& files, Committer& committer, MemoryPool& memory);

  size_t max_steps() const { return max_steps_; }

  // Seals the rows that are in the table's tail now.
  Task<void> seal(Oid table, Cancellation& cancellation);
  Task<void> merge(Oid table, Thoroughness thoroughness, Cancellation& cancellation);
  // Drops the partitions that the table's retention no longer keeps, once `views` has kept what the
  // table's views need of them. While that is null, a table that a view reads keeps its rows.
  Task<void> expire(Oid table, ViewUpkeep* views, Cancellation& cancellation);

 private:
  class Turn;
  using MakeEdit = std::function<TableEdit(const TableVersion&)>;
  using Planner =
      std::function<Task<std::optional<MergePlan>>(const TableVersion&, const IndexSpecs&)>;

  // False if there was nothing to do.
  Task<bool> step(Oid table, bool is_sealing, Planner plan, Cancellation& cancellation);
  Task<void> repeat_step(Oid table, bool is_sealing, Planner plan, Cancellation& cancellation);
  // Commits the edit for the table as it then is, unless that is empty.
  Task<void> install(Oid table, ChangeKind kind, MakeEdit make_edit);
  // Returns the time before which the table's views let its rows expire.
  Task<int64_t> prepare_views(Oid table, int64_t time_of_day, ViewUpkeep* views,
                              Cancellation& cancellation);
  Task<void> partition(Oid table, Thoroughness thoroughness, Cancellation& cancellation);
  Task<bool> partition_step(Oid table, PartitionPass& pass, Cancellation& cancellation);
  bool try_begin_step(Oid table, bool is_sealing);
  // After a merge, whose parts lack any index that the table has gained since `before`.
  void index_later_if_changed(Oid table, const Metadata& before);

  PartFiles& files_;
  Committer& committer_;
  MemoryPool& memory_;
  size_t max_steps_;

  std::mutex mutex_;
  std::set<Oid> busy_;
  std::set<Oid> being_partitioned_;
  std::multiset<Oid> waiting_to_seal_;
  size_t merging_steps_ = 0;
  WaitList step_ended_;
};

}  // namespace asofdb

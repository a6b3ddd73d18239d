#pragma once

#include <optional>

#include "executor/operators/sort/sorter.h"
#include "executor/rows/key_cache.h"
#include "executor/rows/key_table.h"

namespace asofdb {

// Drops rows that cannot be among the first of their group, by remembering each group's best values
// of the key that follows the group's own. So "the latest row of each" sorts few rows. It gives up,
// and drops nothing more, when there are too many groups for time or memory. One for each worker.
class GroupLeaders {
 public:
  GroupLeaders(const SortSpec& spec, OperatorContext context);

  // Adds the rows that may lead to `kept`, and now and then removes those that no longer can.
  void add(const Batch& batch, MorselIndex morsel, BatchList& kept);

 private:
  void find_groups(const Batch& batch);
  void note_standings();
  void keep_leaders(const Batch& batch, MorselIndex morsel, BatchList& kept);
  void compute_standings(const Batch& batch);

  MemoryPool memory_;
  size_t max_bytes_;
  size_t rows_per_group_;
  Positions group_keys_;
  std::optional<SortBy> next_key_;
  std::optional<KeyTable> groups_;  // none once given up
  KeyCache cache_;
  PodArray<int64_t> best_;  // for each group, a heap with the worst of them on top
  PodArray<uint32_t> group_ids_;
  PodArray<int64_t> standings_;
  PodArray<uint32_t> leaders_;
  int64_t rows_seen_ = 0;
  size_t min_rows_to_prune_;
  size_t rows_after_pruning_ = 0;
};

}  // namespace asofdb

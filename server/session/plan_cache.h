#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "catalog/context/snapshot.h"
#include "common/memory/memory_pool.h"
#include "planner/binder/binder.h"
#include "planner/generic_plan.h"
#include "server/settings/session_settings.h"

namespace asofdb {

// A prepared statement's generic plan, and the choice between that and a custom plan, which is one
// made for a single execution's values. Only the counts are thread-safe.
class PlanCache {
 public:
  // All that a generic plan depends on. The settings include the role and the search path.
  struct Circumstances {
    const Snapshot& snapshot;
    const SessionValuesPtr& settings;
  };

  // A table that the statement reads, as it was when the plan was made.
  struct PlannedTable {
    TablePtr table;
    uint64_t rows;
    bool has_reliable_keys;
  };

  struct Entry {
    std::optional<GenericPlan> generic;  // nothing if only a custom plan will do
    std::vector<RelationUse> uses;
    std::vector<PlannedTable> tables;
  };
  using EntryPtr = std::shared_ptr<const Entry>;

  // `memory` is charged for the entry. With `tries_custom_plans`, the first few executions get
  // custom plans, as a baseline for judging the generic one.
  PlanCache(MemoryPool& memory, bool tries_custom_plans)
      : memory_(memory), tries_custom_plans_(tries_custom_plans) {}

  static std::vector<PlannedTable> tables_of(const PlanNode& root, const Snapshot& snapshot);

  // Null if there is none, or it was made in other circumstances.
  EntryPtr find(const Circumstances& now);
  // Keeps it only if there is memory to spare.
  EntryPtr keep(Entry entry, const Circumstances& now);
  void discard() { entry_.reset(); }

  // Three tests for using the generic plan: before it is made, before it is instantiated, and
  // after. Failing one spares the work that the next needs.
  bool considers_generic(PlanCacheMode mode) const;
  bool accepts(const GenericPlan& generic, PlanCacheMode mode) const;
  bool accepts(const GenericPlan& generic, const Plan& instance, PlanCacheMode mode) const;

  void count_generic() { ++generic_plans_; }
  void count_custom(const Plan& plan);
  int64_t generic_plans() const { return generic_plans_; }
  int64_t custom_plans() const { return custom_plans_; }

 private:
  bool is_current(const Circumstances& now) const;
  bool is_cheap(const GenericPlan& generic) const;

  MemoryPool& memory_;
  const bool tries_custom_plans_;

  EntryPtr entry_;
  std::weak_ptr<const Catalog> catalog_;
  SessionValuesPtr settings_;

  std::atomic<int64_t> generic_plans_ = 0;
  std::atomic<int64_t> custom_plans_ = 0;
  double total_custom_cost_ = 0;
  size_t largest_custom_size_ = 0;
};

}  // namespace asofdb

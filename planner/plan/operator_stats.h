#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "common/memory/memory_pool.h"
#include "planner/plan/plan_node.h"

namespace asofdb {

// What one plan node did, for EXPLAIN ANALYZE.
struct OperatorStats {
  explicit OperatorStats(MemoryPool& query_memory) : memory(query_memory) {}

  // Everything that the node holds is charged here.
  MemoryPool memory;
  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> nanoseconds = 0;         // summed over workers, without its inputs'
  std::atomic<uint64_t> serial_nanoseconds = 0;  // in steps that workers take turns at
  std::atomic<uint64_t> bytes_spilled = 0;
  std::atomic<uint64_t> blocks_read = 0;
  std::atomic<uint64_t> blocks_skipped = 0;
  // What the node has planned while it opened, which must outlive the operators of that plan.
  std::shared_ptr<void> subplan;

  // Thread-safe, since several workers may each open the node.
  void set_strategy(std::string name) {
    const std::lock_guard lock(mutex_);
    strategy_ = std::move(name);
  }
  // Once the query has ended.
  const std::string& strategy() const { return strategy_; }

 private:
  std::mutex mutex_;
  std::string strategy_;
};

// Thread-safe. It outlives every operator of its query.
class PlanStats {
 public:
  explicit PlanStats(MemoryPool& query_memory) : query_memory_(query_memory) {}

  OperatorStats& of(const PlanNode& node) {
    const std::lock_guard lock(mutex_);
    return nodes_.try_emplace(&node, query_memory_).first->second;
  }
  // Null for a node that never ran.
  const OperatorStats* find(const PlanNode& node) const {
    const std::lock_guard lock(mutex_);
    const auto found = nodes_.find(&node);
    return found == nodes_.end() ? nullptr : &found->second;
  }

 private:
  MemoryPool& query_memory_;
  mutable std::mutex mutex_;
  std::map<const PlanNode*, OperatorStats> nodes_;
};

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <functional>

#include "common/async/task.h"
#include "executor/pipeline/query_context.h"

namespace asofdb {

// The query and the plan node that some work is done for. Cheap to copy.
struct OperatorContext {
  OperatorContext(QueryContext& query_context, const PlanNode& node)
      : query(query_context), stats(query_context.stats.of(node)) {}

  MemoryPool& memory() const { return stats.memory; }
  // What to hold against a spill budget.
  size_t bytes_held() const { return stats.memory.used() / query.copies; }
  // How many rows are worth a task of their own.
  uint32_t task_rows() const { return query.batch_rows() * 32; }

  // Calls `body` for each index below `count`, in parallel, until the query is cancelled.
  Task<void> for_each(size_t count, std::function<void(size_t index)> body) const;
  // Likewise for ranges that cover [0, size), each but the last of `step` rows.
  Task<void> for_ranges(size_t size, size_t step,
                        std::function<void(size_t begin, size_t end)> body) const;
  // The same ranges one after another, letting other work run in between.
  Task<void> in_steps(size_t size, size_t step,
                      std::function<void(size_t begin, size_t end)> body) const;

  QueryContext& query;
  OperatorStats& stats;
};

// Adds its lifetime to one of a node's times, if the query is timed and there is a node.
template <std::atomic<uint64_t> OperatorStats::* Total>
class StatsTimer {
 public:
  StatsTimer(const QueryContext& query, OperatorStats* stats)
      : stats_(query.is_timed ? stats : nullptr), scheduler_(query.scheduler) {
    if (stats_ != nullptr) start_ = scheduler_.clock().now();
  }
  StatsTimer(const StatsTimer&) = delete;
  StatsTimer& operator=(const StatsTimer&) = delete;
  ~StatsTimer() {
    if (stats_ != nullptr) stats_->*Total += (scheduler_.clock().now() - start_).count();
  }

 private:
  OperatorStats* stats_;
  const Scheduler& scheduler_;
  Instant start_;
};

using NodeTimer = StatsTimer<&OperatorStats::nanoseconds>;
// For a step that the node's workers take turns at, and that more cores therefore do not shorten.
using SerialTimer = StatsTimer<&OperatorStats::serial_nanoseconds>;

constexpr size_t divide_up(size_t size, size_t step) {
  return (size + step - 1) / step;
}

}  // namespace asofdb

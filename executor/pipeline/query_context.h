#pragma once

#include "common/async/cancellation.h"
#include "common/async/memory_queue.h"
#include "common/async/scheduler.h"
#include "executor/pipeline/transaction_access.h"
#include "functions/function_context.h"
#include "functions/pending_sleep.h"
#include "planner/plan/operator_stats.h"

namespace asofdb {

class FunctionRegistry;
class SpillSpace;
class StatementWriters;

// What the operators of one query share. All of it outlives them.
struct QueryContext {
  Scheduler& scheduler;
  // Also set when a worker fails, so that every wait that listens to it ends.
  Cancellation& cancellation;
  const FunctionContext& functions;
  const ColumnTable& columns;
  MemoryPool& memory;
  PlanStats& stats;
  // Null where there is nowhere to spill.
  SpillSpace* spill_space = nullptr;
  TransactionAccess transaction;
  // Whether to time operators, for EXPLAIN ANALYZE.
  bool is_timed = false;
  // Null where no other query competes for memory.
  MemoryQueue::Ticket* ticket = nullptr;
  // Set while a plan that writes is being opened, which is when all its writes happen.
  StatementWriters* writers = nullptr;
  // As in QueryEnvironment.
  const FunctionRegistry* registry = nullptr;
  // How many copies of this part of the plan run at once. They share its memory pools.
  size_t copies = 1;

  // The same query, for each of `count` copies of some work that another scheduler runs.
  QueryContext for_copies(size_t count, Scheduler& other) const {
    return {other,       cancellation, functions, columns, memory,   stats,         spill_space,
            transaction, is_timed,     ticket,    writers, registry, copies * count};
  }

  const Settings& settings() const { return functions.settings; }
  // The most rows that a batch may have.
  uint32_t batch_rows() const { return settings().debug_batch_rows; }

  // The memory to plan for, given the other queries. It changes as they come and go.
  size_t memory_share() const {
    return (ticket != nullptr ? ticket->share() : memory.limit()) / copies;
  }
  // Whether to await `admission` before going on and taking `more_bytes`.
  bool needs_admission(size_t more_bytes = 0) const {
    return ticket != nullptr && ticket->needs_admission(more_bytes);
  }
  Task<void> admission() const { return ticket->wait(cancellation); }
  // Whether to await `sleep` before any row goes further.
  bool owes_sleep() const { return functions.sleep != nullptr && functions.sleep->is_pending(); }
  Task<void> sleep() const { return functions.sleep->serve(cancellation); }
  // Call between steps of any long work. Throws the reason, if the query has been cancelled.
  void check_in() const {
    if (ticket != nullptr) ticket->note_progress();
    cancellation.check();
  }
};

}  // namespace asofdb

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/async/cancellation.h"
#include "common/async/scheduler.h"
#include "common/vector/vector.h"
#include "executor/all_rows.h"
#include "executor/pipeline/transaction_access.h"
#include "functions/function_context.h"
#include "planner/plan/operator_stats.h"

namespace asofdb {

class FunctionRegistry;
class MemoryQueue;
class SpillSpace;

// Consecutive rows of a result, at least one. It owns its memory and may outlive its query.
struct ResultChunk {
  uint32_t rows = 0;
  // With an encoder: the rows' bytes, and the offset just past each row.
  std::string bytes;
  std::vector<size_t> row_ends;
  // Without one: a column for each of Plan::result.
  Batch batch;
};

// Turns rows into what the client reads. Workers call it side by side.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;
  // Fills `chunk.bytes` and `chunk.row_ends`. The batch has a column, of any shape, for each of
  // Plan::result. What it throws fails the query.
  virtual void encode(const Batch& batch, ResultChunk& chunk) const = 0;
};

// What a query runs in. Everything referred to must last until the query has ended or is closed,
// and `memory` until it is destroyed.
struct QueryEnvironment {
  Scheduler& scheduler;
  MemoryPool& memory;
  SpillSpace* spill_space = nullptr;
  TransactionAccess transaction;
  // Null where no other query competes for `memory`.
  MemoryQueue* queue = nullptr;
  int32_t process_id = 0;  // the session's
  bool is_timed = false;
  // For planning what enforces foreign keys.
  const FunctionRegistry* registry = nullptr;
};

// One run of a plan. Nothing happens until `next` or `run` is awaited; a short query then finishes
// on the calling thread, and a longer one moves to the workers. They run a bounded way ahead of
// the reader and then suspend. One coroutine at a time may use this object.
//
// `statement` is the cancellation of whichever statement is reading, since a cursor outlives the
// one that declared it. It is heeded during the call, and never set by the query.
class Query {
 public:
  // Copies `functions` and its settings. `encoder` is null to get batches.
  Query(std::shared_ptr<const Plan> plan, const FunctionContext& functions,
        const QueryEnvironment& environment, std::shared_ptr<const RowEncoder> encoder = nullptr);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  // Tells any workers to stop, but cannot wait for them: await `close` first unless the query has
  // ended, which it has once `next` has returned nothing, `run` has returned, or either has thrown.
  ~Query();

  // The next rows, in the plan's order, or nothing at the end. Throws the query's failure.
  // The caller means to read `wanted` more rows. It may get more, but no side effect is for them.
  Task<std::optional<ResultChunk>> next(Cancellation* statement, uint64_t wanted = all_rows);

  // Instead of `next`: runs to the end, drops the rows and returns their number. A Modify node
  // yields a row for each that it changes, so this is also the count for a command tag.
  Task<uint64_t> run(Cancellation* statement);

  // Stops the workers, waits for them and frees what they held. Never throws; may be repeated.
  Task<void> close();

  const Plan& plan() const;
  // Complete once the query has ended.
  const PlanStats& stats() const;
  const MemoryPool& memory() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace asofdb

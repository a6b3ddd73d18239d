#include "executor/locking/attempts.h"

#include "executor/locking/lock_rows.h"
#include "executor/pipeline/cancel_relay.h"
#include "executor/references/key_queue.h"
#include "executor/rows/kept_rows.h"
#include "executor/write/open_writing_plan.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/plan_analysis.h"
#include "transaction/statement_attempt.h"

namespace asofdb {
namespace {

// No row may reach the client before it is known to be the last attempt's.
Task<Stream> run_attempt(const PlanNode& root, ColumnSet needed, QueryContext& query) {
  Stream stream = co_await open_writing_plan(root, {query, std::move(needed), {}, {}});
  if (root.kind == PlanKind::Modify) co_return stream;
  ColumnList columns = stream.columns;
  const KeptRows kept = co_await keep_rows(std::move(stream), OperatorContext(query, root));
  Positions positions = first_positions(columns.size());
  co_return Stream::from(kept.open(std::move(positions)), std::move(columns), nullptr);
}

// Any other failure of a stale attempt may be due to the rows that it should not have seen.
bool has_given_up_waiting(const SqlError& error) {
  return error.state() == SqlState::DeadlockDetected || error.state() == SqlState::LockNotAvailable;
}

// An upsert locks the latest version of a row, which only retention can then take away.
bool may_go_stale(const Modify& modify) {
  const auto& time = modify.table->time;
  return modify.row_address ||
         (modify.on_conflict && modify.on_conflict->updates() && time && time->retention);
}

}  // namespace

bool may_run_again(const PlanNode& root) {
  return any_node(root, [](const PlanNode& node) {
    const auto* modify = node.as<Modify>();
    return node.kind == PlanKind::LockRows || (modify && may_go_stale(*modify));
  });
}

// A worker that fails cancels its query for good, so each attempt has a cancellation of its own.
struct Attempts::Context {
  explicit Context(QueryContext& whole)
      : relay(&whole.cancellation, cancellation),
        functions(whole.functions),
        query{whole.scheduler, cancellation,      functions,         whole.columns,  whole.memory,
              whole.stats,     whole.spill_space, whole.transaction, whole.is_timed, whole.ticket} {
    functions.cancellation = &cancellation;
    query.registry = whole.registry;
  }

  Cancellation cancellation;
  CancelRelay relay;
  FunctionContext functions;
  QueryContext query;
};

Attempts::Attempts() = default;

Attempts::~Attempts() = default;

Task<Stream> Attempts::open(const PlanNode& root, OpenContext context) {
  QueryContext& query = context.query;
  Transaction& transaction = *query.transaction.writer;
  // A statement that can be planned again has these locks already. CREATE TABLE AS does not.
  const LockWait wait{&query.cancellation, query.settings().lock_timeout_ms};
  if (co_await lock_tables_of(root, transaction, wait))
    query.transaction.rows.renew(root, transaction);
  StatementAttempt attempt(transaction);
  KeyQueue* const keys = query.transaction.key_queue;
  const size_t earlier_keys = keys != nullptr ? keys->due_count() : 0;
  while (true) {
    try {
      last_ = std::make_unique<Context>(query);
      Stream stream = co_await run_attempt(root, context.needed, last_->query);
      if (!transaction.is_stale()) co_return stream;
    } catch (const SqlError& error) {
      if (!transaction.is_stale() || has_given_up_waiting(error)) throw;
    }
    query.cancellation.check();
    attempt.undo();
    if (keys != nullptr) keys->drop_due_after(earlier_keys);
    query.transaction.rows.renew(root, transaction);
  }
}

}  // namespace asofdb

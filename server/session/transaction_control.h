#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/async/clock.h"
#include "executor/references/key_queue.h"
#include "protocol/fields.h"
#include "server/engine/database_counters.h"
#include "server/settings/session_settings.h"
#include "transaction/transaction.h"

namespace asofdb {

class SessionContext;

// A session's transaction as a client sees it: implicit or in a block, with the settings and
// portals that stand or fall with it.
class TransactionControl {
 public:
  // The session's engine, activity and catalog session must be there already.
  explicit TransactionControl(SessionContext& session);

  TransactionStatus status() const { return status_; }
  bool has_started() const { return !restarts_.empty(); }
  int64_t start_time() const { return start_time_; }
  // Whether a statement shares its transaction with others, with or without BEGIN.
  bool is_shared() const { return status_ != TransactionStatus::Idle || is_shared_; }
  void mark_shared() { is_shared_ = !restarts_.empty(); }
  bool may_have_written() const { return may_have_written_; }
  // Those of the session's database.
  DatabaseCounters& counters() const { return counters_; }
  // Throws 25P02 in a failed block.
  void require_healthy() const;

  // Starts an implicit transaction unless there is one already.
  void ensure_started();
  // The catalog's transaction, which is begun on first use and follows the settings' mode.
  Transaction& transaction();
  // The same for a statement that may write.
  Transaction& writing_transaction();
  // Throws 25001 if it is too late for the mode that the settings now have.
  void apply_mode();
  // Starts timing the transaction once it has a transaction_timeout, and stops once it has none.
  void apply_timeout();
  // With this transaction's changes, but without taking a snapshot.
  std::shared_ptr<const Catalog> catalog() const;

  // For a worker of a running statement. Returns the snapshot's name.
  std::string export_snapshot() { return transaction_->export_snapshot(); }

  KeyQueue& key_queue() { return key_queue_; }
  // SET CONSTRAINTS, for all if none is given. Runs the checks that are then no longer deferred.
  Task<void> set_constraints(std::vector<Oid> constraints, bool is_deferred);

  void begin_block() { status_ = TransactionStatus::InBlock; }
  // If it throws, the transaction has been rolled back.
  Task<void> commit();
  Task<void> commit_if_implicit();
  // These two never throw. The second is for after an error.
  Task<void> rollback();
  Task<void> fail();

  // The last two throw 3B001 for an unknown name.
  void savepoint(const std::string& name);
  void release(const std::string& name);
  Task<void> rollback_to(std::string name);

 private:
  struct Restart {
    std::string savepoint;
    SessionSettings::Mark settings;
    uint64_t first_portal = 0;
    KeyQueue::Deferred deferred_keys;
  };

  size_t find_savepoint(const std::string& name) const;
  Task<void> undo_since(const Restart& point);
  void forget();

  SessionContext& session_;
  DatabaseCounters& counters_;
  KeyQueue key_queue_;
  TransactionStatus status_ = TransactionStatus::Idle;
  // The start of the transaction and then each savepoint. Empty between transactions.
  std::vector<Restart> restarts_;
  std::optional<Transaction> transaction_;
  int64_t start_time_ = 0;
  bool is_shared_ = false;
  bool may_have_written_ = false;
  bool is_timed_ = false;
  Timer timeout_;
};

}  // namespace asofdb

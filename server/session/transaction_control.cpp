#include "server/session/transaction_control.h"

#include <chrono>
#include <utility>

#include "executor/references/enforce.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

IsolationLevel level_for(IsolationChoice choice) {
  switch (choice) {
    case IsolationChoice::Serializable: return IsolationLevel::Serializable;
    case IsolationChoice::RepeatableRead: return IsolationLevel::RepeatableRead;
    default: return IsolationLevel::ReadCommitted;
  }
}

}  // namespace

TransactionControl::TransactionControl(SessionContext& session)
    : session_(session),
      counters_(session.engine().database_counters().of(session.catalog_session().database())),
      key_queue_(session.engine().memory()),
      timeout_(session.engine().clock(), [&activity = session.activity()] {
        activity.terminate(
            {SqlState::TransactionTimeout, "terminating connection due to transaction timeout"});
      }) {}

void TransactionControl::require_healthy() const {
  if (status_ != TransactionStatus::Failed) return;
  throw SqlError(SqlState::InFailedSqlTransaction,
                 "current transaction is aborted, commands ignored until end of transaction block");
}

void TransactionControl::ensure_started() {
  // Statements that take no snapshot, such as SET ROLE, must see the latest rights too.
  if (transaction_ && may_have_written_) transaction_->renew_snapshot();
  if (restarts_.empty()) {
    start_time_ = session_.statement_start();
    restarts_.push_back(
        {{}, session_.settings().begin_transaction(), session_.portals().next_serial()});
  }
  apply_timeout();
}

void TransactionControl::apply_timeout() {
  const int64_t limit =
      restarts_.empty() ? 0 : session_.settings().current()->transaction_timeout_ms;
  if (std::exchange(is_timed_, limit != 0) == (limit != 0)) return;
  is_timed_ ? timeout_.start(std::chrono::milliseconds(limit)) : timeout_.cancel();
}

Transaction& TransactionControl::transaction() {
  if (!transaction_) transaction_.emplace(session_.catalog_session());
  apply_mode();
  return *transaction_;
}

Transaction& TransactionControl::writing_transaction() {
  may_have_written_ = true;
  return transaction();
}

void TransactionControl::apply_mode() {
  if (!transaction_) return;
  const SessionValuesPtr values = session_.settings().current();
  const IsolationLevel level = level_for(values->mode.isolation);
  if (transaction_->isolation() != level) transaction_->set_isolation(level);
  if (transaction_->is_read_only() != values->mode.read_only) {
    transaction_->set_read_only(values->mode.read_only);
  }
  session_.catalog_session().set_role(values->current_user());
}

std::shared_ptr<const Catalog> TransactionControl::catalog() const {
  return transaction_ && may_have_written_ ? transaction_->catalog()
                                           : session_.engine().instance().catalog();
}

Task<void> TransactionControl::set_constraints(std::vector<Oid> constraints, bool is_deferred) {
  key_queue_.set_deferred(constraints, is_deferred);
  if (!key_queue_.has_due()) co_return;
  const StatementScope scope = session_.current_scope();
  co_await enforce_foreign_keys(query_environment(session_, {}, true), scope.functions);
}

Task<void> TransactionControl::commit() {
  co_await session_.portals().close_unheld();
  std::exception_ptr failure;
  try {
    co_await session_.portals().prepare_to_hold();
    if (!key_queue_.deferred().keys.empty()) co_await set_constraints({}, false);
    if (transaction_) {
      if (may_have_written_) co_await session_.yield_point();
      co_await transaction_->commit();
    }
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) {
    co_await rollback();
    std::rethrow_exception(failure);
  }
  session_.settings().commit();
  counters_.commits.fetch_add(1, std::memory_order_relaxed);
  forget();
}

Task<void> TransactionControl::commit_if_implicit() {
  if (status_ == TransactionStatus::Idle && !restarts_.empty()) co_await commit();
  // The client may now stay idle for long. Its cursors hold what they read.
  if (transaction_ && transaction_->isolation() == IsolationLevel::ReadCommitted) {
    transaction_->release_rows();
  }
}

Task<void> TransactionControl::rollback() {
  if (restarts_.empty()) co_return;
  co_await session_.portals().close_unheld();
  co_await undo_since(restarts_.front());
  counters_.rollbacks.fetch_add(1, std::memory_order_relaxed);
  forget();
}

Task<void> TransactionControl::fail() {
  if (status_ == TransactionStatus::Idle) co_return co_await rollback();
  status_ = TransactionStatus::Failed;
  co_await undo_since(restarts_.back());
  // Roll back now, so that other sessions need not wait for the client's ROLLBACK to get the locks.
  if (restarts_.size() == 1) {
    transaction_.reset();
  } else {
    transaction_->rollback_to_savepoint(restarts_.back().savepoint);
  }
}

Task<void> TransactionControl::undo_since(const Restart& point) {
  co_await session_.portals().close_since(point.first_portal);
  session_.settings().restore(point.settings);
  key_queue_.restore(point.deferred_keys);
  if (may_have_written_) co_await session_.yield_point();
}

void TransactionControl::forget() {
  transaction_.reset();
  restarts_.clear();
  key_queue_.restore({});
  status_ = TransactionStatus::Idle;
  is_shared_ = false;
  may_have_written_ = false;
  apply_timeout();
}

void TransactionControl::savepoint(const std::string& name) {
  transaction().savepoint(name);
  restarts_.push_back(
      {name, session_.settings().mark(), session_.portals().next_serial(), key_queue_.deferred()});
}

size_t TransactionControl::find_savepoint(const std::string& name) const {
  for (size_t i = restarts_.size() - 1; i > 0; --i) {
    if (restarts_[i].savepoint == name) return i;
  }
  throw SqlError(SqlState::InvalidSavepointSpecification, "savepoint \"{}\" does not exist", name);
}

void TransactionControl::release(const std::string& name) {
  restarts_.resize(find_savepoint(name));
  transaction_->release_savepoint(name);
}

Task<void> TransactionControl::rollback_to(std::string name) {
  restarts_.resize(find_savepoint(name) + 1);
  co_await undo_since(restarts_.back());
  transaction_->rollback_to_savepoint(name);
  status_ = TransactionStatus::InBlock;
}

}  // namespace asofdb

#include "transaction/statement_attempt.h"

#include "transaction/transaction_state.h"

namespace asofdb {

struct StatementAttempt::Start : TransactionState::Savepoint {};

StatementAttempt::StatementAttempt(Transaction& transaction)
    : transaction_(internals_of(transaction)),
      start_(std::make_unique<Start>(transaction_.mark())) {}

StatementAttempt::~StatementAttempt() {
  transaction_.is_stale = false;
}

void StatementAttempt::undo() {
  transaction_.session.advisory_locks().release_since(start_->advisory_locks, true);
  start_->lock_grants = transaction_.lock_grants.size();
  start_->row_grants = transaction_.row_grants.size();
  transaction_.roll_back_to(*start_);
  transaction_.is_stale = false;
  transaction_.renew_snapshot();
}

}  // namespace asofdb

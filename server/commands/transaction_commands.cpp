#include "pg_query.pb.h"
#include "server/commands/commands.h"
#include "server/commands/set_statement.h"
#include "server/session/session_context.h"

namespace asofdb {

namespace {

void require_block(const TransactionControl& transactions, std::string_view what) {
  if (transactions.status() != TransactionStatus::Idle) return;
  throw SqlError(SqlState::NoActiveSqlTransaction, "{} can only be used in transaction blocks",
                 what);
}

void begin_block(SessionContext& session, const pg_query::TransactionStmt& begin) {
  if (session.transactions().status() != TransactionStatus::Idle) {
    session.notify(Severity::Warning,
                   {SqlState::ActiveSqlTransaction, "there is already a transaction in progress"});
  }
  for (const pg_query::Node& option : begin.options()) {
    set_transaction_option(session, option.def_elem(), "", true);
  }
  session.transactions().begin_block();
}

// COMMIT or ROLLBACK. Returns the tag.
Task<std::string> end_block(SessionContext& session, bool wants_commit, bool chains) {
  TransactionControl& transactions = session.transactions();
  if (chains) require_block(transactions, wants_commit ? "COMMIT AND CHAIN" : "ROLLBACK AND CHAIN");
  if (transactions.status() == TransactionStatus::Idle) {
    session.notify(Severity::Warning,
                   {SqlState::NoActiveSqlTransaction, "there is no transaction in progress"});
  }
  const TransactionMode mode = session.settings().current()->mode;
  const bool commits = wants_commit && transactions.status() != TransactionStatus::Failed;
  co_await (commits ? transactions.commit() : transactions.rollback());
  if (chains) {
    transactions.ensure_started();
    session.settings().change(
        true, [mode](SessionValues& values) { assign_transaction_mode(values, mode); });
    transactions.begin_block();
  }
  co_return commits ? "COMMIT" : "ROLLBACK";
}

}  // namespace

Task<Outcome> run_transaction_statement(Invocation call) {
  const pg_query::TransactionStmt& statement = call.statement.tree().transaction_stmt();
  TransactionControl& transactions = call.session.transactions();
  const pg_query::TransactionStmtKind kind = statement.kind();
  switch (kind) {
    case pg_query::TRANS_STMT_BEGIN:
    case pg_query::TRANS_STMT_START:
      begin_block(call.session, statement);
      co_return Outcome{kind == pg_query::TRANS_STMT_BEGIN ? "BEGIN" : "START TRANSACTION"};
    case pg_query::TRANS_STMT_COMMIT:
    case pg_query::TRANS_STMT_ROLLBACK:
      co_return Outcome{
          co_await end_block(call.session, kind == pg_query::TRANS_STMT_COMMIT, statement.chain())};
    case pg_query::TRANS_STMT_SAVEPOINT:
      require_block(transactions, "SAVEPOINT");
      transactions.savepoint(statement.savepoint_name());
      co_return Outcome{"SAVEPOINT"};
    case pg_query::TRANS_STMT_RELEASE:
      require_block(transactions, "RELEASE SAVEPOINT");
      transactions.release(statement.savepoint_name());
      co_return Outcome{"RELEASE"};
    case pg_query::TRANS_STMT_ROLLBACK_TO:
      require_block(transactions, "ROLLBACK TO SAVEPOINT");
      co_await transactions.rollback_to(statement.savepoint_name());
      co_return Outcome{"ROLLBACK"};
    default: throw unsupported("two-phase commit");
  }
}

}  // namespace asofdb

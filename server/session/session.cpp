#include "server/session/session.h"

#include "server/session/extended_query.h"
#include "server/session/run_statement.h"
#include "server/session/session_context.h"
#include "server/session/statement_log.h"
#include "server/settings/setting_definition.h"
#include "transaction/notify/channels.h"

namespace asofdb {

namespace {

Task<std::string> run_whole_statement(SessionContext& session, const Statement& statement) {
  const BindParameters no_parameters;
  const Outcome outcome =
      co_await start_statement(command_for(statement), {session, statement, no_parameters});
  if (!outcome.rows) co_return outcome.tag;
  const std::vector<Field>& fields = outcome.rows->fields();
  const std::vector formats(outcome.prefers_binary ? fields.size() : 0, ValueFormat::Binary);
  session.client().describe_rows(fields, formats);
  co_return outcome.tag_for(co_await outcome.rows->send(outcome.row_limit, formats));
}

}  // namespace

Session::Session(Engine& engine, Activity& activity, Client& client, const Login& login)
    : context_(std::make_unique<SessionContext>(engine, activity, client, login)) {
  ++engine.counters().logins;
  ++context_->transactions().counters().sessions;
  activity.update([&](ActivityStatus& status) {
    status.database = context_->catalog_session().database();
    status.user = context_->login_role();
    status.lock_owner = context_->catalog_session().lock_owner();
  });
}

Session::~Session() {
  context_->activity().update([](ActivityStatus& status) { status.database = status.user = 0; });
}

Task<void> Session::run(std::string_view sql) {
  SessionContext& session = *context_;
  const SessionContext::Step step(session);
  session.statements().erase("");
  co_await session.portals().close("");
  const std::vector<Statement> statements = co_await begin_parsing(session, sql);
  if (statements.empty()) {
    co_await session.transactions().commit_if_implicit();
    session.client().complete_empty();
  }
  for (const Statement& statement : statements) {
    const Instant start = session.engine().clock().now();
    if (statements.size() > 1) {
      session.transactions().ensure_started();
      session.transactions().mark_shared();
      session.restart_statement_timeout();
    }
    const std::string tag = co_await run_whole_statement(session, statement);
    // The last tag must not reach the client before a failure of the commit could.
    if (&statement == &statements.back()) co_await session.transactions().commit_if_implicit();
    session.send_pending_notices();
    session.client().complete(tag);
    record_statement(session, statement, start);
  }
}

Task<void> Session::prepare(ParseMessage message) {
  return prepare_statement(*context_, std::move(message));
}

Task<void> Session::bind(BindMessage message) {
  return bind_portal(*context_, std::move(message));
}

Task<ResultShape> Session::describe(TargetMessage target) {
  return target.is_portal ? describe_portal(*context_, target.name)
                          : describe_statement(*context_, target.name);
}

Task<void> Session::execute(ExecuteMessage message) {
  return execute_portal(*context_, message);
}

Task<void> Session::close(TargetMessage target) {
  const SessionContext::Step step(*context_);
  if (target.is_portal) {
    co_await context_->portals().close(target.name);
  } else {
    context_->statements().erase(target.name);
  }
}

Task<void> Session::sync() {
  const SessionContext::Step step(*context_);
  co_await context_->transactions().commit_if_implicit();
}

Task<void> Session::recover(const SqlError& error) {
  ++context_->engine().counters().errors;
  if (error.state() == SqlState::DeadlockDetected) ++context_->transactions().counters().deadlocks;
  log_failure(error);
  context_->send_pending_notices();
  return context_->transactions().fail();
}

void Session::log_failure(const SqlError& error) const {
  log_failed_statement(*context_, failed_sql(), error);
}

std::string Session::log_label() const {
  return session_log_label(*context_);
}

std::string_view Session::failed_sql() const {
  const auto& sql = context_->current_sql();
  return sql ? *sql : std::string_view();
}

void Session::report_settings() {
  const SessionValuesPtr values = context_->settings().current();
  if (values == reported_) return;
  for (const SettingDefinition& setting : all_settings()) {
    if (!setting.is_reported) continue;
    const std::string_view text = require_setting_text(*values, setting.name);
    if (reported_ && text == require_setting_text(*reported_, setting.name)) continue;
    context_->client().report_setting(setting.name, text);
  }
  context_->activity().update([&](ActivityStatus& status) {
    status.application_name = require_setting_text(*values, "application_name");
  });
  reported_ = values;
}

TransactionStatus Session::become_idle() {
  report_settings();
  context_->forget_sql();
  const TransactionStatus transaction = context_->transactions().status();
  const bool is_in_block = transaction != TransactionStatus::Idle;
  Activity& activity = context_->activity();
  activity.update([&](ActivityStatus& status) {
    status.is_active = false;
    status.transaction = transaction;
    status.state_change = context_->engine().clock().time_of_day();
    if (!is_in_block) status.transaction_start = 0;
  });
  if (is_in_block) {
    context_->transactions().apply_timeout();
    activity.terminate_after(reported_->idle_in_transaction_timeout_ms,
                             SqlState::IdleInTransactionSessionTimeout);
  } else {
    activity.terminate_after(reported_->idle_session_timeout_ms, SqlState::IdleSessionTimeout);
  }
  return transaction;
}

Inbox* Session::inbox() {
  Channels& channels = context_->catalog_session().channels();
  const bool is_due = !context_->transactions().has_started() && channels.has_listened();
  return is_due ? &channels.inbox() : nullptr;
}

Task<void> Session::end() {
  co_await context_->portals().close_since(0);
  co_await context_->transactions().rollback();
}

}  // namespace asofdb

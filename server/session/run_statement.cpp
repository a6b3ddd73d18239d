#include "server/session/run_statement.h"

#include <optional>

#include "common/async/job.h"
#include "pg_query.pb.h"
#include "planner/parser/long_names.h"
#include "planner/parser/written_tables.h"
#include "server/session/session_context.h"
#include "server/session/session_memory.h"
#include "server/session/statement_log.h"

namespace asofdb {

namespace {

constexpr Duration parse_time_per_byte{80};

// Whether anything could be committed if the client sent no statement after this message.
bool may_commit(const TransactionControl& transactions, const Statement& statement, bool writes) {
  const size_t end = statement.source_offset() + statement.source().size();
  const bool is_last =
      statement.whole_text().find_first_not_of("; \t\r\n", end) == std::string_view::npos;
  const pg_query::Node& node = statement.tree();
  if (!is_last || node.has_transaction_stmt()) return true;
  if (transactions.status() != TransactionStatus::Idle) return false;
  return writes || transactions.may_have_written() || !node.has_select_stmt() ||
         node.select_stmt().has_into_clause();
}

struct ParsedSql {
  explicit ParsedSql(const std::string& sql)
      : statements(parse_statements(sql)), notices(truncation_notices(sql)) {}

  std::vector<Statement> notify_and_release(SessionContext& session) {
    for (const SqlError& notice : notices) session.notify(Severity::Notice, notice);
    return std::move(statements);
  }

  std::vector<Statement> statements;
  std::vector<SqlError> notices;
};

// The grammar cannot be interrupted, so a session that is cancelled leaves it to finish alone.
Task<std::vector<Statement>> begin_parsing_long(SessionContext& session, std::string_view sql) {
  const auto text = charged_text(sql, session.engine().memory());
  session.begin_work(text);
  co_await session.long_parses().wait_until_idle(session.cancellation());
  const SqlMemory memory(sql);
  if (sql.size() <= max_statement_bytes) resize_text_charge(text, memory.peak_bytes);
  add_job_cpu_time(parse_time_per_byte * static_cast<int64_t>(sql.size()));
  const auto parsed = std::make_shared<std::optional<ParsedSql>>();
  co_await session.long_parses().run([text, parsed] { parsed->emplace(*text); },
                                     session.cancellation());
  resize_text_charge(text, memory.kept_bytes);
  co_return (*parsed)->notify_and_release(session);
}

}  // namespace

Task<std::vector<Statement>> begin_parsing(SessionContext& session, std::string_view sql) {
  session.activity().set_may_commit(true);
  sql = sql.substr(0, max_statement_bytes + 1);  // enough for the parser to refuse it
  if (sql.size() > long_sql_bytes) co_return co_await begin_parsing_long(session, sql);
  session.begin_work(std::make_shared<const std::string>(sql));
  co_return ParsedSql(*session.current_sql()).notify_and_release(session);
}

void require_runnable(SessionContext& session, const Command& command) {
  if (!command.ends_failed_transaction) session.transactions().require_healthy();
}

Task<Description> describe_command(Command command, Invocation call) {
  require_runnable(call.session, command);
  if (command.describe == nullptr) co_return Description{std::nullopt, call.parameters.types};
  co_await call.session.yield_point();
  co_return command.describe(call);
}

Task<Outcome> start_statement(Command command, Invocation call) {
  require_runnable(call.session, command);
  const bool writes = !written_tables(call.statement.tree()).empty();
  call.session.activity().set_may_commit(
      may_commit(call.session.transactions(), call.statement, writes));
  call.session.activity().set_is_writing(writes);
  co_await call.session.yield_point();
  call.session.cancellation().check();
  co_return co_await command.run(call);
}

void record_statement(SessionContext& session, const Statement& statement, Instant start) {
  Engine& engine = session.engine();
  const int64_t micros = whole_micros(engine.clock().now() - start);
  engine.counters().statements.fetch_add(1, std::memory_order_relaxed);
  engine.counters().statement_micros.fetch_add(micros, std::memory_order_relaxed);
  session.transactions().counters().statement_micros.fetch_add(micros, std::memory_order_relaxed);
  const int64_t threshold_ms = engine.config().slow_query_time;
  if (threshold_ms == 0 || micros < threshold_ms * 1000) return;
  log_slow_statement(session, statement.source(), micros);
}

}  // namespace asofdb

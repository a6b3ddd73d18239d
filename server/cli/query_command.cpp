#include "server/cli/query_command.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "server/cli/error_text.h"
#include "server/cli/terminal_client.h"
#include "server/engine/engine.h"
#include "server/session/session.h"
#include "server/system/session_builtins.h"

namespace asofdb {

namespace {

// Adds what a person needs to find the mistake. Only a script has a `first_line`.
SqlError for_the_terminal(SqlError error, std::string_view sql, std::optional<size_t> first_line) {
  // PostgreSQL's lexer takes a no-break space for a letter. Text copied from web pages has them.
  constexpr std::string_view no_break_space = "\xC2\xA0";
  if (error.hint().empty() && error.message().find(no_break_space) != std::string::npos) {
    error = error.with_hint("The text has a no-break space (U+00A0). Write an ordinary one.");
  }
  if (!first_line || error.offset() != no_offset) return error;
  // The line on which the statement ends, as psql reports.
  const std::string_view statement = sql.substr(0, sql.find_last_not_of(" \t\r\n"));
  return at_script_line(error, *first_line + std::ranges::count(statement, '\n'));
}

// Whether it succeeded. If not, the error has been printed.
bool run_and_report(Session& session, ProgressLine& progress, std::string_view sql,
                    std::optional<size_t> first_line) {
  try {
    check_utf8(sql);
    sync_wait(session.run(sql));
    session.become_idle();
    flush_output();
    return true;
  } catch (...) {
    progress.erase();
    const SqlError error = to_sql_error(std::current_exception());
    print_report(Severity::Error, for_the_terminal(error, sql, first_line), sql,
                 first_line.value_or(1));
    return false;
  }
}

bool run_all(Session& session, ProgressLine& progress, const QueryRequest& request,
             ScriptReader* script) {
  for (const std::string& sql : request.commands) {
    if (!run_and_report(session, progress, sql, std::nullopt)) return false;
  }
  try {
    while (const auto sql = script != nullptr ? script->next_statement() : std::nullopt) {
      if (!run_and_report(session, progress, *sql, script->statement_line())) return false;
    }
    return true;
  } catch (const SqlError& error) {
    print_report(Severity::Error, error);
    return false;
  }
}

}  // namespace

int run_query_command(const Config& config, const QueryRequest& request) {
  std::ios::sync_with_stdio(false);
  std::ifstream file;
  if (!request.file.empty() && request.file != "-") {
    file.open(request.file);
    if (!file) {
      throw SqlError(SqlState::UndefinedFile, "could not open \"{}\": {}", request.file,
                     std::strerror(errno));
    }
  }
  ScriptReader reader(file.is_open() ? file : std::cin);
  ScriptReader* script = request.commands.empty() ? &reader : nullptr;

  Engine engine(config, FileAccess::anything(), session_builtins);
  if (!config.data_dir.empty() && engine.instance().was_created()) {
    print_report(Severity::Notice, {SqlState::SuccessfulCompletion,
                                    "created a new database in \"{}\"", config.data_dir});
  }
  Activity activity(engine.activities(), nullptr, {});
  ProgressLine progress(engine, activity);
  TerminalClient client(request.format, engine.memory(), progress, script);
  const std::string user = engine.instance().catalog()->find(postgres_role_oid)->name;
  Session session(engine, activity, client, {user, request.database, {}, true});
  const bool has_succeeded = run_all(session, progress, request, script);
  if (has_succeeded && session.become_idle() != TransactionStatus::Idle) {
    print_report(Severity::Warning,
                 SqlError(SqlState::ActiveSqlTransaction, "the open transaction was rolled back")
                     .with_hint("End it with COMMIT to keep its changes."));
  }
  sync_wait(session.end());
  return has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace asofdb

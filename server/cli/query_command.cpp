#include "server/cli/query_command.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "server/cli/error_text.h"
#include "server/cli/terminal_client.h"
#include "server/engine/engine.h"
#include "server/session/session.h"

namespace asofdb {

namespace {

// Whether it succeeded. If not, the error has been printed.
bool run_and_report(Session& session, ProgressLine& progress, std::string_view sql,
                    size_t first_line) {
  try {
    check_utf8(sql);
    sync_wait(session.run(sql));
    session.become_idle();
    flush_output();
    return true;
  } catch (...) {
    progress.erase();
    print_report(Severity::Error, to_sql_error(std::current_exception()), sql, first_line);
    return false;
  }
}

bool run_all(Session& session, ProgressLine& progress, const QueryRequest& request,
             ScriptReader* script) {
  for (const std::string& sql : request.commands) {
    if (!run_and_report(session, progress, sql, 1)) return false;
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

  Engine engine(config, FileAccess::anything());
  Activity activity(engine.activities(), nullptr, {});
  ProgressLine progress(engine, activity);
  TerminalClient client(request.format, engine.memory(), progress, script);
  const std::string user = engine.instance().catalog()->find(postgres_role_oid)->name;
  Session session(engine, activity, client, {user, request.database, {}, true});
  const bool has_succeeded = run_all(session, progress, request, script);
  sync_wait(session.end());
  return has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace asofdb

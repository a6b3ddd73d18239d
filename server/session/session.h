#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/async/task.h"
#include "protocol/client_messages.h"
#include "server/session/client.h"

namespace asofdb {

class Activity;
class Engine;
class Inbox;
class SessionContext;

// Who a session is for, once that has been proved.
struct Login {
  std::string user;
  std::string database;
  std::vector<std::pair<std::string, std::string>> settings;
  // The owner of the data directory, whom no login rule keeps out.
  bool is_local = false;
};

struct ResultShape {
  std::optional<std::vector<Field>> fields;  // nothing if the statement gives no rows
  std::vector<ValueFormat> formats;          // empty for all text
  std::vector<Type> parameter_types;
};

// Runs one client's statements. It knows nothing of sockets. One coroutine at a time may use it, on
// a thread with a deep stack. After any call throws, await `recover` before the next.
class Session {
 public:
  // The references must outlive it. Throws SqlError if the role may not use the database, a limit
  // on connections is reached, or a setting is not valid.
  Session(Engine& engine, Activity& activity, Client& client, const Login& login);
  // Await `end` first.
  ~Session();

  // Runs the statements in one implicit transaction, and commits it.
  Task<void> run(std::string_view sql);

  // The extended protocol. The empty name is the unnamed statement or portal.
  Task<void> prepare(ParseMessage message);
  Task<void> bind(BindMessage message);
  Task<ResultShape> describe(TargetMessage target);
  Task<void> execute(ExecuteMessage message);
  Task<void> close(TargetMessage target);
  // Commits the implicit transaction.
  Task<void> sync();

  // Logs the error, and rolls back the implicit transaction or marks the explicit one as failed.
  // Never throws.
  Task<void> recover(const SqlError& error);
  void log_failure(const SqlError& error) const;
  // Names the session in the log.
  std::string log_label() const;
  // The text that the offset of the last error points into.
  std::string_view failed_sql() const;

  // Tells the client of the settings that have changed since it was last told.
  void report_settings();
  // Does that too, and starts waiting for the client.
  TransactionStatus become_idle();
  // The notifications for its client. Null within a transaction, and if it has never listened.
  Inbox* inbox();

  // Rolls back and stops whatever is open. Never throws.
  Task<void> end();

 private:
  std::unique_ptr<SessionContext> context_;
  SessionValuesPtr reported_;
};

}  // namespace asofdb

#include "server/commands/commands.h"
#include "server/commands/session_ddl_host.h"

namespace asofdb {

Task<Outcome> run_ddl(Invocation call) {
  SessionDdlHost host(call.session);
  co_return Outcome{co_await execute_ddl(call.statement, host)};
}

}  // namespace asofdb

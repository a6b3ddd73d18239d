#pragma once

#include "server/session/command.h"

namespace asofdb {

using RunCommand = Task<Outcome> (*)(Invocation call);

// What runs a statement about roles or privileges. Null for any other statement.
RunCommand access_command(const Statement& statement);

}  // namespace asofdb

#pragma once

#include "server/engine/engine.h"
#include "server/session/session.h"

namespace asofdb {

// Checks that the role may log in to the database now, and returns the settings that its session
// starts with: the server's, then the database's, the role's and the client's.
SessionValuesPtr admit(Engine& engine, const CatalogSession& session, const Login& login);

}  // namespace asofdb

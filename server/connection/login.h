#pragma once

#include <optional>

#include "server/connection/wire.h"
#include "server/engine/engine.h"
#include "server/session/session.h"

namespace asofdb {

// Takes a new connection through TLS, the start-up packet and authentication, up to and including
// AuthenticationOk. Returns nothing for a cancel request, which it carries out. Throws the FATAL
// error that refuses the client.
Task<std::optional<Login>> log_in(Wire& wire, Engine& engine);

// Whether the role `postgres` has one. Until then only loopback is served, and roles without a
// password need none.
bool is_password_protected(const Catalog& catalog);

}  // namespace asofdb

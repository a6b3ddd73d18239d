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

// Whether the first role has ever been given a password, NULL included. Until then only loopback is
// served, and roles without a password are open to the server's own system user and root.
bool is_password_protected(const Catalog& catalog);

}  // namespace asofdb

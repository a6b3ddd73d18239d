#pragma once

#include <memory>

#include "server/connection/transport.h"

namespace asofdb {

class Engine;

// Speaks the protocol to one client, from its first byte until it leaves or is terminated.
Task<void> serve_connection(Engine& engine, std::shared_ptr<Transport> transport);

}  // namespace asofdb

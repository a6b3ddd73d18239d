#pragma once

#include <cstdint>

#include "server/config/config.h"

// Clients share the process's descriptors with the data directory and spill files, and must never
// take those that a commit or a query needs.
namespace asofdb {

// Lowers max_connections, with a warning, to what the limit on open files has room for.
void fit_max_connections(Config& config);

// Sessions, and clients that are logging in, cancelling or being refused.
int64_t max_open_sockets(const Config& config);

}  // namespace asofdb

#pragma once

#include "server/config/config.h"

namespace asofdb {

class Engine;
class SignalWatcher;

// Serves clients on this thread, which must have a deep stack, until SIGINT or SIGTERM, and then
// until every session has ended. SIGHUP reloads the certificate and the log level from `sources`.
// Later signals are ignored. Throws SqlError if it cannot start.
void listen_until_stopped(Engine& engine, const ConfigSources& sources, SignalWatcher& signals);

}  // namespace asofdb

#include "server/network/socket_limits.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

namespace asofdb {

namespace {

constexpr int64_t spare_sockets = 1000;

// A quarter is kept for files.
int64_t descriptors_for_sockets() {
  return sysconf(_SC_OPEN_MAX) / 4 * 3;
}

}  // namespace

void fit_max_connections(Config& config) {
  // Some sockets are left over, so that a full server can still be sent a cancel request.
  const int64_t room = descriptors_for_sockets() / 6 * 5;
  if (config.max_connections <= room) return;
  spdlog::warn("lowered max_connections from {} to {}, since the limit on open files is {}",
               config.max_connections, room, sysconf(_SC_OPEN_MAX));
  config.max_connections = room;
}

int64_t max_open_sockets(const Config& config) {
  return std::min(config.max_connections + spare_sockets, descriptors_for_sockets());
}

}  // namespace asofdb

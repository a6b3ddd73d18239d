#pragma once

#include <sys/types.h>

#include <asio/ip/tcp.hpp>
#include <optional>

namespace asofdb {

// The system user who opened the TCP socket of this machine that is bound to `from` and connected
// to `to`. IPv4 addresses must not be in IPv6 form. Nothing if no process holds such a socket, or
// the kernel will not say.
std::optional<uid_t> socket_owner(const asio::ip::tcp::endpoint& from,
                                  const asio::ip::tcp::endpoint& to);

}  // namespace asofdb

#pragma once

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ssl/context.hpp>
#include <coroutine>
#include <memory>
#include <vector>

#include "server/connection/transport.h"

namespace asofdb {

// Naming the executor spares every operation a type-erased copy of it.
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

// The coroutines whose operations have ended. Asio's handlers only add to it, so that no session
// runs inside Asio and the event loop can pass to another thread.
using ReadyCoroutines = std::vector<std::coroutine_handle<>>;

// `tls` is null if the server offers none. Throws std::system_error if the peer has already gone.
std::shared_ptr<Transport> make_socket_transport(Socket socket,
                                                 std::shared_ptr<asio::ssl::context> tls,
                                                 ReadyCoroutines& ready);

// Also for an IPv4 address in IPv6 form.
bool is_loopback_address(const asio::ip::address& address);

}  // namespace asofdb

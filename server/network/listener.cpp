#include "server/network/listener.h"

#include <spdlog/spdlog.h>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/post.hpp>
#include <asio/read_until.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/write.hpp>
#include <csignal>

#include "protocol/server_messages.h"
#include "server/config/logging.h"
#include "server/connection/connection.h"
#include "server/connection/login.h"
#include "server/engine/network_thread.h"
#include "server/network/signal_watcher.h"
#include "server/network/socket_limits.h"
#include "server/network/socket_transport.h"
#include "server/network/tls_context.h"
#include "server/system/metrics.h"

namespace asofdb {

namespace {

using asio::ip::tcp;
using Acceptor = asio::basic_socket_acceptor<tcp, asio::io_context::executor_type>;

constexpr size_t max_http_request_bytes = 8 << 10;
constexpr std::chrono::seconds http_timeout{5};

std::string endpoint_text(const tcp::endpoint& endpoint) {
  const std::string host = endpoint.address().to_string();
  return fmt::format("{}:{}", endpoint.address().is_v6() ? "[" + host + "]" : host,
                     endpoint.port());
}

asio::ip::address listen_address(const std::string& text) {
  if (text == "localhost") return asio::ip::address_v4::loopback();
  if (text == "*") return asio::ip::address_v4::any();
  asio::error_code error;
  const asio::ip::address address = asio::ip::make_address(text, error);
  if (!error) return address;
  throw SqlError(SqlState::ConfigFileError,
                 "invalid value \"{}\" for listen: expected an IP address, localhost or *", text);
}

std::shared_ptr<asio::ssl::context> tls_context_for(const Config& config) {
  if (config.tls_key.empty()) return nullptr;
  return load_tls_context(config.tls_certificate, config.tls_key);
}

// Everything here runs on the network thread.
class Listener {
 public:
  Listener(Engine& engine, const ConfigSources& sources, SignalWatcher& signals)
      : engine_(engine),
        sources_(sources),
        signals_(signals),
        tls_(tls_context_for(engine.config())) {
    signals_.set_handler(
        [this](int signal) { asio::post(io_, [this, signal] { handle(signal); }); });
  }
  ~Listener() {
    signals_.set_handler([](int) {});
  }

  void run() {
    const Config& config = engine_.config();
    const asio::ip::address address = listen_address(config.listen);
    if (!is_loopback_address(address) && !is_password_protected(*engine_.instance().catalog())) {
      throw SqlError(SqlState::ConfigFileError,
                     "refusing to listen on {} while role \"postgres\" has no password",
                     config.listen)
          .with_hint(
              "Set one first: asofdb query --data-dir DIR -c \"ALTER ROLE postgres "
              "PASSWORD '...'\"");
    }
    start(clients_, address, config.port, &Listener::serve_client);
    if (config.metrics_port >= 0) {
      start(monitors_, address, config.metrics_port, &Listener::serve_monitor);
      spdlog::info("serving metrics on {}", endpoint_text(monitors_.local_endpoint()));
    }
    spdlog::info("listening on {}", endpoint_text(clients_.local_endpoint()));
    // Sessions that are on workers have nothing pending here.
    const auto until_stopped = asio::make_work_guard(io_);
    io_.run();
  }

 private:
  using Serve = void (Listener::*)(Socket);

  void start(Acceptor& acceptor, const asio::ip::address& address, int64_t port, Serve serve) {
    const tcp::endpoint endpoint(address, static_cast<uint16_t>(port));
    try {
      acceptor = Acceptor(io_, endpoint);
    } catch (const std::system_error& error) {
      throw SqlError(SqlState::IoError, "could not listen on {}: {}", endpoint_text(endpoint),
                     error.code().message());
    }
    asio::co_spawn(io_, accept_all(acceptor, serve), asio::detached);
  }

  asio::awaitable<void> accept_all(Acceptor& acceptor, Serve serve) {
    asio::steady_timer pause(io_);
    std::string failure;
    bool has_warned = false;
    while (acceptor.is_open()) {
      try {
        Socket socket(io_);
        co_await acceptor.async_accept(socket, asio::use_awaitable);
        if (acceptor.is_open()) (this->*serve)(std::move(socket));
        has_warned = false;
        continue;
      } catch (const std::exception& error) {
        failure = error.what();
      }
      if (!acceptor.is_open()) break;
      // Descriptors or memory have run out, and trying again at once would spin.
      if (!std::exchange(has_warned, true)) {
        spdlog::warn("could not accept a connection: {}", failure);
      }
      pause.expires_after(std::chrono::milliseconds(50));
      co_await pause.async_wait(asio::use_awaitable);
    }
  }

  // Without waiting to hear from it, as PostgreSQL does when it cannot start a process.
  void refuse_client(Socket& socket) {
    ++engine_.counters().refused_logins;
    std::string refusal;
    write_report(refusal, Severity::Fatal,
                 {SqlState::TooManyConnections, "sorry, too many clients already"});
    asio::error_code ignored;
    socket.send(asio::buffer(refusal), 0, ignored);  // a new socket has room, so this cannot block
  }

  void serve_client(Socket socket) {
    if (open_sockets_ >= max_open_sockets_) return refuse_client(socket);
    std::shared_ptr<Transport> transport;
    try {
      transport = make_socket_transport(std::move(socket), tls_);
    } catch (const std::system_error&) {
      return;  // the client has already gone
    }
    Task<void> connection = serve_connection(engine_, std::move(transport));
    ++open_sockets_;
    start_detached(std::move(connection), [this](const std::exception_ptr& failure) {
      if (failure) spdlog::error("connection failed: {}", to_sql_error(failure).message());
      asio::post(io_, [this] { forget_socket(); });
    });
  }

  void serve_monitor(Socket socket) {
    if (open_sockets_ >= max_open_sockets_) return;
    ++open_sockets_;
    asio::co_spawn(io_, answer_http(std::make_shared<Socket>(std::move(socket))),
                   [this](const std::exception_ptr&) { forget_socket(); });
  }

  asio::awaitable<void> answer_http(std::shared_ptr<Socket> socket) {
    asio::steady_timer deadline(io_, http_timeout);
    deadline.async_wait([socket](asio::error_code error) { error = socket->close(error); });
    std::string request;
    co_await asio::async_read_until(*socket, asio::dynamic_buffer(request, max_http_request_bytes),
                                    "\r\n\r\n", asio::use_awaitable);
    const std::string response = monitoring_response(engine_, request);
    co_await asio::async_write(*socket, asio::buffer(response), asio::use_awaitable);
  }

  void forget_socket() {
    if (--open_sockets_ == 0 && !clients_.is_open()) io_.stop();
  }

  void handle(int signal) {
    if (signal == SIGHUP) {
      reload();
    } else if (clients_.is_open()) {
      stop();
    }
  }

  void reload() {
    try {
      Config config = load_config(sources_);
      fit_max_connections(config);
      const bool reloads_tls = tls_ && !config.tls_key.empty();
      if (reloads_tls) tls_ = tls_context_for(config);
      set_log_level(config.log_level);
      for (const std::string& key : changed_keys(engine_.config(), config)) {
        const bool is_tls_file = key == "tls_certificate" || key == "tls_key";
        if (key == "log_level" || (is_tls_file && reloads_tls)) continue;
        spdlog::error("could not apply the change to {}, which needs a restart", key);
      }
      spdlog::info("reloaded {}the log level", reloads_tls ? "the certificate and " : "");
    } catch (const SqlError& error) {
      spdlog::error("kept the old configuration: {}", error.message());
    }
  }

  void stop() {
    spdlog::info("stopping");
    clients_.close();
    monitors_.close();
    engine_.activities().for_each([](Activity& activity) { activity.terminate(admin_shutdown()); });
    if (open_sockets_ == 0) io_.stop();
  }

  Engine& engine_;
  const ConfigSources& sources_;
  SignalWatcher& signals_;
  std::shared_ptr<asio::ssl::context> tls_;
  asio::io_context io_{1};
  Acceptor clients_{io_};
  Acceptor monitors_{io_};
  const int64_t max_open_sockets_ = max_open_sockets(engine_.config());
  int64_t open_sockets_ = 0;
};

}  // namespace

void listen_until_stopped(Engine& engine, const ConfigSources& sources, SignalWatcher& signals) {
  become_network_thread();
  Listener(engine, sources, signals).run();
}

}  // namespace asofdb

#include "server/network/listener.h"

#include <spdlog/spdlog.h>

#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/post.hpp>
#include <asio/read_until.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/write.hpp>
#include <csignal>

#include "common/async/busy_poll.h"
#include "protocol/server_messages.h"
#include "server/config/logging.h"
#include "server/connection/connection.h"
#include "server/connection/login.h"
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
constexpr std::chrono::milliseconds pause_after_failed_accept{50};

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

// Once `run` has started the event loop, everything here runs in it.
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
    start(clients_, address, config.port);
    if (config.metrics_port >= 0) {
      start(monitors_, address, config.metrics_port);
      spdlog::info("serving metrics on {}", endpoint_text(monitors_.acceptor.local_endpoint()));
    }
    spdlog::info("listening on {}", endpoint_text(clients_.acceptor.local_endpoint()));
    // Sessions that are on workers have nothing pending here.
    const auto until_stopped = asio::make_work_guard(io_);
    engine_.scheduler().run_event_loop([this](ReadyCoroutines& ready) { return poll(ready); });
  }

 private:
  using Serve = void (Listener::*)(Socket);

  struct Port {
    Port(Listener& listener, Serve serve_socket)
        : acceptor(listener.io_),
          serve(serve_socket),
          retry(listener.engine_.clock(), [this, &listener] { listener.start_accepting(*this); }) {}

    Acceptor acceptor;
    Serve serve;
    bool has_warned = false;
    Timer retry;
  };

  // Waits for one event, and takes in some others that have come, so that workers can share them.
  bool poll(ReadyCoroutines& ready) {
    constexpr int max_events = 64;
    const auto handle_one = [this] { return io_.poll_one() > 0; };
    if (!engine_.scheduler().has_spare_core() || !busy_poll_.finds_event(handle_one)) io_.run_one();
    for (int events = 1; events < max_events && handle_one();) ++events;
    ready.swap(ready_);
    return !io_.stopped();
  }

  void start(Port& port, const asio::ip::address& address, int64_t number) {
    const tcp::endpoint endpoint(address, static_cast<uint16_t>(number));
    try {
      port.acceptor = Acceptor(io_, endpoint);
    } catch (const std::system_error& error) {
      throw SqlError(SqlState::IoError, "could not listen on {}: {}", endpoint_text(endpoint),
                     error.code().message());
    }
    start_accepting(port);
  }

  // Thread-safe.
  void start_accepting(Port& port) {
    asio::post(io_, [this, &port] { asio::co_spawn(io_, accept_all(port), asio::detached); });
  }

  asio::awaitable<void> accept_all(Port& port) {
    try {
      while (port.acceptor.is_open()) {
        Socket socket(io_);
        co_await port.acceptor.async_accept(socket, asio::use_awaitable);
        if (port.acceptor.is_open()) (this->*port.serve)(std::move(socket));
        port.has_warned = false;
      }
    } catch (const std::exception& error) {
      if (!port.acceptor.is_open()) co_return;
      // Descriptors or memory have run out, and trying again at once would spin.
      if (!std::exchange(port.has_warned, true)) {
        spdlog::warn("could not accept a connection: {}", error.what());
      }
      port.retry.start(pause_after_failed_accept);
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
      transport = make_socket_transport(std::move(socket), tls_, ready_);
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
    Timer deadline(engine_.clock(), [this, socket] {
      asio::post(io_, [socket] {
        asio::error_code ignored;
        ignored = socket->close(ignored);
      });
    });
    deadline.start(http_timeout);
    std::string request;
    co_await asio::async_read_until(*socket, asio::dynamic_buffer(request, max_http_request_bytes),
                                    "\r\n\r\n", asio::use_awaitable);
    const std::string response = monitoring_response(engine_, request);
    co_await asio::async_write(*socket, asio::buffer(response), asio::use_awaitable);
  }

  void forget_socket() {
    if (--open_sockets_ == 0 && !clients_.acceptor.is_open()) io_.stop();
  }

  void handle(int signal) {
    if (signal == SIGHUP) {
      reload();
    } else if (clients_.acceptor.is_open()) {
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
    clients_.acceptor.close();
    monitors_.acceptor.close();
    engine_.activities().for_each([](Activity& activity) { activity.terminate(admin_shutdown()); });
    if (open_sockets_ == 0) io_.stop();
  }

  Engine& engine_;
  const ConfigSources& sources_;
  SignalWatcher& signals_;
  std::shared_ptr<asio::ssl::context> tls_;
  asio::io_context io_{1};
  ReadyCoroutines ready_;
  BusyPoll busy_poll_;
  Port clients_{*this, &Listener::serve_client};
  Port monitors_{*this, &Listener::serve_monitor};
  const int64_t max_open_sockets_ = max_open_sockets(engine_.config());
  int64_t open_sockets_ = 0;
};

}  // namespace

void listen_until_stopped(Engine& engine, const ConfigSources& sources, SignalWatcher& signals) {
  Listener(engine, sources, signals).run();
}

}  // namespace asofdb

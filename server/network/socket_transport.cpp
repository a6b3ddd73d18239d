#include "server/network/socket_transport.h"

#include <poll.h>
#include <sys/socket.h>

#include <asio/dispatch.hpp>
#include <asio/post.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/write.hpp>
#include <optional>

#include "server/network/final_input.h"
#include "server/network/socket_owner.h"
#include "server/network/tls_context.h"

namespace asofdb {

namespace {

struct IoResult {
  asio::error_code error;
  size_t bytes = 0;
};

// The handler of every operation: makes ready the coroutine that awaits it.
struct Resumer {
  ReadyCoroutines* ready;
  IoResult* result;
  std::coroutine_handle<> coroutine;

  void operator()(asio::error_code error, size_t bytes = 0) const {
    *result = {error, bytes};
    ready->push_back(coroutine);
  }
};

// Awaits the Asio operation that `start` begins: through the executor if there is one, or else on
// the calling thread. It always ends in the event loop.
template <typename Start>
struct Operation {
  std::optional<asio::io_context::executor_type> executor;
  ReadyCoroutines* ready;
  Start start;
  IoResult result;

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) {
    // Copies, since the coroutine may go on and destroy this before the call returns.
    const auto run = [begin = start, resumer = Resumer{ready, &result, coroutine}] {
      begin(resumer);
    };
    if (!executor) return run();
    asio::dispatch(asio::io_context::executor_type(*executor), run);
  }
  IoResult await_resume() const { return result; }
};

asio::ip::address without_mapping(const asio::ip::address& address) {
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address;
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6());
}

// Without an IPv6 address's zone, which inet cannot hold.
std::string host_text(const asio::ip::tcp::endpoint& endpoint) {
  const std::string text = without_mapping(endpoint.address()).to_string();
  return text.substr(0, text.find('%'));
}

// Asio's objects are used in the event loop, but for the start of a plain read and the reading
// of the final input. Other threads make system calls on the descriptor, which stays open for as
// long as this object lives.
class SocketTransport final : public Transport,
                              public std::enable_shared_from_this<SocketTransport> {
 public:
  SocketTransport(Socket socket, std::shared_ptr<asio::ssl::context> tls_context,
                  ReadyCoroutines& ready)
      : ready_(ready),
        socket_(std::move(socket)),
        descriptor_(socket_.native_handle()),
        peer_(socket_.remote_endpoint()),
        own_(socket_.local_endpoint()),
        tls_context_(std::move(tls_context)) {
    socket_.set_option(asio::ip::tcp::no_delay(true));
    socket_.set_option(asio::socket_base::keep_alive(true));
  }

  ClientAddress peer() const override {
    return {host_text(peer_), peer_.port(), host_text(own_), own_.port()};
  }

  std::optional<uid_t> peer_system_user() override {
    if (!is_loopback_address(peer_.address())) return std::nullopt;
    const std::optional<uid_t> owner =
        socket_owner({without_mapping(peer_.address()), peer_.port()},
                     {without_mapping(own_.address()), own_.port()});
    // Once this connection has been reset, the same addresses may be those of another.
    asio::error_code error;
    socket_.remote_endpoint(error);
    return error ? std::nullopt : owner;
  }

  std::optional<HangUp> hang_up() override {
    pollfd watched{descriptor_, POLLRDHUP, 0};
    if (poll(&watched, 1, 0) <= 0) return std::nullopt;
    return final_input_.collect([this](std::span<char> space) {
      const asio::mutable_buffer buffer(space.data(), space.size());
      asio::error_code ignored;
      return tls_ ? tls_->read_some(buffer, ignored)
                  : std::max<ssize_t>(recv(descriptor_, space.data(), space.size(), MSG_DONTWAIT),
                                      0);
    });
  }
  void stop_reading() override { shutdown(descriptor_, SHUT_RD); }
  void sever() override {
    is_broken_ = true;
    shutdown(descriptor_, SHUT_RDWR);
  }

  Task<size_t> read(std::span<char> space, Cancellation* cancellation) override {
    FinalInput::StreamUse use(final_input_);
    if (const std::optional<size_t> count = use.take_collected(space)) co_return *count;
    size_t count = 0;
    if (cancellation != nullptr) {
      count = co_await read_unless(space, *cancellation);
    } else {
      auto reading = perform([this, space](Resumer done) { start_read(space, done); });
      // Nothing else touches the socket now, so the event loop can sleep until input comes.
      if (!tls_) reading.executor.reset();
      count = (co_await reading).bytes;
    }
    use.note(space.first(count));
    co_return count;
  }

  Task<bool> write(std::string_view bytes) override {
    if (!tls_) {
      const ssize_t sent =
          send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      bytes.remove_prefix(std::max<ssize_t>(sent, 0));
      if (bytes.empty()) co_return true;
    }
    std::optional<FinalInput::StreamUse> use;
    if (tls_) use.emplace(final_input_);  // whose two directions share their state
    const IoResult result = co_await perform([this, rest = asio::buffer(bytes)](Resumer done) {
      // Asio would wait for an event that has already been and gone.
      if (is_broken_) {
        done(asio::error::broken_pipe);
      } else if (tls_) {
        asio::async_write(*tls_, rest, done);
      } else {
        asio::async_write(socket_, rest, done);
      }
    });
    if (result.error) is_broken_ = true;
    co_return !result.error;
  }

  Task<void> finish() override {
    if (!tls_ || is_broken_ || SSL_is_init_finished(tls_->native_handle()) == 0) co_return;
    SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    co_await perform([this](Resumer done) { tls_->async_shutdown(done); });
  }

  bool offers_tls() const override { return tls_context_ != nullptr; }

  Task<bool> start_tls() override {
    tls_.emplace(socket_, *tls_context_);
    const IoResult result = co_await perform(
        [this](Resumer done) { tls_->async_handshake(asio::ssl::stream_base::server, done); });
    co_return !result.error;
  }

  TlsDetails tls_details() override {
    if (!tls_) return {};
    const SSL* connection = tls_->native_handle();
    return {SSL_get_version(connection), SSL_get_cipher_name(connection),
            SSL_get_cipher_bits(connection, nullptr)};
  }

  std::string certificate_hash() override {
    return tls_ ? end_point_hash(tls_->native_handle()) : "";
  }

 private:
  template <typename Start>
  Operation<Start> perform(Start start) {
    return {socket_.get_executor(), &ready_, start};
  }

  template <typename Handler>
  void start_read(std::span<char> space, Handler done) {
    if (tls_) {
      tls_->async_read_some(asio::buffer(space.data(), space.size()), done);
    } else {
      socket_.async_read_some(asio::buffer(space.data(), space.size()), done);
    }
  }

  Task<size_t> read_unless(std::span<char> space, Cancellation& cancellation) {
    // A worker that finds input waiting need not visit the event loop.
    if (!tls_) {
      const ssize_t received = recv(descriptor_, space.data(), space.size(), MSG_DONTWAIT);
      if (received >= 0) co_return received;
    }
    const Cancellation::Listener listener(cancellation, [this] {
      asio::post(socket_.get_executor(), [self = shared_from_this()] { self->abort_read(); });
    });
    while (true) {
      const IoResult result = co_await perform([&, space](Resumer done) {
        if (cancellation.is_cancelled()) return done(asio::error::operation_aborted);
        is_read_abortable_ = true;
        start_read(space, [this, done](asio::error_code error, size_t bytes) {
          is_read_abortable_ = false;
          done(error, bytes);
        });
      });
      if (result.error != asio::error::operation_aborted) co_return result.bytes;
      cancellation.check();
    }
  }

  void abort_read() {
    asio::error_code ignored;
    if (is_read_abortable_) ignored = socket_.cancel(ignored);
  }

  ReadyCoroutines& ready_;
  Socket socket_;
  const int descriptor_;
  const asio::ip::tcp::endpoint peer_;
  const asio::ip::tcp::endpoint own_;
  const std::shared_ptr<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  FinalInput final_input_;
  bool is_read_abortable_ = false;
  std::atomic<bool> is_broken_ = false;
};

}  // namespace

std::shared_ptr<Transport> make_socket_transport(Socket socket,
                                                 std::shared_ptr<asio::ssl::context> tls,
                                                 ReadyCoroutines& ready) {
  return std::make_shared<SocketTransport>(std::move(socket), std::move(tls), ready);
}

bool is_loopback_address(const asio::ip::address& address) {
  return without_mapping(address).is_loopback();
}

}  // namespace asofdb

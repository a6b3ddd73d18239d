#include "server/network/socket_transport.h"

#include <poll.h>
#include <sys/socket.h>

#include <asio/dispatch.hpp>
#include <asio/post.hpp>
#include <optional>

#include "server/network/final_input.h"
#include "server/network/socket_owner.h"
#include "server/network/socket_stream.h"
#include "server/network/tls_context.h"

namespace asofdb {

namespace {

// The handler of every wait: makes ready the coroutine that awaits it.
struct Resumer {
  ReadyCoroutines* ready;
  asio::error_code* result;
  std::coroutine_handle<> coroutine;

  void operator()(asio::error_code error) const {
    *result = error;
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
  asio::error_code result;

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) {
    // Copies, since the coroutine may go on and destroy this before the call returns.
    const auto run = [begin = start, resumer = Resumer{ready, &result, coroutine}] {
      begin(resumer);
    };
    if (!executor) return run();
    asio::dispatch(asio::io_context::executor_type(*executor), run);
  }
  asio::error_code await_resume() const { return result; }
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

// The event loop only waits for the socket to be ready. Whichever thread has the session then
// moves the bytes and does the work of TLS, so many sessions use many cores.
class SocketTransport final : public Transport,
                              public std::enable_shared_from_this<SocketTransport> {
 public:
  SocketTransport(Socket socket, std::shared_ptr<asio::ssl::context> tls_context,
                  ReadyCoroutines& ready)
      : ready_(ready),
        socket_(std::move(socket)),
        descriptor_(socket_.native_handle()),
        stream_(descriptor_),
        peer_(socket_.remote_endpoint()),
        own_(socket_.local_endpoint()),
        tls_context_(std::move(tls_context)) {
    socket_.native_non_blocking(true);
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
    return final_input_.collect(
        [this](std::span<char> space) { return stream_.read(space).bytes; });
  }

  void stop_reading() override { shutdown(descriptor_, SHUT_RD); }
  void sever() override { shutdown(descriptor_, SHUT_RDWR); }

  Task<size_t> read(std::span<char> space, Cancellation* cancellation) override {
    FinalInput::StreamUse use(final_input_);
    if (const std::optional<size_t> count = use.take_collected(space)) co_return *count;
    // Between statements the client has yet to answer, so trying first would be in vain.
    const bool may_have_input = cancellation != nullptr || stream_.has_buffered_input();
    Transfer transfer = may_have_input ? stream_.read(space) : Transfer{.need = SocketNeed::Input};
    while (transfer.need != SocketNeed::None) {
      if (cancellation != nullptr) {
        co_await wait_unless(transfer.need, *cancellation);
      } else if (co_await wait_for(transfer.need)) {
        co_return 0;
      }
      transfer = stream_.read(space);
    }
    use.note(space.first(transfer.bytes));
    co_return transfer.bytes;
  }

  Task<bool> write(std::string_view bytes) override {
    std::optional<FinalInput::StreamUse> use;
    if (stream_.tls()) use.emplace(final_input_);  // whose two directions share their state
    while (!bytes.empty()) {
      const Transfer transfer = stream_.write(bytes);
      bytes.remove_prefix(transfer.bytes);
      if (transfer.has_ended()) co_return false;
      if (transfer.need != SocketNeed::None && co_await wait_for(transfer.need)) co_return false;
    }
    co_return true;
  }

  Task<void> finish() override {
    const FinalInput::StreamUse use(final_input_);
    while (stream_.end_tls().need == SocketNeed::Room && !co_await wait_for(SocketNeed::Room)) {
    }
  }

  bool offers_tls() const override { return tls_context_ != nullptr; }

  Task<bool> start_tls() override {
    const FinalInput::StreamUse use(final_input_);
    stream_.begin_tls(tls_context_->native_handle());
    Transfer step = stream_.shake_hands();
    while (step.need != SocketNeed::None && !co_await wait_for(step.need)) {
      step = stream_.shake_hands();
    }
    co_return step.bytes > 0;
  }

  TlsDetails tls_details() override {
    const SSL* connection = stream_.tls();
    if (connection == nullptr) return {};
    return {SSL_get_version(connection), SSL_get_cipher_name(connection),
            SSL_get_cipher_bits(connection, nullptr)};
  }

  std::string certificate_hash() override {
    return stream_.tls() ? end_point_hash(stream_.tls()) : "";
  }

 private:
  static Socket::wait_type wait_type_for(SocketNeed need) {
    return need == SocketNeed::Input ? Socket::wait_read : Socket::wait_write;
  }

  struct StartWait {
    Socket* socket;
    SocketNeed need;
    void operator()(Resumer done) const { socket->async_wait(wait_type_for(need), done); }
  };

  // Gives an error if the wait fails. Nothing else touches the socket meanwhile, so any thread may
  // start it, and the event loop can sleep on.
  Operation<StartWait> wait_for(SocketNeed need) {
    return {std::nullopt, &ready_, {&socket_, need}};
  }

  Task<void> wait_unless(SocketNeed need, Cancellation& cancellation) {
    const Cancellation::Listener listener(cancellation, [this] {
      asio::post(socket_.get_executor(), [self = shared_from_this()] { self->abort_read(); });
    });
    const auto start = [&, need](Resumer done) {
      if (cancellation.is_cancelled()) return done(asio::error::operation_aborted);
      is_read_abortable_ = true;
      socket_.async_wait(wait_type_for(need), [this, done](asio::error_code error) {
        is_read_abortable_ = false;
        done(error);
      });
    };
    if (co_await Operation<decltype(start)>{socket_.get_executor(), &ready_, start}) {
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
  SocketStream stream_;
  const asio::ip::tcp::endpoint peer_;
  const asio::ip::tcp::endpoint own_;
  const std::shared_ptr<asio::ssl::context> tls_context_;
  FinalInput final_input_;
  bool is_read_abortable_ = false;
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

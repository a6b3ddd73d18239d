#include "server/network/socket_stream.h"

#include <openssl/err.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <new>

namespace asofdb {
namespace {

Transfer plain_transfer(ssize_t result, SocketNeed need) {
  if (result >= 0) return {static_cast<size_t>(result)};
  return {0, errno == EAGAIN || errno == EINTR ? need : SocketNeed::None};
}

int capped_size(size_t size) {
  return static_cast<int>(std::min<size_t>(size, INT_MAX));
}

}  // namespace

template <typename Call>
Transfer SocketStream::through_tls(Call call) {
  if (has_tls_failed_) return {};
  ERR_clear_error();  // the thread's queue may hold another session's
  const int result = call(tls_.get());
  if (result > 0) return {static_cast<size_t>(result)};
  const int error = SSL_get_error(tls_.get(), result);
  if (error == SSL_ERROR_WANT_READ) return {0, SocketNeed::Input};
  if (error == SSL_ERROR_WANT_WRITE) return {0, SocketNeed::Room};
  has_tls_failed_ = error == SSL_ERROR_SSL;
  return {};
}

Transfer SocketStream::read(std::span<char> space) {
  if (!tls_)
    return plain_transfer(recv(descriptor_, space.data(), space.size(), 0), SocketNeed::Input);
  return through_tls(
      [&](SSL* tls) { return SSL_read(tls, space.data(), capped_size(space.size())); });
}

Transfer SocketStream::write(std::string_view bytes) {
  if (!tls_) {
    return plain_transfer(send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL),
                          SocketNeed::Room);
  }
  return through_tls(
      [&](SSL* tls) { return SSL_write(tls, bytes.data(), capped_size(bytes.size())); });
}

void SocketStream::begin_tls(SSL_CTX* context) {
  tls_.reset(SSL_new(context));
  if (!tls_ || SSL_set_fd(tls_.get(), descriptor_) != 1) throw std::bad_alloc();
  // A session that is told to stop meets the end of its input, and must still write why.
  SSL_set_options(tls_.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_set_mode(tls_.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                               SSL_MODE_RELEASE_BUFFERS);
  SSL_set_read_ahead(tls_.get(), 1);
}

Transfer SocketStream::shake_hands() {
  return through_tls(SSL_accept);
}

Transfer SocketStream::end_tls() {
  if (!tls_ || SSL_is_init_finished(tls_.get()) == 0) return {};
  SSL_set_shutdown(tls_.get(), SSL_get_shutdown(tls_.get()) | SSL_RECEIVED_SHUTDOWN);
  return through_tls(SSL_shutdown);
}

}  // namespace asofdb

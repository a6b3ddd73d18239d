#pragma once

#include <openssl/ssl.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace asofdb {

// What a call has to wait for before it is tried again.
enum class SocketNeed : uint8_t { None, Input, Room };

struct Transfer {
  size_t bytes = 0;
  SocketNeed need = SocketNeed::None;

  // Or has failed.
  bool has_ended() const { return bytes == 0 && need == SocketNeed::None; }
};

// The bytes of a socket that does not block, in the clear or through TLS. Any thread may call it,
// but with TLS only one at a time.
class SocketStream {
 public:
  explicit SocketStream(int descriptor) : descriptor_(descriptor) {}

  Transfer read(std::span<char> space);
  Transfer write(std::string_view bytes);
  // Whether TLS holds input that the socket will not announce.
  bool has_buffered_input() const { return tls_ && SSL_has_pending(tls_.get()) == 1; }

  // Null before `begin_tls`.
  SSL* tls() const { return tls_.get(); }
  void begin_tls(SSL_CTX* context);
  // Counts one byte once the handshake is complete.
  Transfer shake_hands();
  // Sends close_notify, if TLS is in use and sound.
  Transfer end_tls();

 private:
  template <typename Call>
  Transfer through_tls(Call call);

  int descriptor_;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_{nullptr, SSL_free};
  bool has_tls_failed_ = false;
};

}  // namespace asofdb

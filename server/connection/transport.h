#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/async/task.h"
#include "server/engine/activity.h"

namespace asofdb {

// The byte stream to one client. Calls never overlap, apart from ClientLink's, but may come from
// any thread. A task that had to wait is resumed by the event loop.
class Transport : public ClientLink {
 public:
  virtual ClientAddress peer() const = 0;
  // Who owns the other end, as the kernel says. Nothing beyond loopback, or if it cannot say.
  virtual std::optional<uid_t> peer_system_user() = 0;

  // At least one byte, or none once the stream has ended or failed. Throws the reason if
  // `cancellation`, which may be null, is set first.
  virtual Task<size_t> read(std::span<char> space, Cancellation* cancellation) = 0;
  // Whether all of it was written.
  virtual Task<bool> write(std::string_view bytes) = 0;
  // Tells a TLS client that the stream ends on purpose. Does not wait for an answer.
  virtual Task<void> finish() = 0;

  virtual bool offers_tls() const = 0;
  // Whether the handshake succeeded.
  virtual Task<bool> start_tls() = 0;
  // Both are empty until it has. The hash is the one that SCRAM binds to.
  virtual TlsDetails tls_details() = 0;
  virtual std::string certificate_hash() = 0;
};

}  // namespace asofdb

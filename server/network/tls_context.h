#pragma once

#include <openssl/types.h>

#include <asio/ssl/context.hpp>
#include <memory>
#include <string>

namespace asofdb {

// For TLS 1.2 and later. Throws F0000 if the files cannot be read or do not belong together.
std::shared_ptr<asio::ssl::context> load_tls_context(const std::string& certificate_file,
                                                     const std::string& key_file);

// The server certificate's hash, as tls-server-end-point defines it. Empty if it has none, as for
// an Ed25519 certificate.
std::string end_point_hash(SSL* connection);

}  // namespace asofdb

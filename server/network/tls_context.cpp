#include "server/network/tls_context.h"

#include <openssl/ssl.h>
#include <openssl/x509.h>

#include "common/error.h"

namespace asofdb {

std::shared_ptr<asio::ssl::context> load_tls_context(const std::string& certificate_file,
                                                     const std::string& key_file) {
  auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX* native = context->native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  SSL_CTX_set_options(native, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION | SSL_OP_NO_TICKET |
                                  SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_session_cache_mode(native, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(native, 0);
  // Without this, OpenSSL would ask the terminal for an encrypted key's passphrase.
  SSL_CTX_set_default_passwd_cb(native, [](char*, int, int, void*) { return 0; });

  asio::error_code error;
  const auto check = [](asio::error_code failure, std::string_view what, const std::string& file) {
    if (!failure) return;
    throw SqlError(SqlState::ConfigFileError, "could not load {} \"{}\": {}", what, file,
                   failure.message());
  };
  check(context->use_certificate_chain_file(certificate_file, error), "tls_certificate",
        certificate_file);
  check(context->use_private_key_file(key_file, asio::ssl::context::pem, error), "tls_key",
        key_file);
  if (SSL_CTX_check_private_key(native) != 1) {
    throw SqlError(SqlState::ConfigFileError, "tls_key does not match tls_certificate");
  }
  return context;
}

std::string end_point_hash(SSL* connection) {
  X509* certificate = SSL_get_certificate(connection);
  int digest = NID_undef;
  if (X509_get_signature_info(certificate, &digest, nullptr, nullptr, nullptr) != 1) return {};
  const EVP_MD* algorithm =
      digest == NID_md5 || digest == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(digest);
  unsigned char hash[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (algorithm == nullptr || X509_digest(certificate, algorithm, hash, &size) != 1) return {};
  return {reinterpret_cast<const char*>(hash), size};
}

}  // namespace asofdb

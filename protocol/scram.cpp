#include "protocol/scram.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <charconv>

#include "common/error.h"
#include "protocol/sasl_prep.h"

namespace asofdb {

namespace {

constexpr std::string_view plain_mechanism = "SCRAM-SHA-256";
constexpr std::string_view bound_mechanism = "SCRAM-SHA-256-PLUS";
constexpr size_t key_bytes = SHA256_DIGEST_LENGTH;

const unsigned char* readable(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* writable(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

std::string sha256(std::string_view data) {
  std::string digest(key_bytes, '\0');
  ASOFDB_CHECK(SHA256(readable(data), data.size(), writable(digest)) != nullptr);
  return digest;
}

std::string hmac(std::string_view key, std::string_view data) {
  std::string digest(key_bytes, '\0');
  ASOFDB_CHECK(HMAC(EVP_sha256(), readable(key), static_cast<int>(key.size()), readable(data),
                    data.size(), writable(digest), nullptr) != nullptr);
  return digest;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(writable(text), readable(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.empty() || text.size() % 4 != 0) return std::nullopt;
  std::string bytes(text.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(writable(bytes), readable(text), static_cast<int>(text.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(bytes.size() - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
  // OpenSSL passes over blanks and misplaced padding.
  if (to_base64(bytes) != text) return std::nullopt;
  return bytes;
}

// Removes and returns what precedes the separator, or everything if there is none.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

SqlError malformed_scram(std::string detail) {
  return SqlError(SqlState::ProtocolViolation, "malformed SCRAM message")
      .with_detail(std::move(detail));
}

std::string_view take_attribute(std::string_view& message, char name) {
  const std::string_view attribute = take_until(message, ',');
  if (attribute.size() < 2 || attribute[0] != name || attribute[1] != '=') {
    throw malformed_scram(fmt::format("Expected the attribute \"{}\".", name));
  }
  return attribute.substr(2);
}

}  // namespace

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  ASOFDB_CHECK(RAND_bytes(writable(bytes), static_cast<int>(count)) == 1);
  return bytes;
}

ScramVerifier ScramVerifier::of_password(std::string_view password, std::string salt,
                                         int iterations) {
  const std::string prepared = sasl_prep(password);
  std::string salted(key_bytes, '\0');
  ASOFDB_CHECK(PKCS5_PBKDF2_HMAC(prepared.data(), static_cast<int>(prepared.size()), readable(salt),
                                 static_cast<int>(salt.size()), iterations, EVP_sha256(), key_bytes,
                                 writable(salted)) == 1);
  return {iterations, std::move(salt), sha256(hmac(salted, "Client Key")),
          hmac(salted, "Server Key")};
}

ScramVerifier ScramVerifier::decoy(std::string_view user, std::string_view secret) {
  return {default_iterations, hmac(secret, user).substr(0, salt_bytes), random_bytes(key_bytes),
          random_bytes(key_bytes)};
}

std::optional<ScramVerifier> ScramVerifier::from_text(std::string_view text) {
  if (take_until(text, '$') != plain_mechanism) return std::nullopt;
  const std::string_view count = take_until(text, ':');
  int iterations = 0;
  const bool is_number = std::from_chars(count.begin(), count.end(), iterations).ptr == count.end();
  auto salt = from_base64(take_until(text, '$'));
  auto stored_key = from_base64(take_until(text, ':'));
  auto server_key = from_base64(text);
  if (!is_number || iterations < 1 || !salt || !stored_key || !server_key ||
      stored_key->size() != key_bytes || server_key->size() != key_bytes) {
    return std::nullopt;
  }
  return ScramVerifier{iterations, std::move(*salt), std::move(*stored_key),
                       std::move(*server_key)};
}

std::string ScramVerifier::to_text() const {
  return fmt::format("{}${}:{}${}:{}", plain_mechanism, iterations, to_base64(salt),
                     to_base64(stored_key), to_base64(server_key));
}

ScramExchange::ScramExchange(ScramVerifier verifier, std::string certificate_hash,
                             std::string nonce)
    : verifier_(std::move(verifier)),
      certificate_hash_(std::move(certificate_hash)),
      nonce_(std::move(nonce)) {}

std::string ScramExchange::random_nonce() {
  return to_base64(random_bytes(18));
}

std::string ScramExchange::mechanisms() const {
  std::string names;
  if (!certificate_hash_.empty()) names.append(bound_mechanism).push_back('\0');
  return names.append(plain_mechanism).append(2, '\0');
}

void ScramExchange::check_binding_flag(bool is_plus, std::string_view flag) const {
  if (is_plus ? flag != "p=tls-server-end-point" : flag != "n" && flag != "y") {
    throw malformed_scram("The channel-binding flag does not suit the mechanism.");
  }
  // "y" says that the client would have bound the channel had it seen the offer.
  if (flag == "y" && !certificate_hash_.empty()) {
    throw SqlError(SqlState::InvalidAuthorizationSpecification,
                   "SCRAM channel binding negotiation error");
  }
}

std::string ScramExchange::start(std::string_view mechanism, std::string_view client_first) {
  const bool is_plus = mechanism == bound_mechanism && !certificate_hash_.empty();
  if (!is_plus && mechanism != plain_mechanism) {
    throw SqlError(SqlState::ProtocolViolation,
                   "client selected an invalid SASL authentication mechanism");
  }
  std::string_view rest = client_first;
  const std::string_view flag = take_until(rest, ',');
  check_binding_flag(is_plus, flag);
  if (!take_until(rest, ',').empty()) throw unsupported("a SCRAM authorization identity");
  binding_ = to_base64(fmt::format("{},,{}", flag, is_plus ? certificate_hash_ : ""));

  const std::string_view bare = rest;
  take_attribute(rest, 'n');  // the start-up packet has already named the user
  const std::string_view client_nonce = take_attribute(rest, 'r');
  if (!std::all_of(client_nonce.begin(), client_nonce.end(),
                   [](char c) { return c > ' ' && c <= '~'; })) {
    throw malformed_scram("The nonce has characters that are not printable.");
  }
  nonce_.insert(0, client_nonce);
  std::string server_first =
      fmt::format("r={},s={},i={}", nonce_, to_base64(verifier_.salt), verifier_.iterations);
  transcript_ = fmt::format("{},{}", bare, server_first);
  return server_first;
}

std::optional<std::string> ScramExchange::finish(std::string_view client_final) const {
  const size_t proof_at = client_final.rfind(",p=");
  if (proof_at == std::string_view::npos) throw malformed_scram("There is no proof.");
  std::optional<std::string> proof = from_base64(client_final.substr(proof_at + 3));
  if (!proof || proof->size() != key_bytes) throw malformed_scram("The proof is malformed.");

  std::string_view rest = client_final.substr(0, proof_at);
  const std::string signed_text = fmt::format("{},{}", transcript_, rest);
  if (take_attribute(rest, 'c') != binding_) {
    throw SqlError(SqlState::InvalidAuthorizationSpecification,
                   "SCRAM channel binding check failed");
  }
  if (take_attribute(rest, 'r') != nonce_) throw malformed_scram("The nonce does not match.");

  std::string client_key = hmac(verifier_.stored_key, signed_text);
  for (size_t i = 0; i < key_bytes; ++i) client_key[i] ^= (*proof)[i];
  if (CRYPTO_memcmp(sha256(client_key).data(), verifier_.stored_key.data(), key_bytes) != 0) {
    return std::nullopt;
  }
  return "v=" + to_base64(hmac(verifier_.server_key, signed_text));
}

}  // namespace asofdb

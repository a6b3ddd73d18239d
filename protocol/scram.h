#pragma once

#include <optional>
#include <string>
#include <string_view>

// SCRAM-SHA-256 (RFC 5802 and 7677), with tls-server-end-point channel binding (RFC 5929).
namespace asofdb {

// From the operating system's generator, fit for secrets.
std::string random_bytes(size_t count);

// What the server keeps of a password.
struct ScramVerifier {
  static constexpr int default_iterations = 4096;
  static constexpr size_t salt_bytes = 16;

  static ScramVerifier of_password(std::string_view password,
                                   std::string salt = random_bytes(salt_bytes),
                                   int iterations = default_iterations);
  // Matches no password. Its salt is the same for the same `user` and `secret`, as a real one's is.
  static ScramVerifier decoy(std::string_view user, std::string_view secret);

  // The text is PostgreSQL's: SCRAM-SHA-256$iterations:salt$stored key:server key.
  static std::optional<ScramVerifier> from_text(std::string_view text);
  std::string to_text() const;

  int iterations = default_iterations;
  std::string salt;
  std::string stored_key;
  std::string server_key;
};

// The server's side of one exchange. The steps throw 08P01 for a malformed message, and 28000
// where the two sides disagree about channel binding.
class ScramExchange {
 public:
  // `certificate_hash` is empty without TLS. `nonce` is the server's part of the nonce.
  ScramExchange(ScramVerifier verifier, std::string certificate_hash,
                std::string nonce = random_nonce());

  static std::string random_nonce();

  // The names on offer, each ended by a zero byte, and then one more zero byte.
  std::string mechanisms() const;
  // Returns the server's first message.
  std::string start(std::string_view mechanism, std::string_view client_first);
  // Returns the server's final message, or nothing if the password is wrong.
  std::optional<std::string> finish(std::string_view client_final) const;

 private:
  void check_binding_flag(bool is_plus, std::string_view flag) const;

  ScramVerifier verifier_;
  std::string certificate_hash_;
  std::string nonce_;
  std::string binding_;     // what the client must repeat in its final message
  std::string transcript_;  // the messages so far, as the proofs sign them
};

}  // namespace asofdb

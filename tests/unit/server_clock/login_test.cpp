#include <gtest/gtest.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "common/async/wait_list.h"
#include "protocol/big_endian.h"
#include "server/connection/connection.h"
#include "server/engine/engine.h"
#include "server/system/session_builtins.h"
#include "tests/support/manual_clock.h"

// Whole connections on a clock that only the test moves.
namespace asofdb {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

// Makes the client's next bytes from all that the server has sent.
using Step = std::function<std::string(const std::string& received)>;

// A client that takes one step for each read, and then falls silent.
class ScriptedTransport final : public Transport {
 public:
  ScriptedTransport(Scheduler& scheduler, std::vector<Step> steps)
      : steps_(std::move(steps)), silence_(scheduler) {}

  const std::string& received() const { return received_; }
  std::future<void> fallen_silent() { return fallen_silent_.get_future(); }

  Task<size_t> read(std::span<char> space, Cancellation*) override {
    if (next_step_ < steps_.size()) {
      co_return steps_[next_step_++](received_).copy(space.data(), space.size());
    }
    fallen_silent_.set_value();
    co_await silence_.wait_until([this] { return is_stopped_.load(); });
    co_return 0;
  }
  Task<bool> write(std::string_view bytes) override {
    received_ += bytes;
    co_return true;
  }
  void stop_reading() override {
    is_stopped_ = true;
    silence_.notify_all();
  }

  std::optional<uid_t> peer_system_user() override { return 0; }
  ClientAddress peer() const override { return {}; }
  std::optional<HangUp> hang_up() override { return std::nullopt; }
  void sever() override {}
  Task<void> finish() override { co_return; }
  bool offers_tls() const override { return false; }
  Task<bool> start_tls() override { co_return false; }
  TlsDetails tls_details() override { return {}; }
  std::string certificate_hash() override { return {}; }

 private:
  std::vector<Step> steps_;
  size_t next_step_ = 0;
  std::string received_;
  WaitList silence_;
  std::atomic<bool> is_stopped_ = false;
  std::promise<void> fallen_silent_;
};

std::string with_length(const std::string& body, size_t length) {
  std::string bytes(4, '\0');
  store_big_endian(bytes.data(), static_cast<uint32_t>(length));
  return bytes + body;
}

std::string framed(const std::string& type, const std::string& body) {
  return type + with_length(body, body.size() + 4);
}

Step say(const std::string& type, const std::string& body) {
  return [bytes = framed(type, body)](const std::string&) { return bytes; };
}

Step start_as(const std::string& user) {
  return say("", "\0\3\0\0user\0"s + user + "\0database\0postgres\0\0"s);
}

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const unsigned char* unsigned_bytes(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

Digest hmac(const Digest& key, const std::string& text) {
  Digest digest;
  HMAC(EVP_sha256(), key.data(), key.size(), unsigned_bytes(text), text.size(), digest.data(),
       nullptr);
  return digest;
}

// The client's last message of RFC 5802. The server's first is the last thing received.
std::string scram_proof(const std::string& password, const std::string& client_first,
                        const std::string& received) {
  const std::string server_first = received.substr(received.find("r="));
  const size_t salt_at = server_first.find(",s=");
  const size_t iterations_at = server_first.find(",i=");
  const std::string salt_text = server_first.substr(salt_at + 3, iterations_at - salt_at - 3);
  std::vector<unsigned char> salt(salt_text.size());
  EVP_DecodeBlock(salt.data(), unsigned_bytes(salt_text), static_cast<int>(salt_text.size()));
  salt.resize((salt_text.find_last_not_of('=') + 1) * 3 / 4);

  Digest salted;
  PKCS5_PBKDF2_HMAC(password.c_str(), -1, salt.data(), static_cast<int>(salt.size()),
                    std::stoi(server_first.substr(iterations_at + 3)), EVP_sha256(), salted.size(),
                    salted.data());
  Digest proof = hmac(salted, "Client Key");
  Digest stored_key;
  SHA256(proof.data(), proof.size(), stored_key.data());
  const std::string unproved = "c=biws," + server_first.substr(0, salt_at);
  const Digest signature = hmac(stored_key, client_first + ',' + server_first + ',' + unproved);
  for (size_t i = 0; i < proof.size(); ++i) proof[i] ^= signature[i];
  std::array<char, 2 * sizeof(Digest)> text;
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), proof.data(), proof.size());
  return unproved + ",p=" + text.data();
}

class LoginTimes : public testing::Test {
 protected:
  // What the server sent.
  std::string converse(std::vector<Step> steps) {
    const auto client = std::make_shared<ScriptedTransport>(engine.scheduler(), std::move(steps));
    sync_wait(serve_connection(engine, client));
    return client->received();
  }

  // What the server sent to a client that took these steps and then let the time pass.
  std::string converse_and_wait(std::vector<Step> steps, Duration time) {
    const auto client = std::make_shared<ScriptedTransport>(engine.scheduler(), std::move(steps));
    const std::future<void> silent = client->fallen_silent();
    auto ending =
        std::async(std::launch::async, [&] { sync_wait(serve_connection(engine, client)); });
    silent.wait();
    clock.advance(time);
    engine.activities().for_each([](Activity& activity) { activity.terminate(admin_shutdown()); });
    ending.get();
    return client->received();
  }

  std::string log_in_with_password(const std::string& user, const std::string& password) {
    const std::string first = "n=,r=nonce";
    return converse({start_as(user),
                     say("p", "SCRAM-SHA-256\0"s + with_length("n,," + first, first.size() + 3)),
                     [&](const std::string& received) {
                       return framed("p", scram_proof(password, first, received));
                     },
                     say("X", "")});
  }

  void run_as_postgres(const std::string& sql) {
    const std::string received =
        converse({start_as("postgres"), say("Q", sql + '\0'), say("X", "")});
    ASSERT_FALSE(has(received, "ERROR")) << received;
  }

  static bool has(const std::string& received, const std::string& part) {
    return received.find(part) != std::string::npos;
  }

  ManualClock clock;
  Engine engine{
      {.threads = 1, .memory_limit = 256 << 20}, FileAccess::none(), session_builtins, clock};
};

TEST_F(LoginTimes, AClientHasAMinuteToLogIn) {
  const std::string timed_out = "canceling authentication due to timeout";
  run_as_postgres("CREATE ROLE ann LOGIN PASSWORD 'secret'");
  for (const std::vector<Step>& steps : {std::vector<Step>{}, {start_as("ann")}}) {
    EXPECT_FALSE(has(converse_and_wait(steps, 1min - 1ms), timed_out));
    EXPECT_TRUE(has(converse_and_wait(steps, 1min), timed_out));
  }
  EXPECT_TRUE(has(converse_and_wait({start_as("postgres")}, 1h), admin_shutdown().message()));
}

TEST_F(LoginTimes, APasswordWorksUntilItExpires) {
  const std::string ready = framed("Z", "I");
  const std::string refused = "password authentication failed";
  run_as_postgres("CREATE ROLE ann LOGIN PASSWORD 'secret' VALID UNTIL '2000-01-02Z'");
  clock.advance(24h);
  EXPECT_TRUE(has(log_in_with_password("ann", "secret"), ready));
  EXPECT_TRUE(has(log_in_with_password("ann", "guess"), refused));
  clock.advance(1us);
  EXPECT_TRUE(has(log_in_with_password("ann", "secret"), refused));
  run_as_postgres("ALTER ROLE ann VALID UNTIL 'infinity'");
  EXPECT_TRUE(has(log_in_with_password("ann", "secret"), ready));
}

}  // namespace
}  // namespace asofdb

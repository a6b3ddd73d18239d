#include "tests/end_to_end/protocol/dialogue.h"

#include <gtest/gtest.h>

#include "tests/end_to_end/harness/test_server.h"

namespace asofdb {

namespace {

class ProtocolServer final : public testing::Environment {
 public:
  int port() { return server_ ? server_->port() : server_.emplace().port(); }
  void TearDown() override { server_.reset(); }

 private:
  std::optional<TestServer> server_;
};

auto* const protocol_server =
    static_cast<ProtocolServer*>(testing::AddGlobalTestEnvironment(new ProtocolServer));

}  // namespace

int protocol_server_port() {
  return protocol_server->port();
}

void expect_exchanges(RawClient& client, const std::vector<Exchange>& exchanges) {
  for (const Exchange& exchange : exchanges) {
    client.send(exchange.sent);
    std::string heard;
    while (heard.size() < exchange.expected.size() && exchange.expected.starts_with(heard)) {
      heard += (heard.empty() ? "" : " ") + client.receive().summary();
    }
    ASSERT_EQ(heard, exchange.expected) << "in exchange " << &exchange - exchanges.data() + 1;
  }
}

void expect_dialogue(const std::vector<Exchange>& exchanges) {
  RawClient client(protocol_server_port());
  client.log_in();
  client.send(wire::query("CREATE TEMP TABLE t (a int, b varchar(8))"));
  ASSERT_EQ(client.receive_through('Z'), "C(CREATE TABLE) Z(I)");
  expect_exchanges(client, exchanges);
  if (testing::Test::HasFatalFailure()) return;
  client.send(wire::message('X'));
  EXPECT_EQ(client.receive().summary(), "closed") << "the server had more to say";
}

}  // namespace asofdb

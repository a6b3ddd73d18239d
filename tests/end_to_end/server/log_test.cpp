#include <gtest/gtest.h>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {
namespace {

void expect_logged(const TestServer& server, const std::string& text) {
  EXPECT_NE(server.log().find(text), std::string::npos) << text << " is not in:\n" << server.log();
}

TEST(Log, FailedAndTimedOutStatementsNameTheirRoleAndDatabase) {
  const TestServer server;
  const PqConnection admin(server);
  admin.run("CREATE USER ann");
  admin.run("CREATE DATABASE ticks");
  const PqConnection ann(server, "user=ann dbname=ticks");
  ann.run("SELECT 1 / 0");
  expect_logged(server,
                "role ann, database ticks: division by zero (22012), in statement: SELECT 1 / 0\n");
  ann.run("SET statement_timeout = 20");
  ann.run("SELECT pg_sleep(60)");
  expect_logged(server, "statement timeout (57014), in statement: SELECT pg_sleep(60)\n");

  RawClient client(server.port());
  client.log_in();
  client.send(wire::run("TABLE nowhere") + wire::sync);
  client.receive_through('Z');
  expect_logged(server, "\"nowhere\" does not exist (42P01), in statement: TABLE nowhere\n");
}

TEST(Log, PasswordsAreHidden) {
  const TestServer server({"--slow-query-time", "1ms"});
  const PqConnection client(server);
  const std::string padding(5000, ' ');
  for (const std::string& sql : std::vector<std::string>{
           "ALTER ROLE nobody PASSWORD 'hunter2'", "ALTER ROLE postgres PASSWORD hunter2",
           "ALTER ROLE postgres PASSWORD \"hunter2\"", "create /* a */ user x pasword $$hunter2$$",
           "ALTER\nROLE postgres 'hunter2'", "CREATE USER x PASSWORD 'hunter2",
           "CREATE USER x PASSWORD 'hunter2'; SELEC", "SELECT 'hunter2'::int AS password",
           "SELECT pg_sleep(0.01), 'host=a password=hunter2'",
           "CREATE SUBSCRIPTION s CONNECTION 'postgres://ann:hunter2@db' PUBLICATION p",
           padding + "CREATE USER x PASSWORD PASSWORD 'hunter2' 'hunter2'",
           std::string(300'000, ' ') + "ALTER ROLE postgres PASSWORD 'a' 'hunter2'"}) {
    const size_t before = server.log().size();
    client.run(sql);
    EXPECT_GT(server.log().size(), before) << sql;
  }
  EXPECT_EQ(server.log().find("hunter2"), std::string::npos) << server.log();
  expect_logged(server, "in statement: ALTER ROLE[hidden]\n");
}

TEST(Log, ControlCharactersAreEscaped) {
  for (const std::string format : {"text", "json"}) {
    const TestServer server({"--log-format", format});
    PqConnection(server).run("SELECT 'a\n\r\t\x1b\x7f\u0085\u009b\u2028\u202e\\é'::int");
    expect_logged(server, R"('a\n\r\t\u001b\u007f\u0085\u009b\u2028\u202e\\é'::int)");
    RawClient(server.port()).log_in(wire::startup({"user", "x\x1b[2J\x7f\nforged\xff"}));
    const std::string log = server.log();
    EXPECT_EQ(log.find("\nforged"), std::string::npos) << log;
    EXPECT_EQ(log.find_first_of("\r\t\x1b\x7f\xff"), std::string::npos) << log;
  }
}

}  // namespace
}  // namespace asofdb

// Each limit in docs/operations.md, from just below and just above.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <list>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {
namespace {

// `pattern` may use the number of each item, from 1.
std::string joined(int count, std::string_view pattern, std::string_view separator = "") {
  std::string text;
  for (int number = 1; number <= count; ++number) {
    if (number > 1) text += separator;
    text += fmt::format(fmt::runtime(pattern), number);
  }
  return text;
}

std::string startup_of_size(size_t size) {
  const auto padded = [](size_t padding) {
    return wire::startup({"user", "postgres", "app.padding", std::string(padding, 'x')});
  };
  return padded(size - padded(0).size());
}

TEST(Limits, SessionsOfADatabase) {
  const TestServer server;
  const PqConnection admin(server);
  admin.run("CREATE USER ann");
  admin.run("CREATE DATABASE small CONNECTION LIMIT 1");
  const std::string startup = wire::startup({"user", "ann", "database", "small"});
  RawClient first(server.port());
  EXPECT_TRUE(first.log_in(startup).ends_with("Z(I)"));
  EXPECT_EQ(RawClient(server.port()).log_in(startup), "R(0) E(FATAL 53300) closed");
}

TEST(Limits, TheSoftLimitOnFilesIsRaised) {
  const TestServer server({"--max-connections", "300"}, {"prlimit", "--nofile=64:512"});
  EXPECT_EQ(PqConnection(server).run("SHOW max_connections"), "300");
}

TEST(Limits, ClientsCannotTakeTheDescriptorsThatFilesNeed) {
  const TestServer server({}, {"prlimit", "--nofile=128"});
  EXPECT_NE(server.log().find("lowered max_connections from 2000 to 80"), std::string::npos);
  const PqConnection client(server);
  std::list<RawClient> others;
  for (int sessions = 1; sessions < 80; ++sessions) {
    ASSERT_TRUE(others.emplace_back(server.port()).log_in().ends_with("Z(I)"));
  }
  EXPECT_EQ(RawClient(server.port()).log_in(), "R(0) E(FATAL 53300) closed");
  for (int silent = 0; silent < 100; ++silent) others.emplace_back(server.port());
  EXPECT_EQ(others.back().receive_through(0), "E(FATAL 53300) closed");

  EXPECT_EQ(client.run("CREATE TABLE t AS SELECT generate_series(1, 20000) a"), "SELECT 20000");
  EXPECT_EQ(client.run("CHECKPOINT"), "CHECKPOINT");
  EXPECT_EQ(client.run("SET debug_force_spill = on; SELECT a FROM t ORDER BY -a OFFSET 19999"),
            "1");
  others.clear();
  EXPECT_TRUE(eventually([&] { return PqConnection(server).failure().empty(); }));
}

TEST(Limits, Messages) {
  const TestServer server;
  EXPECT_EQ(RawClient(server.port()).log_in(startup_of_size(10'001)), "E(FATAL 54000) closed");
  for (const auto& [length, ending] :
       {std::pair(1 << 30, "closed"), std::pair((1 << 30) + 1, "E(FATAL 54000) closed")}) {
    RawClient client(server.port());
    ASSERT_TRUE(client.log_in(startup_of_size(10'000)).ends_with("Z(I)"));
    client.send("Q" + wire::int32(length));
    client.stop_sending();
    EXPECT_EQ(client.receive_through(0), ending);
  }
}

TEST(Limits, SqlText) {
  const TestServer server;
  const PqConnection client(server);
  std::string sql = "SELECT 1 --";
  sql.resize(64 << 20, 'x');
  EXPECT_EQ(client.run(sql), "1");
  EXPECT_EQ(client.run(sql + 'x'), "ERROR 54000");
}

TEST(Limits, Nesting) {
  const TestServer server;
  const PqConnection client(server);
  const auto nested = [&](int depth, std::string_view before, std::string_view after) {
    return client.run("SELECT " + joined(depth, before) + "1" + joined(depth, after));
  };
  EXPECT_EQ(nested(1000, "", "+1"), "1001");
  EXPECT_EQ(nested(1010, "", "+1"), "ERROR 54001");
  EXPECT_EQ(nested(1000, "abs(", ")"), "1");
  EXPECT_EQ(nested(1010, "abs(", ")"), "ERROR 54001");
  EXPECT_EQ(nested(500, "* FROM (SELECT ", ") s"), "1");
  EXPECT_EQ(nested(510, "* FROM (SELECT ", ") s"), "ERROR 54001");
}

TEST(Limits, Columns) {
  const TestServer server;
  const PqConnection client(server);
  EXPECT_EQ(client.run("CREATE TABLE t (" + joined(1601, "c{} int", ",") + ")"), "ERROR 54011");
  EXPECT_EQ(client.run("CREATE TABLE t (" + joined(1600, "c{} int", ",") + ")"), "CREATE TABLE");
  EXPECT_EQ(client.run("ALTER TABLE t ADD another int"), "ERROR 54011");
  EXPECT_EQ(client.run("SELECT " + joined(1664, "{}", ",")), joined(1664, "{}", "|"));
  EXPECT_EQ(client.run("SELECT *, " + joined(65, "{}", ",") + " FROM t"), "ERROR 54011");
}

TEST(Limits, Parameters) {
  const TestServer server;
  const PqConnection client(server);
  const std::vector<Oid> integers(65'535, 23);
  const std::vector<const char*> values(integers.size(), "7");
  const PqResult result(PQexecParams(client.raw(), "SELECT $65535", 65'535, integers.data(),
                                     values.data(), nullptr, nullptr, 0),
                        &PQclear);
  EXPECT_EQ(summary_of(result.get()), "7");
  EXPECT_EQ(client.run("PREPARE p AS SELECT $65536"), "ERROR 42P02");
  EXPECT_EQ(client.run("PREPARE p (" + joined(65'536, "int", ",") + ") AS SELECT"), "ERROR 42P02");
}

TEST(Limits, ValuesAndRows) {
  const TestServer server;
  const PqConnection client(server);
  const auto copies_of_a_megabyte = [&](int count) {
    return client.execute("SELECT " + joined(count, "x", ",") + " FROM repeat('x', 1 << 20) x");
  };
  EXPECT_EQ(PQgetlength(copies_of_a_megabyte(3).get(), 0, 2), 1 << 20);
  EXPECT_EQ(summary_of(copies_of_a_megabyte(1025).get()), "ERROR 54000");
  EXPECT_EQ(client.run("SELECT repeat('x', (1 << 30) + 1)"), "ERROR 54000");
}

TEST(Limits, NamesAndPasswords) {
  const TestServer server;
  const PqConnection client(server);
  for (const int size : {63, 64}) {
    const PqResult result = client.execute("SELECT 1 AS " + std::string(size, 'n'));
    EXPECT_EQ(PQfname(result.get(), 0), std::string(63, 'n'));
  }
  const std::string password(1024, 'p');
  EXPECT_EQ(client.run("CREATE USER ann PASSWORD '" + password + "p'"), "ERROR 54000");
  EXPECT_EQ(client.run("CREATE USER ann PASSWORD '" + password + "'"), "CREATE ROLE");
  EXPECT_EQ(PqConnection(server, "user=ann password=" + password).failure(), "");
}

TEST(Limits, SpillFiles) {
  const TestServer server({"--spill-limit", "1MB"});
  const PqConnection client(server);
  client.run("SET debug_force_spill = on");
  const auto sort = [&](int rows) {
    return client.run(fmt::format("SELECT g FROM generate_series(1, {}) g ORDER BY -g OFFSET {}",
                                  rows, rows - 1));
  };
  EXPECT_EQ(sort(300'000), "ERROR 53400");
  EXPECT_EQ(sort(10'000), "1");
}

TEST(Limits, ListsHaveNone) {
  const TestServer server;
  const PqConnection client(server);
  const std::string count = "SELECT count(*) FROM generate_series(-9, 9) g WHERE ";
  EXPECT_EQ(client.run(count + "g IN (" + joined(100'000, "{}", ",") + ")"), "9");
  EXPECT_EQ(client.run(count + joined(3000, "g = {}", " OR ")), "9");
  EXPECT_EQ(client.run("SELECT sum(column1) FROM (VALUES " + joined(20'000, "({})", ",") + ") v"),
            "200010000");
}

}  // namespace
}  // namespace asofdb

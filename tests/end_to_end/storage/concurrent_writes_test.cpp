#include <fmt/core.h>
#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <random>
#include <thread>

#include "tests/end_to_end/harness/pq_connection.h"

namespace asofdb {
namespace {

void on_four_connections(const TestServer& server, int repeats,
                         const std::function<void(const PqConnection&, std::mt19937&)>& step) {
  std::vector<std::jthread> threads;
  for (int seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed] {
      const PqConnection client(server);
      std::mt19937 random(seed);
      for (int i = 0; i < repeats; ++i) step(client, random);
    });
  }
}

TEST(ConcurrentWrites, TransfersKeepTheirTotal) {
  const TestServer server;
  ASSERT_EQ(PqConnection(server).run("CREATE TABLE accounts (id int PRIMARY KEY, balance int);"
                                     "INSERT INTO accounts SELECT generate_series(0, 9), 100"),
            "INSERT 0 10");
  on_four_connections(server, 25, [](const PqConnection& client, std::mt19937& random) {
    const bool is_repeatable = random() % 2 == 0;
    const std::string outcome = client.run(fmt::format(
        "BEGIN ISOLATION LEVEL {}; SELECT 1; UPDATE accounts SET balance = balance - 7 WHERE id = "
        "{};"
        "UPDATE accounts SET balance = balance + 7 WHERE id = {}; COMMIT",
        is_repeatable ? "REPEATABLE READ" : "READ COMMITTED", random() % 10, random() % 10));
    // Two transfers may take their rows in opposite orders.
    EXPECT_TRUE(outcome == "COMMIT" || outcome == "ERROR 40P01" ||
                (is_repeatable && outcome == "ERROR 40001"))
        << outcome;
    client.run("ROLLBACK");
    if (random() % 8 == 0) EXPECT_EQ(client.run("VACUUM"), "VACUUM");
    EXPECT_EQ(client.run("SELECT count(*), sum(balance) FROM accounts"), "10|1000");
  });
}

TEST(ConcurrentWrites, NoIncrementOrUpsertIsLost) {
  const TestServer server;
  const PqConnection reader(server);
  ASSERT_EQ(
      reader.run("CREATE TABLE counts (k int PRIMARY KEY, n int); CREATE TABLE t AS SELECT 0 n"),
      "SELECT 1");
  on_four_connections(server, 25, [](const PqConnection& client, std::mt19937& random) {
    EXPECT_EQ(client.run("UPDATE t SET n = n + 1"), "UPDATE 1");
    client.run(
        fmt::format("INSERT INTO counts VALUES ({}, 0) ON CONFLICT DO NOTHING", random() % 30));
    EXPECT_EQ(client.run(fmt::format("INSERT INTO counts VALUES ({}, 1) "
                                     "ON CONFLICT (k) DO UPDATE SET n = counts.n + 1",
                                     random() % 30)),
              "INSERT 0 1");
  });
  EXPECT_EQ(reader.run("SELECT (TABLE t), sum(n), count(*) - count(DISTINCT k) FROM counts"),
            "100|100|0");
}

TEST(ConcurrentWrites, AWriteThatRacesCreateTableFindsItOrNot) {
  const TestServer server;
  const PqConnection creator(server);
  creator.run("CREATE SCHEMA fallback; CREATE TABLE fallback.shadowed (a int)");
  std::atomic<bool> is_done = false;
  const std::jthread changes([&] {
    for (; !is_done; creator.run("DROP TABLE t, public.shadowed")) {
      creator.run("CREATE TABLE t (a int); CREATE TABLE shadowed (a int)");
    }
  });
  on_four_connections(server, 300, [](const PqConnection& client, std::mt19937& random) {
    const std::string table = random() % 2 == 0 ? "t" : "shadowed";
    const std::string writes[] = {"INSERT INTO " + table + " VALUES (1)",
                                  "UPDATE " + table + " SET a = 2", "DELETE FROM " + table};
    const std::string outcome =
        client.run("SET search_path = public, fallback; " + writes[random() % 3]);
    EXPECT_TRUE(!outcome.starts_with("ERROR") || outcome == "ERROR 42P01") << outcome;
  });
  is_done = true;
}

TEST(ConcurrentWrites, DdlAndInsertsInterleave) {
  const TestServer server;
  std::atomic<int> next_column = 0;
  on_four_connections(server, 10, [&](const PqConnection& client, std::mt19937&) {
    EXPECT_EQ(client.run("CREATE TABLE IF NOT EXISTS t (id serial PRIMARY KEY)"), "CREATE TABLE");
    EXPECT_EQ(client.run("INSERT INTO t DEFAULT VALUES"), "INSERT 0 1");
    EXPECT_EQ(client.run(fmt::format("ALTER TABLE t ADD c{0} int DEFAULT {0}", next_column++)),
              "ALTER TABLE");
  });
  EXPECT_EQ(PqConnection(server).run("SELECT count(*), max(id), sum(c1), sum(c39) FROM t"),
            "40|40|40|1560");
}

}  // namespace
}  // namespace asofdb

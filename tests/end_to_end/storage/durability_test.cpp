#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <thread>

#include "tests/end_to_end/harness/pq_connection.h"

namespace asofdb {
namespace {

constexpr int writer_count = 4;
// Every so many of a writer's transactions write a block of their own.
constexpr int bulk_period = 16;
constexpr int bulk_rows = 9000;

// Transaction `n` of a writer adds its events and counts itself in the writer's row. The events of
// the last bulk transaction but one go at the same time.
std::string transaction_sql(int writer, int n) {
  const bool is_bulk = n % bulk_period == 0;
  return fmt::format(
      "BEGIN; INSERT INTO events SELECT {0}, {1}, g FROM generate_series(1, {2}) g;"
      "UPDATE progress SET n = n + 1 WHERE writer = {0}; {3} COMMIT",
      writer, n, is_bulk ? bulk_rows : 1,
      is_bulk
          ? fmt::format("DELETE FROM events WHERE writer = {} AND n < {} AND part > 1;", writer, n)
          : "");
}

void expect_whole_transactions(const PqConnection& client, int writer, int n) {
  const int extra_rows = n >= bulk_period ? bulk_rows - 1 : 0;
  EXPECT_EQ(client.run(fmt::format("SELECT count(*), count(DISTINCT n), coalesce(max(n), 0) "
                                   "FROM events WHERE writer = {}",
                                   writer)),
            fmt::format("{}|{}|{}", n + extra_rows, n, n));
}

// ASOFDB_KILL_ROUNDS raises the number of rounds.
TEST(Durability, KillUnderConcurrentWritersLosesNothing) {
  const char* wanted_rounds = std::getenv("ASOFDB_KILL_ROUNDS");
  const int rounds = wanted_rounds ? std::stoi(wanted_rounds) : 3;
  TestServer server;
  ASSERT_EQ(PqConnection(server).run(
                fmt::format("CREATE TABLE events (writer int, n int, part int);"
                            "CREATE TABLE progress (writer int PRIMARY KEY, n int);"
                            "INSERT INTO progress SELECT g, 0 FROM generate_series(0, {}) g",
                            writer_count - 1)),
            fmt::format("INSERT 0 {}", writer_count));
  std::mt19937 random(1);
  std::array<int, writer_count> acknowledged{};
  for (int round = 0; round < rounds && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    std::atomic<int> commits = 0;
    std::vector<std::jthread> threads;
    for (int writer = 0; writer < writer_count; ++writer) {
      threads.emplace_back([&, writer, client = PqConnection(server)] {
        for (int& n = acknowledged[writer]; client.run(transaction_sql(writer, n + 1)) == "COMMIT";
             ++n) {
          ++commits;
        }
      });
    }
    if (round % 2 == 1) {
      threads.emplace_back([client = PqConnection(server)] {
        while (client.run("CHECKPOINT") == "CHECKPOINT") continue;
      });
    }
    const int goal = 10 + static_cast<int>(random() % 50);
    EXPECT_TRUE(eventually([&] { return commits >= goal; }));
    server.stop(SIGKILL);
    threads.clear();

    server.start();
    const PqConnection client(server);
    for (int writer = 0; writer < writer_count; ++writer) {
      const int recovered =
          std::stoi(client.run(fmt::format("SELECT n FROM progress WHERE writer = {}", writer)));
      EXPECT_TRUE(recovered == acknowledged[writer] || recovered == acknowledged[writer] + 1)
          << recovered << " after " << acknowledged[writer];
      expect_whole_transactions(client, writer, recovered);
      acknowledged[writer] = recovered;
    }
  }
}

TEST(Durability, TemporaryTablesAndOpenTransactionsLeaveNoTrace) {
  TestServer server;
  const PqConnection client(server);
  ASSERT_EQ(client.run("CREATE TABLE t (a int); CREATE SEQUENCE s;"
                       "CREATE TEMP TABLE scratch AS SELECT generate_series(1, 20000) AS a"),
            "SELECT 20000");
  ASSERT_EQ(client.run("SELECT nextval('s')"), "1");
  ASSERT_EQ(client.run("BEGIN; INSERT INTO t SELECT a FROM scratch"), "INSERT 0 20000");
  ASSERT_EQ(PqConnection(server).run("CHECKPOINT"), "CHECKPOINT");
  server.stop(SIGKILL);
  server.start();
  EXPECT_EQ(PqConnection(server).run("SELECT count(*), nextval('s') FROM t"), "0|2");
  EXPECT_TRUE(std::filesystem::is_empty(server.data_dir() + "/blocks"));
}

TEST(Durability, ABackupHoldsWhatWasCommitted) {
  const ScratchDirectory files;
  TestServer server({"--file-dir", files.path()});
  const PqConnection client(server);
  const PqConnection uncommitted(server);
  ASSERT_EQ(client.run("CREATE TABLE t AS SELECT generate_series(1, 20000) AS a;"
                       "INSERT INTO t VALUES (0); DELETE FROM t WHERE a > 10000"),
            "DELETE 10000");
  ASSERT_EQ(uncommitted.run("BEGIN; INSERT INTO t VALUES (-1)"), "INSERT 0 1");
  EXPECT_EQ(client.run("CALL backup('copy')"), "CALL");
  EXPECT_EQ(client.run("CALL backup('copy')"), "ERROR 58P02");
  EXPECT_EQ(client.run("CALL backup('../outside')"), "ERROR 42501");
  const std::string copy = files.path() + "/copy";
  EXPECT_EQ(run_asofdb({"check", "--data-dir", copy}).status, 0);
  EXPECT_EQ(run_asofdb({"query", "--data-dir", copy, "--format", "csv", "-c",
                        "SELECT count(*), min(a), max(a) FROM t"})
                .output,
            "count,min,max\n10001,0,10000\n");
}

TEST(Durability, DatabasesAreSeparateAndLast) {
  TestServer server;
  ASSERT_EQ(PqConnection(server).run("CREATE DATABASE second"), "CREATE DATABASE");
  ASSERT_EQ(PqConnection(server, "dbname=second").run("CREATE TABLE t AS SELECT 2"), "SELECT 1");
  server.stop(SIGKILL);
  server.start();
  const PqConnection client(server);
  EXPECT_EQ(client.run("SELECT * FROM t"), "ERROR 42P01");
  EXPECT_EQ(client.run("CREATE DATABASE second"), "ERROR 42P04");
  EXPECT_EQ(client.run("DROP DATABASE postgres"), "ERROR 55006");
  {
    const PqConnection other(server, "dbname=second");
    EXPECT_EQ(other.run("SELECT * FROM t"), "2");
    EXPECT_EQ(client.run("DROP DATABASE second"), "ERROR 55006");
  }
  EXPECT_EQ(client.run("ALTER DATABASE second RENAME TO third"), "ALTER DATABASE");
  EXPECT_EQ(PqConnection(server, "dbname=third").run("SELECT * FROM t"), "2");
  EXPECT_EQ(client.run("DROP DATABASE third"), "DROP DATABASE");
  EXPECT_NE(PqConnection(server, "dbname=third").failure(), "");
}

}  // namespace
}  // namespace asofdb

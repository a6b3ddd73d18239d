#include <fmt/core.h>
#include <gtest/gtest.h>

#include <csignal>
#include <thread>
#include <vector>

#include "tests/end_to_end/server/resident_memory.h"

// Ordinary use of a table in service, which once exhausted memory or left no way on.
namespace asofdb {
namespace {

class TablesInService : public ResidentMemory {
 protected:
  // `sql` has {0} for the number of the run.
  static void repeat(const PqConnection& connection, int times, const std::string& sql,
                     const std::string& outcome) {
    for (int i = 0; i < times; ++i) {
      ASSERT_EQ(connection.run(fmt::format(fmt::runtime(sql), i)), outcome) << "in run " << i;
    }
  }

  // Both processes must keep within the limit.
  std::string run_after_crash(const std::string& sql) {
    TearDown();
    server.stop(SIGKILL);
    server.start();
    return PqConnection(server).run(sql);
  }
};

TEST_F(TablesInService, WritersWaitForSealing) {
  ASSERT_EQ(client.run("CREATE TABLE t (id int, payload text)"), "CREATE TABLE");
  std::vector<std::jthread> writers;
  writers.reserve(4);
  for (int writer = 0; writer < 4; ++writer) {
    writers.emplace_back([&] {
      repeat(PqConnection(server), 120,
             "INSERT INTO t SELECT g, g || repeat('x', 526) FROM generate_series(1, 200) g",
             "INSERT 0 200");
    });
  }
  writers.clear();
  EXPECT_EQ(run_after_crash("SELECT count(*), sum(id) FROM t"), "96000|9648000");
}

TEST_F(TablesInService, ATransactionThatUpdatesItsOwnRowsLeavesLittle) {
  ASSERT_EQ(client.run("CREATE TABLE t (batch int, id int, note text)"), "CREATE TABLE");
  repeat(client, 300,
         "BEGIN; INSERT INTO t SELECT {0}, g FROM generate_series(1, 20) g;"
         "UPDATE t SET note = 'looked at in run {0}' WHERE batch = {0}; COMMIT",
         "COMMIT");
  EXPECT_EQ(
      run_after_crash("SELECT count(note) FROM (SELECT *, row_number() OVER () AS n FROM t) q "
                      "WHERE n = batch * 20 + id"),
      "6000");
}

TEST_F(TablesInService, ManyTablesTakeOneRowEach) {
  repeat(client, 600,
         "CREATE TABLE t{0} (ts timestamp, sym text, price float8, size int);"
         "INSERT INTO t{0} VALUES (now(), 'a symbol with a long name', 1.5, {0})",
         "INSERT 0 1");
  EXPECT_EQ(run_after_crash("SELECT size FROM t0 UNION ALL SELECT size FROM t599"), "0;599");
}

// They take many times the memory that they do in the log.
TEST_F(TablesInService, SparseRowsAreRecoveredFromTheLog) {
  std::string columns = "id int";
  for (int i = 0; i < 50; ++i) columns += fmt::format(", c{} uuid", i);
  ASSERT_EQ(client.run("CREATE TABLE t (" + columns + ")"), "CREATE TABLE");
  repeat(client, 400, "INSERT INTO t (id) SELECT generate_series(1, 140)", "INSERT 0 140");
  EXPECT_EQ(run_after_crash("SELECT count(*), count(c49) FROM t"), "56000|0");
}

TEST_F(TablesInService, OneCommitFillsTheTailsOfManyTables) {
  repeat(client, 30, "CREATE TABLE t{0} (payload text)", "CREATE TABLE");
  ASSERT_EQ(client.run("BEGIN"), "BEGIN");
  for (int round = 0; round < 5; ++round) {
    repeat(client, 30, "INSERT INTO t{0} SELECT left(s, 100000) FROM one", "INSERT 0 1");
  }
  ASSERT_EQ(client.run("COMMIT"), "COMMIT");
  EXPECT_EQ(run_after_crash("SELECT count(*) FROM (TABLE t0 UNION ALL TABLE t29) q"), "10");
}

TEST_F(TablesInService, OnlyTheRowsWithAPayloadAreLeft) {
  ASSERT_EQ(client.run("CREATE TABLE t AS SELECT g, CASE WHEN g % 100 = 0 THEN "
                       "g || repeat('x', 20000) END AS payload FROM generate_series(1, 200000) g"),
            "SELECT 200000");
  ASSERT_EQ(client.run("DELETE FROM t WHERE payload IS NULL"), "DELETE 198000");
  EXPECT_EQ(client.run("CHECKPOINT"), "CHECKPOINT");
  EXPECT_EQ(client.run("VACUUM"), "VACUUM");
  EXPECT_EQ(run_after_crash("SELECT sum(row_count), sum(deleted_rows) FROM asofdb_blocks "
                            "WHERE column_name = 'payload'"),
            "2000|0");
}

TEST(DeletedRows, TakeAtMostABitEachInTheLog) {
  TestServer server({"--metrics-port", "0"});
  const PqConnection client(server);
  ASSERT_EQ(client.run("CREATE TABLE t AS SELECT generate_series(1, 80000) AS g"), "SELECT 80000");
  const int64_t before = server.metric("log_bytes_total");
  ASSERT_EQ(client.run("DELETE FROM t WHERE g % 2 = 0"), "DELETE 40000");
  EXPECT_LT(server.metric("log_bytes_total") - before, 80000 / 8 + 200);
  server.stop(SIGKILL);
  server.start();
  EXPECT_EQ(PqConnection(server).run("SELECT count(*), sum(g % 2) FROM t"), "40000|40000");
}

TEST_F(TablesInService, AnUpdateOfAnotherColumnDecidesNoTie) {
  const std::string winner =
      "SELECT q.id FROM (VALUES (1, 9)) t (k, ts) ASOF JOIN quotes q USING (k, ts)";
  ASSERT_EQ(client.run("CREATE TABLE quotes AS SELECT g AS id, 1 AS k, 5 AS ts, '' AS note "
                       "FROM generate_series(1, 2) g"),
            "SELECT 2");
  for (const char* sql : {"UPDATE quotes SET note = 'a' WHERE id = 1", "CHECKPOINT", "VACUUM",
                          "BEGIN; UPDATE quotes SET note = 'b' WHERE id = 1", "COMMIT"}) {
    EXPECT_EQ(client.run(sql).find("ERROR"), std::string::npos);
    EXPECT_EQ(client.run(winner), "2") << sql;
  }
  EXPECT_EQ(run_after_crash(winner), "2");
}

}  // namespace
}  // namespace asofdb

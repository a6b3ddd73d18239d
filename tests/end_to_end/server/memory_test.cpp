#include <fmt/core.h>
#include <gtest/gtest.h>

#include <list>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {
namespace {

// Column k is a permutation of id. The rows take about a quarter of the memory limit.
const std::string create_shuffled =
    "CREATE TABLE s AS SELECT g AS id, g * 7919 % 100000 AS k, lpad(g::text, 40) AS pad "
    "FROM generate_series(0::bigint, 99999) g";
// Each gives 100000.
const std::string large_queries[] = {
    "SELECT count(pad) FROM (SELECT k, pad, row_number() OVER (ORDER BY k) AS n FROM s) w "
    "WHERE n = k + 1",
    "SELECT count(*) FROM s a JOIN s b ON a.k = b.id WHERE b.pad::int = a.k AND a.pad::int = a.id",
    "SELECT sum(n) FROM (SELECT pad, max(k) AS k, count(*) AS n FROM s GROUP BY pad) g "
    "WHERE k = pad::bigint * 7919 % 100000",
    "SELECT count(*) FROM s a ASOF JOIN s b ON a.k % 9 = b.k % 9 AND a.k >= b.k "
    "WHERE a.pad = b.pad",
};

class Memory : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(observer.run(create_shuffled), "SELECT 100000"); }

  int64_t metric(const std::string& name) const { return server.metric(name); }

  // The states of one group cannot spill. These hold over three quarters of the limit for good.
  void start_hoarding(const PqConnection& hoarder) const {
    std::string copies = "count(*)";
    for (int i = 0; i < 25; ++i) copies += fmt::format(", max(t) FILTER (WHERE n > {})", i);
    hoarder.send("SELECT " + copies +
                 " FROM (SELECT lpad(g::text, 1 << 20) AS t, 99::bigint AS n "
                 "FROM generate_series(1, 1) g UNION ALL "
                 "SELECT 'x', g FROM generate_series(1, 1000000000000) g WHERE g % 7 = 9) u");
    ASSERT_TRUE(
        eventually([&] { return metric("memory_bytes") - metric("cache_bytes") > 24 << 20; }));
    // It takes the memory in one step, and only then enters the queue, where another could be
    // first.
    ASSERT_TRUE(eventually([&] { return metric("admitted_queries") == 1; }));
  }

  bool queue_reaches(int count) const {
    return eventually([&] {
      return observer.run(
                 "SELECT count(*) FROM pg_stat_activity "
                 "WHERE wait_event = 'MemoryQueue'") == std::to_string(count);
    });
  }

  void cancel(const PqConnection& client) const {
    EXPECT_EQ(observer.run(fmt::format("SELECT pg_cancel_backend({})", PQbackendPID(client.raw()))),
              "t");
    EXPECT_EQ(client.finish(), "ERROR 57014");
  }

  const TestServer server{{"--memory-limit", "32MB", "--threads", "2", "--metrics-port", "0"}};
  const PqConnection observer{server};
};

TEST_F(Memory, ManyLargeQueriesAllFinish) {
  std::list<PqConnection> clients;
  for (int i = 0; i < 16; ++i) clients.emplace_back(server).send(large_queries[i % 4]);
  for (const PqConnection& client : clients) EXPECT_EQ(client.finish(), "100000");
  EXPECT_EQ(metric("admitted_queries"), 0);
  EXPECT_EQ(metric("spill_bytes"), 0);
}

TEST(SlicedGrouping, WorkersShareTheMemoryForWideKeys) {
  const TestServer server({"--memory-limit", "256MB", "--threads", "16"});
  const PqConnection client(server);
  client.run(
      "CREATE TABLE t AS SELECT timestamp '2024-01-01' + n * interval '100 ms' AS ts, "
      "md5(n::text) AS s FROM generate_series(1, 70000) n");
  client.run("CHECKPOINT");
  client.run("SET debug_batch_rows = 16");
  EXPECT_EQ(client.run("SELECT count(*) FROM (SELECT date_trunc('minute', ts), repeat(s, 300), "
                       "count(*) FROM t GROUP BY 1, 2) g"),
            "70000");
}

TEST_F(Memory, LargeQueriesWaitWhileSmallOnesRun) {
  const PqConnection hoarder(server);
  const PqConnection client(server);
  start_hoarding(hoarder);
  client.send(large_queries[0]);
  ASSERT_TRUE(queue_reaches(1));
  EXPECT_EQ(metric("queued_queries"), 1);
  EXPECT_EQ(observer.run("SELECT k FROM s WHERE id = 1"), "7919");
  EXPECT_EQ(observer.run("SELECT string_agg(column_name, ',' ORDER BY ordinal_position) "
                         "FROM information_schema.columns WHERE table_name = 's'"),
            "id,k,pad");
  EXPECT_EQ(metric("memory_waits_total"), 1);
  cancel(hoarder);
  EXPECT_EQ(client.finish(), "100000");
}

TEST_F(Memory, AWaitEndsAtCancelTimeOutAndDisconnect) {
  const PqConnection hoarder(server);
  std::optional<PqConnection> client(server);
  start_hoarding(hoarder);
  client->send(large_queries[0]);
  ASSERT_TRUE(queue_reaches(1));
  cancel(*client);
  EXPECT_EQ(client->run("SET statement_timeout = 50; " + large_queries[0]), "ERROR 57014");
  client->send(large_queries[0]);
  ASSERT_TRUE(queue_reaches(1));
  client.reset();
  EXPECT_TRUE(queue_reaches(0));
  EXPECT_EQ(metric("queued_queries"), 0);
  cancel(hoarder);
}

TEST_F(Memory, ASessionDoesNotWaitForItsOwnCursors) {
  observer.run("BEGIN");
  for (int i = 0; i < 4; ++i) {
    observer.run(fmt::format(
        "DECLARE c{} CURSOR FOR SELECT lpad(k::text, 40) FROM (SELECT k FROM s ORDER BY k) o", i));
    EXPECT_EQ(observer.run(fmt::format("MOVE 5 IN c{}", i)), "MOVE 5");
  }
  EXPECT_EQ(observer.run(large_queries[0]), "100000");
  EXPECT_EQ(observer.run("MOVE ALL IN c0"), "MOVE 99995");
}

TEST_F(Memory, AQueryDoesNotWaitForThoseThatAwaitItsLock) {
  observer.run("CREATE TABLE t (k bigint PRIMARY KEY, pad text)");
  observer.run("BEGIN; INSERT INTO t VALUES (0)");
  std::list<PqConnection> writers;
  for (int i = 0; i < 4; ++i) {
    writers.emplace_back(server).send("INSERT INTO t SELECT k, pad FROM s ORDER BY k");
  }
  ASSERT_TRUE(eventually([&] { return metric("admitted_queries") >= 3; }));
  EXPECT_EQ(observer.run(large_queries[0]), "100000");
  EXPECT_EQ(observer.run("COMMIT"), "COMMIT");
  for (const PqConnection& writer : writers) EXPECT_EQ(writer.finish(), "ERROR 23505");
}

TEST_F(Memory, IdleCursorsRunOnlyALittleAhead) {
  observer.run("BEGIN");
  for (int i = 0; i < 40; ++i) {
    observer.run(fmt::format(
        "DECLARE c{} CURSOR FOR SELECT md5(g::text) FROM generate_series(1, 10000000) g", i));
    ASSERT_EQ(observer.run(fmt::format("MOVE IN c{}", i)), "MOVE 1");
  }
  EXPECT_EQ(observer.run(large_queries[0]), "100000");
}

TEST_F(Memory, ACommonTableSpillsAndKeepsItsOrder) {
  EXPECT_EQ(observer.run("WITH w AS MATERIALIZED (SELECT id, lpad(pad, 400) AS pad FROM s) "
                         "SELECT count(*) FROM (SELECT id, row_number() OVER () AS n FROM w "
                         "UNION ALL SELECT id, pad::int + 1 FROM w) u WHERE n = id + 1"),
            "200000");
}

TEST_F(Memory, AJoinOutlastsAKeyThatFillsMemory) {
  observer.run("SET enable_optimizer = off");  // which keeps the frequent key on the build side
  EXPECT_EQ(
      observer.run("SELECT count(*), sum(f.pad::int) FROM s JOIN "
                   "(SELECT id % 2 * id AS key, lpad(pad, 800) AS pad FROM s) f ON s.k = f.key"),
      "100000|4999950000");
}

TEST_F(Memory, LargeValuesAreHeldToTheLimit) {
  for (const char* sql : {"SELECT length(repeat('x', 50000000))",
                          "SELECT length(repeat(k::text, 50000000)) FROM s WHERE id = 0",
                          "SELECT max(length(repeat(pad, 1000))) FROM s"}) {
    EXPECT_EQ(observer.run(sql), "ERROR 53200") << sql;
  }
  EXPECT_EQ(observer.run("SELECT length(repeat('x', 4000000))"), "4000000");
  EXPECT_EQ(observer.run("SELECT set_config('a.b', repeat('x', 2000000), false)"), "ERROR 54000");
}

TEST_F(Memory, LargeValuesAreHeldToTheLimitOutsidePipelines) {
  const std::string large = "length(repeat(left(random()::text, 1), 50000000))";
  observer.run("PREPARE p (int) AS SELECT $1");
  ASSERT_EQ(observer.run("CREATE TABLE c (n int CHECK (length(repeat('x', n)) > 0))"),
            "CREATE TABLE");
  for (const std::string& sql :
       {"SELECT 1 LIMIT " + large, "SELECT * FROM generate_series(1, " + large + ") LIMIT 1",
        "EXECUTE p(" + large + ")", "DELETE FROM s WHERE id = 0 RETURNING " + large,
        std::string("INSERT INTO c VALUES (50000000)")}) {
    EXPECT_EQ(observer.run(sql), "ERROR 53200") << sql;
  }
}

TEST_F(Memory, LongStatementsAreChargedByTheirTokens) {
  std::string list = "0";
  for (int i = 0; i < 200'000; ++i) list += ",1";
  EXPECT_EQ(observer.run("SELECT 1 IN (" + list + ")"), "ERROR 53200");
  EXPECT_EQ(observer.run("SELECT /* ' */ 1 IN (" + list + ") -- '"), "ERROR 53200");
  EXPECT_EQ(observer.run("SELECT length('" + list + "')"), "400001");
  EXPECT_TRUE(eventually([&] { return metric("memory_bytes") - metric("cache_bytes") < 400'000; }));
}

TEST_F(Memory, ALongStatementThatTimesOutGivesItsMemoryBack) {
  std::string list = "0";
  for (int i = 0; i < 25'000; ++i) list += ",1";
  const PqConnection client(server);
  client.run("SET statement_timeout = 1");
  EXPECT_EQ(client.run("SELECT pg_sleep(100), 1 IN (" + list + ")"), "ERROR 57014");
  EXPECT_TRUE(eventually([&] { return metric("memory_bytes") - metric("cache_bytes") < 400'000; }));
}

TEST_F(Memory, KeptPlansLeaveRoomForNamedStatements) {
  std::string columns = "c0 int";
  for (int i = 1; i < 1000; ++i) columns += fmt::format(", c{} int", i);
  ASSERT_EQ(observer.run("CREATE TEMP TABLE w (" + columns + ")"), "CREATE TABLE");
  ASSERT_EQ(observer.run("SET plan_cache_mode = force_generic_plan"), "SET");
  const int64_t before = metric("memory_bytes") - metric("cache_bytes");
  for (int i = 0; i < 60; ++i) {
    ASSERT_EQ(observer.run(fmt::format("BEGIN; PREPARE p{0} AS INSERT INTO w VALUES ($1); "
                                       "EXECUTE p{0} (1); ROLLBACK",
                                       i)),
              "ROLLBACK");
  }
  const int64_t kept = metric("memory_bytes") - metric("cache_bytes") - before;
  EXPECT_GT(kept, 3 << 20);
  EXPECT_LT(kept, 5 << 20);
  EXPECT_EQ(observer.run("EXECUTE p59 (1)"), "INSERT 0 1");
}

// The sanitizers' allocators are not metered.
#ifndef ASOFDB_SANITIZED
TEST_F(Memory, PlansAreHeldToTheLimit) {
  std::string columns = "c0 int";
  std::string rows = "w";
  std::string constants = "''";
  for (int i = 1; i < 1000; ++i) {
    columns += fmt::format(", c{} int", i);
    rows += ", w";
    constants += fmt::format(", repeat('{}', 20000)", i);
  }
  ASSERT_EQ(observer.run("CREATE TABLE w (" + columns + ")"), "CREATE TABLE");
  const std::string query = "SELECT coalesce(" + rows + ") IS NULL FROM w";
  EXPECT_EQ(observer.run(query), "ERROR 53200");
  EXPECT_EQ(observer.run("CREATE VIEW v AS " + query), "ERROR 53200");
  EXPECT_EQ(observer.run("SELECT greatest(c0::text, " + constants + ") FROM w"), "ERROR 53200");
  EXPECT_EQ(observer.run("SELECT count(coalesce(w, w, w)) FROM w"), "0");
  EXPECT_TRUE(eventually([&] { return metric("memory_bytes") - metric("cache_bytes") < 400'000; }));
}
#endif

TEST_F(Memory, DefinitionsLeaveRoomForQueries) {
  const PqConnection client(server);
  const std::string query = "SELECT '" + std::string(200'000, 'x') + "'";
  const auto create = [&](int number) {
    return client.run(fmt::format("CREATE TEMP VIEW v{} AS {}", number, query));
  };
  int count = 0;
  while (count < 200 && create(count) == "CREATE VIEW") ++count;
  EXPECT_GT(count, 20);
  EXPECT_EQ(create(count), "ERROR 53200");
  EXPECT_EQ(observer.run(large_queries[0]), "100000");
  EXPECT_EQ(client.run("DISCARD ALL"), "DISCARD ALL");
  EXPECT_TRUE(eventually([&] { return create(0) == "CREATE VIEW"; }));
}

TEST_F(Memory, NamedStatementsAndCursorsLeaveRoomForQueries) {
  const PqConnection client(server);
  const std::string long_query = "SELECT '" + std::string(3000, 'x') + "'";
  const std::string longer_query = "SELECT 1 /*" + std::string(50'000, 'x') + "*/";
  for (const std::string& sql :
       {"PREPARE p{} AS " + long_query, "PREPARE p{} AS " + longer_query,
        "DECLARE c{} CURSOR WITH HOLD FOR " + longer_query,
        std::string("DECLARE c{} CURSOR WITH HOLD FOR SELECT repeat('x', 100000)")}) {
    int count = 0;
    while (count < 2000 && client.run(fmt::format(fmt::runtime(sql), count)) != "ERROR 53200")
      ++count;
    EXPECT_GT(count, 20);
    EXPECT_LT(count, 2000);
    EXPECT_LT(metric("memory_bytes") - metric("cache_bytes"), 9 << 20);
    EXPECT_EQ(observer.run(large_queries[0]), "100000");
    EXPECT_EQ(client.run("DISCARD ALL"), "DISCARD ALL");
  }
}

}  // namespace
}  // namespace asofdb

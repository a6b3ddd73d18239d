#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/harness/pq_connection.h"

namespace asofdb {
namespace {

class CachedPlans : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(client.run("CREATE TABLE t (k int PRIMARY KEY, n numeric(9, 2), ts timestamptz)"),
              "CREATE TABLE");
  }

  // Row 0 is the newest, and each other is a second older than the one before.
  void add_rows(int first, int last) const {
    ASSERT_EQ(client.run(fmt::format("INSERT INTO t SELECT g, g, now() - g * interval '1 s' "
                                     "FROM generate_series({}, {}) g",
                                     first, last)),
              fmt::format("INSERT 0 {}", last - first + 1));
  }

  bool reuses_plan(const std::string& sql) const {
    const int64_t before = server.metric("reused_plans_total");
    EXPECT_FALSE(client.run(sql).starts_with("ERROR")) << sql;
    return server.metric("reused_plans_total") > before;
  }

  // As "generic|custom", after seven executions.
  std::string plan_counts(const std::string& query, const std::string& values) const {
    client.run("DEALLOCATE ALL; PREPARE p AS " + query);
    for (int i = 0; i < 7; ++i) client.run("EXPLAIN EXECUTE p " + values);
    return client.run("SELECT generic_plans, custom_plans FROM pg_prepared_statements");
  }

  ScratchDirectory files;
  const TestServer server{{"--metrics-port", "0", "--file-dir", files.path()}};
  const PqConnection client{server};
};

TEST_F(CachedPlans, AreMadeAgainOnlyAfterAChange) {
  add_rows(1, 1000);
  client.run("CREATE ROLE reader; GRANT SELECT ON t TO reader");
  client.run("PREPARE p AS SELECT count(*) FROM t WHERE ts < now()");
  EXPECT_FALSE(reuses_plan("EXECUTE p"));
  for (const std::string change :
       {"UPDATE t SET n = 0", "INSERT INTO t VALUES (0)", "CHECKPOINT",
        "BEGIN; SET LOCAL search_path = ''; COMMIT", "BEGIN; DROP TABLE t; ROLLBACK"}) {
    client.run(change);
    EXPECT_TRUE(reuses_plan("EXECUTE p")) << change;
  }
  for (const std::string change :
       {"INSERT INTO t SELECT generate_series(2000, 2200)", "DELETE FROM t WHERE k > 500",
        "ALTER TABLE t ADD x int", "TRUNCATE t", "CREATE TEMP TABLE u ()", "DISCARD PLANS",
        "SET search_path = public", "SET TIME ZONE 'Asia/Tokyo'",
        "BEGIN ISOLATION LEVEL REPEATABLE READ", "INSERT INTO t VALUES (1)", "ROLLBACK",
        "SET ROLE reader"}) {
    client.run(change);
    EXPECT_FALSE(reuses_plan("EXECUTE p")) << change;
    EXPECT_TRUE(reuses_plan("EXECUTE p")) << change;
  }
}

TEST_F(CachedPlans, SkipBlocksAndKeepTopRowsAsCustomOnesDo) {
  add_rows(0, 300'000);
  const std::string cases[][3] = {
      {"SELECT n FROM t WHERE k = $1", "(7)", "k = 7"},
      {"SELECT n FROM t WHERE k = $1::bigint", "(7)", "k = 7"},
      {"SELECT n FROM t WHERE k = ANY ($1)", "('{7, 9}')", "k IN (7, 9)"},
      {"SELECT n FROM t WHERE k IN ($1, $2)", "(7, 9)", "k IN (7, 9)"},
      {"SELECT k FROM t WHERE n <= $1", "(7.5)", "n <= 7.50"},
      {"SELECT n FROM t WHERE $1::int IS NULL OR k = $1", "(7)", "k = 7"},
      {"SELECT n FROM (SELECT * FROM t ORDER BY n) s WHERE ts > now() - interval '1 hour'", "",
       "ts > '2"},
      {"SELECT k FROM t WHERE k < $1 ORDER BY n LIMIT $2 OFFSET $3", "(99, 3, 4)", "TopN 7"},
      {"SELECT r.n FROM t l ASOF JOIN t r ON l.k = r.k AND l.ts >= r.ts TOLERANCE $2 "
       "WHERE l.k = $1",
       "(7, '1 s')", "r.k = 7"},
  };
  client.run("SET plan_cache_mode = force_generic_plan");
  for (const auto& [query, values, expected] : cases) {
    client.run(fmt::format("DEALLOCATE ALL; PREPARE p AS {}; EXECUTE p {}", query, values));
    const std::string explain = "EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) EXECUTE p " + values;
    EXPECT_TRUE(reuses_plan(explain)) << query;
    const std::string plan = client.run(explain);
    EXPECT_NE(plan.find(expected), std::string::npos) << plan;
    EXPECT_NE(plan.find("skipped="), std::string::npos) << plan;
    EXPECT_EQ(plan.find("skipped=0"), std::string::npos) << plan;
  }
}

TEST_F(CachedPlans, GiveWayToCustomOnesWhereValuesMatter) {
  const std::string join = "SELECT count(*) FROM t a JOIN t b ON a.n = b.k WHERE a.k < $1";
  const std::string product = "SELECT sum(n * $1) FROM t";
  add_rows(1, 100);
  EXPECT_EQ(plan_counts(join, "(5)"), "2|5");
  EXPECT_EQ(plan_counts(product, "(1.5)"), "2|5");
  add_rows(101, 300'000);
  EXPECT_EQ(plan_counts(join, "(5)"), "0|7");
  EXPECT_EQ(plan_counts(product, "(1.5)"), "0|7");
  EXPECT_EQ(plan_counts("SELECT * FROM t WHERE k = $1 AND ts < now()", "(5)"), "2|5");
}

TEST_F(CachedPlans, AreNotKeptForFiles) {
  const std::string path = files.write("rows.csv", "a,b\n1,2\n");
  client.run(fmt::format("PREPARE p AS SELECT sum(a) FROM read_csv('{}')", path));
  EXPECT_EQ(client.run("EXECUTE p"), "1");
  files.write("rows.csv", "b;a\n1;2\n3;4\n");
  EXPECT_EQ(client.run("EXECUTE p"), "6");
  EXPECT_FALSE(reuses_plan("EXECUTE p"));
}

TEST_F(CachedPlans, ServeTheExtendedProtocol) {
  add_rows(1, 3);
  PQclear(PQprepare(client.raw(), "p", "SELECT count(*) + $1 FROM t", 0, nullptr));
  for (int i = 0; i < 8; ++i) {
    const std::string number = std::to_string(100 * i);
    const char* values[] = {number.c_str()};
    const PqResult result(PQexecPrepared(client.raw(), "p", 1, values, nullptr, nullptr, 0),
                          PQclear);
    EXPECT_EQ(summary_of(result.get()), std::to_string(101 * i + 3));
    add_rows(4 + i, 4 + i);
  }
  EXPECT_EQ(server.metric("reused_plans_total"), 2);
}

}  // namespace
}  // namespace asofdb

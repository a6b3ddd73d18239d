#include <fmt/core.h>
#include <gtest/gtest.h>

#include <csignal>

#include "tests/end_to_end/harness/pq_connection.h"

namespace asofdb {
namespace {

// 200 blocks of 256 rows. Row n has the key n % 5, and but for its faults the time 10 * n.
class LateRows : public testing::Test {
 protected:
  void load(const std::string& time) const {
    const PqConnection client(server);
    ASSERT_EQ(client.run(fmt::format("CREATE TABLE r AS SELECT n, n % 5 AS k, ({})::int8 AS t "
                                     "FROM generate_series(0, 51199) n",
                                     time)),
              "SELECT 51200");
    client.run("CHECKPOINT");
  }

  // The query on `r` gives this answer from a few of its blocks.
  void expect_selective(const std::string& query, const std::string& answer) const {
    const PqConnection client(server);
    client.run("SET debug_batch_rows = 16");
    EXPECT_EQ(client.run(query), answer) << query;
    const std::string plan = client.run("EXPLAIN ANALYZE " + query);
    const std::string label = "blocks read=";
    const size_t found = plan.find(label, plan.find("Scan r"));
    ASSERT_NE(found, std::string::npos) << plan;
    EXPECT_LE(std::stoi(plan.substr(found + label.size())), 6) << plan;
  }

  static std::string look_up(int key, const std::string& comparison, int time) {
    return fmt::format(
        "SELECT r.n FROM (VALUES ({}, {}::int8)) l (k, t) ASOF JOIN r ON l.k = r.k AND l.t {} r.t",
        key, time, comparison);
  }

  TestServer server{{"--debug-block-rows", "256"}};
};

TEST_F(LateRows, OutliersInEveryBlockLeaveReadsSelective) {
  load("CASE n % 256 WHEN 30 THEN -1e12 WHEN 90 THEN 1e12 WHEN 200 THEN n * 5 + 3 ELSE n * 10 END");
  const auto expect_all = [&] {
    expect_selective("SELECT count(*) FROM r WHERE t BETWEEN 129000 AND 129009", "2");
    expect_selective(look_up(0, ">=", 129004), "25800");
    expect_selective(look_up(0, "<=", 129001), "25800");
    expect_selective(look_up(1, ">=", 129004), "12896");
  };
  expect_all();
  server.stop(SIGKILL);
  server.start();
  expect_all();
}

TEST_F(LateRows, JitterTheTailAndUpdatesLeaveSeekingSelective) {
  load("(n # 3) * 10");
  const PqConnection client(server);
  ASSERT_EQ(client.run("INSERT INTO r VALUES (-1, 0, 100001), (-2, 0, 400001)"), "INSERT 0 2");
  ASSERT_EQ(client.run("UPDATE r SET t = 200001 WHERE n = 45000"), "UPDATE 1");
  expect_selective(look_up(0, ">=", 100002), "-1");
  expect_selective(look_up(0, ">=", 200002), "45000");
  expect_selective(look_up(0, ">=", 300030), "30000");
}

TEST_F(LateRows, ALongTieIsReadFromItsEndAndOutlastsAnUpdate) {
  load("n / 20000");
  for (const std::string change : {"k = k WHERE n = 20000", "k = k WHERE n = 39995"}) {
    ASSERT_EQ(PqConnection(server).run("UPDATE r SET " + change), "UPDATE 1");
    expect_selective(look_up(0, ">=", 1), "39995");
    expect_selective(look_up(0, "<=", 1), "39995");
  }
}

TEST_F(LateRows, ATableInNoOrderIsSweptAfterAll) {
  load("n * 7919 % 51200");
  const PqConnection client(server);
  client.run("SET debug_batch_rows = 16");
  const std::string query = look_up(1, ">=", 7919);
  EXPECT_EQ(client.run(query), "1");
  EXPECT_EQ(client.run("EXPLAIN ANALYZE " + query).find("strategy=seek"), std::string::npos);
}

}  // namespace
}  // namespace asofdb

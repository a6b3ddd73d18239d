#include <gtest/gtest.h>

#include "tests/end_to_end/server/resident_memory.h"

// Each query reads about twice the memory limit. The answers are PostgreSQL's.
namespace asofdb {
namespace {

class Spilling : public ResidentMemory {
 protected:
  void SetUp() override {
    ResidentMemory::SetUp();
    // Column k is a permutation of id.
    ASSERT_EQ(client.run(
                  "CREATE VIEW w AS SELECT g AS id, g * 7919 % 100000 AS k, (g * 7919 % "
                  "100000)::text || repeat('x', 600) AS pad FROM generate_series(0::bigint, 99999) "
                  "g"),
              "CREATE VIEW");
  }
};

TEST_F(Spilling, OrderedSetsOfOneHugeGroup) {
  EXPECT_EQ(
      client.run("SELECT left(percentile_disc(0.25) WITHIN GROUP (ORDER BY pad), 7), count(*) FROM"
                 " w"),
      "324xxxx|100000");
  EXPECT_EQ(
      client.run("SELECT sum(length(m)), sum(ascii(m)) FROM (SELECT mode() WITHIN GROUP (ORDER BY "
                 "substr(pad, 3)) AS m FROM w GROUP BY least(id, 9)) g"),
      "6025|591");
}

TEST_F(Spilling, CollectingAggregatesOfManyGroups) {
  EXPECT_EQ(client.run("SELECT sum(length(s)), sum(ascii(s) * g) FROM (SELECT k % 5000 AS g, "
                       "string_agg(pad, ',' ORDER BY id DESC) AS s FROM w GROUP BY 1) a"),
            "60583890|662883980");
  EXPECT_EQ(
      client.run("SELECT sum(ascii(a[2]) * g) FROM (SELECT id % 100 AS g, array_agg(pad) AS a FROM"
                 " w GROUP BY 1) a"),
      "262288");
  EXPECT_EQ(
      client.run("SELECT sum(ascii(a[3]) * g) FROM (SELECT id % 1000 AS g, array_agg(DISTINCT pad)"
                 " AS a FROM w GROUP BY 1) a"),
      "24475500");
}

TEST_F(Spilling, AnOrderedAggregateWithASmallResult) {
  EXPECT_EQ(client.run("SELECT md5(string_agg(left(pad, 1), '' ORDER BY pad)) FROM w"),
            "9461e8470f5ba672c392bd17d1fce263");
}

TEST_F(Spilling, NotInKeepsItsNullRules) {
  EXPECT_EQ(
      client.run("SELECT count(*) FILTER (WHERE t), count(*) FILTER (WHERE t IS NULL) FROM (SELECT"
                 " (nullif(id, 4), pad) NOT IN (SELECT nullif(id, 5) + k % 2, pad FROM w) AS t "
                 "FROM w) m"),
      "49999|2");
}

TEST_F(Spilling, JoinsWithNoEquality) {
  // This keeps the large input on the build side.
  client.run("SET enable_optimizer = off");
  EXPECT_EQ(
      client.run("SELECT count(*), count(n), sum(ascii(pad)) FROM generate_series(1, 3) n FULL "
                 "JOIN w ON k < n - 1"),
      "100002|4|5300043");
  EXPECT_EQ(
      client.run("SELECT count(*) FROM generate_series(1, 3) n WHERE repeat('9', n + 3) || 'y' > "
                 "ALL (SELECT pad FROM w)"),
      "0");
}

TEST_F(Spilling, JoinsThatBuildOnOneKey) {
  // Otherwise the join would keep only the number that pad is computed from.
  client.run("CREATE VIEW wide AS SELECT * FROM w OFFSET 0");
  // This keeps the large input on the build side.
  client.run("SET enable_optimizer = off");
  EXPECT_EQ(
      client.run("SELECT count(*), sum(ascii(pad)) FROM generate_series(0::bigint, 9) n LEFT JOIN "
                 "w ON n = least(k, 1)"),
      "100008|5299995");
  EXPECT_EQ(client.run(
                "SELECT count(*) FROM w a WHERE NOT EXISTS (SELECT FROM wide b WHERE b.k / 99999 = "
                "a.k / 99990 AND b.pad <> a.pad)"),
            "1");
}

TEST_F(Spilling, AWindowOverOneHugePartition) {
  EXPECT_EQ(
      client.run("SELECT sum(r), sum(length(pad)) FROM (SELECT pad, rank() OVER (ORDER BY k % 2) "
                 "AS r FROM w) o"),
      "2500100000|60488890");
  EXPECT_EQ(client.run(
                "SELECT sum(ascii(a) * k), sum(ascii(b) * k), sum(ascii(c) * k), sum(d) FROM "
                "(SELECT k, last_value(pad) OVER (s RANGE BETWEEN CURRENT ROW AND 70000 "
                "FOLLOWING) AS a, lag(pad, 60000) OVER s AS b, max(pad) OVER (s ROWS BETWEEN "
                "UNBOUNDED PRECEDING AND 500 FOLLOWING) AS c, sum(id) OVER (s GROUPS BETWEEN "
                "30000 PRECEDING AND UNBOUNDED FOLLOWING) AS d FROM w WINDOW s AS (ORDER BY k)) o"),
            "284747165000|162209291060|284997150000|377512346190000");
  EXPECT_EQ(
      client.run("SELECT sum(ascii(l) * k) FROM (SELECT k, lag(pad, (k - id)::int) OVER (ORDER BY "
                 "k) AS l FROM w) o"),
      "264999539140");
}

TEST_F(Spilling, TheFirstRowsOfASort) {
  EXPECT_EQ(
      client.run("SELECT sum(k), sum(length(pad)) FROM (SELECT * FROM w ORDER BY k DESC LIMIT "
                 "90000) t"),
      "4949955000|54450000");
  EXPECT_EQ(
      client.run("SELECT count(*), sum(id) FROM (SELECT DISTINCT ON (pad) id FROM w ORDER BY pad, "
                 "id) d"),
      "100000|4999950000");
}

TEST_F(Spilling, TheRoundsOfARecursion) {
  EXPECT_EQ(
      client.run("WITH RECURSIVE r (k, pad) AS (SELECT k, pad FROM w WHERE k > 999 UNION SELECT k "
                 "/ 500, (k / 500)::text || repeat('x', 600) FROM r) SELECT count(*), sum(k) FROM "
                 "r"),
      "99199|4999470399");
}

TEST_F(Spilling, AHeldCursorWithSideEffects) {
  client.run("CREATE SEQUENCE q");
  ASSERT_EQ(client.run("DECLARE c CURSOR WITH HOLD FOR SELECT nextval('q'), pad FROM w"),
            "DECLARE CURSOR");
  EXPECT_EQ(client.run("SELECT currval('q')"), "100000");
  EXPECT_EQ(client.run("MOVE 99999 IN c"), "MOVE 99999");
  EXPECT_EQ(client.run("FETCH ALL FROM c"), "100000|92081" + std::string(600, 'x'));
}

TEST_F(Spilling, AJoinInChunksCanBeCancelled) {
  client.run("SET statement_timeout = '1s'");
  EXPECT_EQ(client.run("SELECT count(*) FROM w a FULL JOIN w b ON a.pad < b.pad"), "ERROR 57014");
}

}  // namespace
}  // namespace asofdb

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/protocol/dialogue.h"

namespace asofdb::wire {
namespace {

const Exchange three_rows{query("INSERT INTO t VALUES (1), (2), (3)"), "C(INSERT 0 3) Z(I)"};

Exchange described(std::string_view sql, const std::string& expected,
                   const std::vector<int>& types = {}) {
  return {parse("", sql, types) + describe('S', "") + sync, expected + " Z(I)"};
}

TEST(ExtendedQuery, OnlySyncCommits) {
  expect_dialogue({
      {run("INSERT INTO t VALUES (1)") + flush, "1 2 C(INSERT 0 1)"},
      {run("INSERT INTO t VALUES (2)") + run("SELECT nothing") + sync,
       "1 2 C(INSERT 0 1) E(42703) Z(I)"},
      {run("INSERT INTO t VALUES (3)") + sync + run("SELECT nothing") + sync,
       "1 2 C(INSERT 0 1) Z(I) E(42703) Z(I)"},
      {query("SELECT a FROM t"), "T(a:23) D(3) C(SELECT 1) Z(I)"},
  });
}

TEST(ExtendedQuery, ErrorComesAtOnceAndSkipsToSync) {
  expect_dialogue({
      {parse("", "SELEC"), "E(42601)"},
      {query("SELECT 1") + run("SELECT 2") + flush + sync + sync, "Z(I) Z(I)"},
  });
}

TEST(ExtendedQuery, ParseAndBindReportTheirOwnErrors) {
  expect_dialogue({
      {parse("", "SELECT * FROM nowhere") + sync, "E(42P01) Z(I)"},
      {parse("", "SELECT 1; SELECT 2") + sync, "E(42601) Z(I)"},
      {parse("", "SELECT $1::int") + bind("", "", {"x"}) + sync, "1 E(22P02) Z(I)"},
      {bind("", "", {"12345"}, {1}) + sync, "E(22P03) Z(I)"},
  });
}

TEST(ExtendedQuery, Describe) {
  expect_dialogue({
      {parse("s", "SELECT a, b FROM t WHERE a = $1") + describe('S', "s") +
           bind("p", "s", {"1"}, {}, {1, 0}) + describe('P', "p") + execute("p") + sync,
       "1 t(23) T(a:23,b:1043/12) 2 T(a:23*,b:1043/12) C(SELECT 0) Z(I)"},
      {describe('S', "s") + sync, "t(23) T(a:23,b:1043/12) Z(I)"},
      {parse("", "INSERT INTO t VALUES (1)") + describe('S', "") + bind("", "") +
           describe('P', "") + sync,
       "1 t() n 2 n Z(I)"},
      {query("SELECT a FROM t"), "T(a:23) C(SELECT 0) Z(I)"},
      described("SHOW timezone", "1 t() T(TimeZone:25)"),
      described("EXPLAIN SELECT $1 + 1", "1 t(23) T(QUERY PLAN:25)"),
      {parse("", "") + describe('S', "") + bind("", "") + describe('P', "") + execute("") + sync,
       "1 t() n 2 n I Z(I)"},
      {describe('S', "none") + sync + describe('P', "none") + sync, "E(26000) Z(I) E(34000) Z(I)"},
  });
}

TEST(ExtendedQuery, ParseFixesTimeLiteralsAndBindReadsParameters) {
  const std::string sql = "SELECT timestamptz '01/02/2025' - $1::timestamptz";
  expect_dialogue({
      {parse("s", sql) + sync, "1 Z(I)"},
      {query("SET TIME ZONE 'Asia/Tokyo'; SET DateStyle = DMY"),
       "C(SET) C(SET) S(DateStyle=ISO, DMY) S(TimeZone=Asia/Tokyo) Z(I)"},
      {bind("", "s", {"02/01/2025"}) + execute("") + sync, "2 D(09:00:00) C(SELECT 1) Z(I)"},
      {parse("", "SELECT $1::timestamptz = now()") + bind("", "", {"now"}) + execute("") + sync,
       "1 2 D(t) C(SELECT 1) Z(I)"},
  });
}

TEST(ExtendedQuery, InfersParameterTypes) {
  expect_dialogue({
      described("INSERT INTO t VALUES ($1, $2)", "1 t(23,1043) n", {0, 705}),
      described("SELECT $1 AS x FROM t WHERE $2 AND a > $3 LIMIT $4", "1 t(25,16,23,20) T(x:25)"),
      described("DELETE FROM t WHERE a = ANY($1) AND b = $2", "1 t(1007,25) n"),
      described("SELECT $1 AS x", "1 t(21) T(x:21)", {21}),
      described("SELECT $2::int", "E(42P18)"),
      described("SELECT $1 IS NULL", "E(42P18)"),
  });
}

TEST(ExtendedQuery, FormatCodes) {
  expect_dialogue({
      {parse("", "SELECT $1::int, $2::int2") + bind("", "", {"1", std::nullopt}) + execute("") +
           sync,
       "1 2 D(1,NULL) C(SELECT 1) Z(I)"},
      {bind("", "", {int32(1), int16(2)}, {1}, {1}) + execute("") + sync,
       "2 D(<00000001>,<0002>) C(SELECT 1) Z(I)"},
      {bind("", "", {"1", int16(2)}, {0, 1}, {1, 0}) + execute("") + sync,
       "2 D(<00000001>,2) C(SELECT 1) Z(I)"},
      {bind("", "", {"1", "2"}, {}, {0, 0, 0}) + sync, "E(08P01) Z(I)"},
      {bind("", "", {"1", "2"}, {2}) + sync, "E(22023) Z(I)"},
  });
}

TEST(ExtendedQuery, FortyThousandParameters) {
  constexpr int count = 40'000;
  std::string sql = "SELECT 7 IN ($1";
  std::vector<std::optional<std::string>> values(count, "1");
  for (int i = 2; i <= count; ++i) sql += fmt::format(",${}", i);
  values.back() = "7";
  expect_dialogue({{parse("", sql + ")") + wire::bind("", "", values) + execute("") + sync,
                    "1 2 D(t) C(SELECT 1) Z(I)"}});
}

TEST(ExtendedQuery, LivesOfStatements) {
  const std::string run_named = bind("", "s") + execute("") + sync;
  expect_dialogue({
      {query("BEGIN") + parse("s", "SELECT 1") + query("ROLLBACK"),
       "C(BEGIN) Z(T) 1 C(ROLLBACK) Z(I)"},
      {run_named + run_named, "2 D(1) C(SELECT 1) Z(I) 2 D(1) C(SELECT 1) Z(I)"},
      {query("EXECUTE s"), "T(?column?:23) D(1) C(SELECT 1) Z(I)"},
      {parse("s", "SELECT 2") + sync, "E(42P05) Z(I)"},
      {query("DEALLOCATE s") + run_named, "C(DEALLOCATE) Z(I) E(26000) Z(I)"},
      {query("PREPARE s AS SELECT 3") + run_named, "C(PREPARE) Z(I) 2 D(3) C(SELECT 1) Z(I)"},
      {parse("", "SELECT 4") + sync + bind("", "") + sync, "1 Z(I) 2 Z(I)"},
      {query("") + bind("", "") + sync, "I Z(I) E(26000) Z(I)"},
      {parse("", "SELECT 5") + parse("", "SELEC") + sync + bind("", "") + sync,
       "1 E(42601) Z(I) E(26000) Z(I)"},
  });
}

TEST(ExtendedQuery, LivesOfPortals) {
  expect_dialogue({
      three_rows,
      {parse("s", "SELECT a FROM t") + bind("p", "s") + sync + execute("p") + sync,
       "1 2 Z(I) E(34000) Z(I)"},
      {query("BEGIN") + bind("old", "s") + query("DELETE FROM t WHERE a = 1") + bind("new", "s"),
       "C(BEGIN) Z(T) 2 C(DELETE 1) Z(T)"},
      {close('S', "s") + close('S', "none") + close('P', "none") + execute("old", 1) +
           execute("new", 1) + sync,
       "2 3 3 3 D(1) s D(2) s Z(T)"},
      {query("MOVE old") + execute("old") + execute("new") + sync,
       "C(MOVE 1) Z(T) D(3) C(SELECT 1) D(3) C(SELECT 1) Z(T)"},
      {parse("", "SELECT 1") + bind("old", "") + sync, "1 E(42P03) Z(E)"},
      {execute("old") + sync + run("ROLLBACK") + sync, "E(25P02) Z(E) 1 2 C(ROLLBACK) Z(I)"},
      {execute("old") + sync, "E(34000) Z(I)"},
  });
}

TEST(ExtendedQuery, RowLimits) {
  expect_dialogue({
      three_rows,
      {parse("", "SELECT a FROM t") + bind("", "") + execute("", 3) + execute("", 3) + execute("") +
           sync,
       "1 2 D(1) D(2) D(3) s C(SELECT 0) C(SELECT 0) Z(I)"},
      {bind("", "") + execute("", 2) + execute("", 2) + sync,
       "2 D(1) D(2) s D(3) C(SELECT 1) Z(I)"},
      {parse("", "INSERT INTO t VALUES (4), (5) RETURNING a") + bind("", "") + execute("", 1) +
           sync,
       "1 2 D(4) s Z(I)"},
      {query("SELECT count(*) FROM t"), "T(count:20) D(5) C(SELECT 1) Z(I)"},
      {run("INSERT INTO t VALUES (6)") + execute("") + sync, "1 2 C(INSERT 0 1) E(55000) Z(I)"},
      {parse("", "SELECT * FROM generate_series(1, 1000000000)") + bind("", "") + execute("", 2) +
           sync,
       "1 2 D(1) D(2) s Z(I)"},
  });
}

TEST(ExtendedQuery, CursorsTakeParametersAndFormats) {
  expect_dialogue({
      three_rows,
      {query("BEGIN") + parse("", "DECLARE c CURSOR FOR SELECT a FROM t WHERE a >= $1") +
           bind("", "", {"2"}) + execute("") + describe('P', "c") + sync,
       "C(BEGIN) Z(T) 1 2 C(DECLARE CURSOR) T(a:23) Z(T)"},
      {parse("f", "FETCH 1 FROM c") + describe('S', "f") + bind("", "f", {}, {}, {1}) +
           execute("") + bind("", "f") + execute("") + bind("", "f") + execute("") + sync,
       "1 t() T(a:23) 2 D(<00000002>) C(FETCH 1) 2 D(3) C(FETCH 1) 2 C(FETCH 0) Z(T)"},
  });
}

TEST(ExtendedQuery, StatementsAreResolvedAnewAfterDdl) {
  RawClient client(protocol_server_port());
  client.log_in();
  expect_exchanges(client, {{query("CREATE TEMP TABLE u AS SELECT 1 AS a") +
                                 parse("s", "SELECT * FROM u") + sync,
                             "C(SELECT 1) Z(I) 1 Z(I)"},
                            {query("DROP TABLE u; CREATE TEMP TABLE u AS SELECT 2 AS a") +
                                 bind("", "s") + execute("") + sync,
                             "C(DROP TABLE) C(SELECT 1) Z(I) 2 D(2) C(SELECT 1) Z(I)"},
                            {query("ALTER TABLE u ADD b int"), "C(ALTER TABLE) Z(I)"}});
  for (const std::string& use : {bind("", "s"), describe('S', "s")}) {
    client.send(use + sync);
    const RawMessage error = client.receive();
    EXPECT_EQ(error.summary(), "E(0A000)");
    EXPECT_EQ(error.field('R'), "RevalidateCachedQuery");
    client.receive_through('Z');
  }
}

// Each value is selected in binary, and those bytes are then bound and selected as text.
TEST(ExtendedQuery, BinaryValues) {
  struct Case {
    std::string type;
    std::string text;
    std::string bytes;
  };
  const Case cases[] = {
      {"date", "2000-01-03", int32(2)},
      {"date", "-infinity", int32(INT32_MIN)},
      {"timestamp", "2000-01-01 00:00:01", int32(0) + int32(1'000'000)},
      {"timestamp", "infinity", int32(INT32_MAX) + int32(-1)},
      {"timestamptz", "2000-01-01 09:00:00+09", int32(0) + int32(0)},
      {"interval", "3 mons 2 days 00:00:00.000001", int32(0) + int32(1) + int32(2) + int32(3)},
      {"numeric", "0.00", int16(0) + int16(0) + int16(0) + int16(2)},
      {"numeric", "0.00001", int16(1) + int16(-2) + int16(0) + int16(5) + int16(1000)},
      {"numeric", "-120000.0", int16(1) + int16(1) + int16(0x4000) + int16(1) + int16(12)},
      {"int[]", "{}", int32(0) + int32(0) + int32(23)},
      {"int[]", "{7,NULL}",
       int32(1) + int32(1) + int32(23) + int32(2) + int32(1) + int32(4) + int32(7) + int32(-1)},
  };
  std::vector<Exchange> exchanges = {
      {query("SET TIME ZONE 'Asia/Tokyo'"), "C(SET) S(TimeZone=Asia/Tokyo) Z(I)"}};
  for (const Case& value : cases) {
    const RawMessage row{'D', int16(1) + int32(std::ssize(value.bytes)) + value.bytes};
    exchanges.push_back(
        {parse("", "SELECT $1::" + value.type) + bind("", "", {value.text}, {}, {1}) + execute("") +
             bind("", "", {value.bytes}, {1}) + execute("") + sync,
         fmt::format("1 2 {} C(SELECT 1) 2 D({}) C(SELECT 1) Z(I)", row.summary(), value.text)});
  }
  expect_dialogue(exchanges);
}

}  // namespace
}  // namespace asofdb::wire

#include <gtest/gtest.h>

#include "tests/end_to_end/protocol/dialogue.h"

namespace asofdb::wire {
namespace {

TEST(SimpleQuery, ParsesEverythingFirstAndResolvesOneByOne) {
  expect_dialogue({
      {query("INSERT INTO t VALUES (1); COMMIT; SELEC"), "E(42601) Z(I)"},
      {query("SELECT a FROM t"), "T(a:23) C(SELECT 0) Z(I)"},
      {query("CREATE TEMP TABLE u (x int); SELECT x FROM u"),
       "C(CREATE TABLE) T(x:23) C(SELECT 0) Z(I)"},
  });
}

TEST(SimpleQuery, StatementsShareAnImplicitTransaction) {
  expect_dialogue({
      {query("INSERT INTO t VALUES (1); SELECT nothing"), "C(INSERT 0 1) E(42703) Z(I)"},
      {query("INSERT INTO t VALUES (2); COMMIT; INSERT INTO t VALUES (3); SELECT nothing"),
       "C(INSERT 0 1) N(25P01) C(COMMIT) C(INSERT 0 1) E(42703) Z(I)"},
      {query("INSERT INTO t VALUES (4); BEGIN"), "C(INSERT 0 1) C(BEGIN) Z(T)"},
      {query("SELECT nothing; ROLLBACK"), "E(42703) Z(E)"},
      {query("SELECT 1"), "E(25P02) Z(E)"},
      {query("COMMIT"), "C(ROLLBACK) Z(I)"},
      {query("SELECT a FROM t"), "T(a:23) D(2) C(SELECT 1) Z(I)"},
  });
}

TEST(SimpleQuery, EmptyText) {
  expect_dialogue({{query(""), "I Z(I)"}, {query(" ; /* a */ ; -- b"), "I Z(I)"}});
}

TEST(SimpleQuery, ErrorMayFollowTheDescription) {
  expect_dialogue({
      {query("INSERT INTO t VALUES (0)"), "C(INSERT 0 1) Z(I)"},
      {query("SELECT 1 / a AS q FROM t"), "T(q:23) E(22012) Z(I)"},
  });
}

TEST(SimpleQuery, Tags) {
  expect_dialogue({
      {query("INSERT INTO t VALUES (1), (2), (3)"), "C(INSERT 0 3) Z(I)"},
      {query("CREATE TEMP TABLE u AS SELECT * FROM t WHERE a > 1"), "C(SELECT 2) Z(I)"},
      {query("VALUES (1), (2)"), "T(column1:23) D(1) D(2) C(SELECT 2) Z(I)"},
      {query("UPDATE t SET a = 5 WHERE a > 1; DELETE FROM t"), "C(UPDATE 2) C(DELETE 3) Z(I)"},
      {query("TRUNCATE t"), "C(TRUNCATE TABLE) Z(I)"},
      {query("START TRANSACTION; END"), "C(START TRANSACTION) C(COMMIT) Z(I)"},
      {query("SHOW timezone"), "T(TimeZone:25) D(UTC) C(SHOW) Z(I)"},
      {query("UNLISTEN *; CLOSE ALL; RESET ALL"), "C(UNLISTEN) C(CLOSE CURSOR ALL) C(RESET) Z(I)"},
      {query("DISCARD ALL"), "C(DISCARD ALL) Z(I)"},
      {query("SELECT * FROM t"), "E(42P01) Z(I)"},
  });
}

TEST(SimpleQuery, ErrorPositionCountsCharacters) {
  RawClient client(protocol_server_port());
  client.log_in();
  client.send(query("SET application_name = ''; SELECT 'éé€', nothing"));
  client.receive_through('C');
  const RawMessage error = client.receive();
  EXPECT_EQ(error.field('P'), "42");
  EXPECT_EQ(error.field('S'), "ERROR");
  EXPECT_EQ(error.field('V'), "ERROR");
}

TEST(SimpleQuery, DescribesLiteralsAndModifiers) {
  expect_dialogue({{query("SELECT 'x' AS s, b, 1::numeric(10,2) AS n FROM t"),
                    "T(s:25,b:1043/12,n:1700/655366) C(SELECT 0) Z(I)"}});
}

TEST(SimpleQuery, BinaryCursorGivesBinaryRows) {
  expect_dialogue({{query("BEGIN; DECLARE c BINARY CURSOR FOR SELECT 7 AS a; FETCH c"),
                    "C(BEGIN) C(DECLARE CURSOR) T(a:23*) D(<00000007>) C(FETCH 1) Z(T)"}});
}

}  // namespace
}  // namespace asofdb::wire

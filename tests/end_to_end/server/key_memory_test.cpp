#include "tests/end_to_end/server/resident_memory.h"

// Under this limit, these keys are sorted in several runs, and their claims move to disk.
namespace asofdb {
namespace {

using KeyMemory = ResidentMemory;

constexpr const char* scattered_rows =
    "SELECT md5(i::text)::uuid, i FROM generate_series({}, {}) i";

TEST_F(KeyMemory, OneStatementLoadsKeysThatFollowTime) {
  client.run("CREATE TABLE t (k int, ts timestamp, PRIMARY KEY (k, ts))");
  EXPECT_EQ(client.run("INSERT INTO t SELECT i % 100, '2024-01-01'::timestamp + i * interval '1 s'"
                       " FROM generate_series(1, 300000) i"),
            "INSERT 0 300000");
  EXPECT_EQ(client.run("INSERT INTO t VALUES (1, '2024-01-02 00:00:01')"), "ERROR 23505");
  EXPECT_EQ(count_of("t WHERE k = 7 AND ts < '2024-01-02'"), "864");
}

TEST_F(KeyMemory, OneStatementLoadsScatteredKeys) {
  client.run("CREATE TABLE t (id uuid PRIMARY KEY, v int)");
  const std::string rows = fmt::format(scattered_rows, 1, 150'000);
  EXPECT_EQ(client.run("INSERT INTO t " + rows), "INSERT 0 150000");
  EXPECT_EQ(client.run("INSERT INTO t " + fmt::format(scattered_rows, 150'000, 160'000)),
            "ERROR 23505");
  EXPECT_EQ(client.run("SELECT v FROM t WHERE id = md5('123456')::uuid"), "123456");
}

TEST_F(KeyMemory, OneUpsertClaimsMoreKeysThanFit) {
  client.run("CREATE TABLE t (id bigint PRIMARY KEY)");
  EXPECT_EQ(client.run("INSERT INTO t SELECT i % 50000 FROM generate_series(1, 55000) i"
                       " ON CONFLICT DO NOTHING"),
            "INSERT 0 50000");
}

}  // namespace
}  // namespace asofdb

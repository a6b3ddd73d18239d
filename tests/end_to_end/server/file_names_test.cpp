#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/harness/pq_connection.h"

namespace asofdb {
namespace {

TEST(FileNames, ChooseParquetAndGzipButNotCsv) {
  const ScratchDirectory files;
  const TestServer server({"--file-dir", files.path()});
  const PqConnection client(server);
  // Enough that does not compress to fill several buffers.
  client.run("CREATE TABLE t AS SELECT i, md5(i::text) FROM generate_series(1, 30000) i");
  const std::pair<std::string, std::string> targets_and_starts[] = {
      {"'a.parquet'", "PAR1"},
      {"'b.PARQUET.gz'", "PAR1"},
      {"'c.parquet' (FORMAT csv)", "1,c4"},
      {"'d.csv'", "1\tc4"},
      {"'e.csv.gz' (FORMAT csv)", "\x1f\x8b"},
      {"'f.gz' (FORMAT binary)", "\x1f\x8b"}};
  for (const auto& [target, start] : targets_and_starts) {
    SCOPED_TRACE(target);
    EXPECT_EQ(client.run("COPY t TO " + target), "COPY 30000");
    EXPECT_TRUE(files.read(target.substr(1, target.rfind('\'') - 1)).starts_with(start));
    EXPECT_EQ(client.run(fmt::format("CREATE TEMP TABLE back (LIKE t) ON COMMIT DROP;"
                                     "COPY back FROM {};"
                                     "SELECT count(*) FROM back NATURAL JOIN t",
                                     target)),
              "30000");
  }
}

TEST(FileNames, TextInACsvFileGetsANotice) {
  const ScratchDirectory files;
  const TestServer server({"--file-dir", files.path()});
  const PqConnection client(server);
  int notices = 0;
  PQsetNoticeProcessor(
      client.raw(), [](void* count, const char*) { ++*static_cast<int*>(count); }, &notices);
  client.run("COPY (SELECT 1) TO 'a.csv' CSV; COPY (SELECT 1) TO 'a.csv' DELIMITER ','");
  EXPECT_EQ(notices, 0);
  client.run("COPY (SELECT 1) TO 'a.csv'");
  EXPECT_EQ(notices, 1);
}

}  // namespace
}  // namespace asofdb

#include <gtest/gtest.h>

#include "tests/end_to_end/harness/pq_connection.h"

namespace asofdb {
namespace {

TEST(BulkLoad, CopiesATableLargerThanMemoryInOrder) {
  const TestServer server({"--memory-limit", "64MB", "--threads", "4"});
  const PqConnection client(server);
  ASSERT_EQ(client.run("CREATE TABLE wide AS SELECT g, repeat('x', 2000) || g AS text "
                       "FROM generate_series(1, 120000) g"),
            "SELECT 120000");
  ASSERT_EQ(client.run("CREATE TABLE some_rows AS SELECT * FROM wide WHERE g % 4 = 0"),
            "SELECT 30000");
  EXPECT_EQ(
      client.run("SELECT count(*) FROM (SELECT g, row_number() OVER () AS n FROM some_rows) q "
                 "WHERE g = 4 * n"),
      "30000");
  EXPECT_EQ(client.run("DELETE FROM wide WHERE g % 2 = 0"), "DELETE 60000");
  EXPECT_EQ(client.run("VACUUM"), "VACUUM");
  EXPECT_EQ(client.run("SELECT count(*) FROM wide WHERE text = repeat('x', 2000) || g"), "60000");
}

}  // namespace
}  // namespace asofdb

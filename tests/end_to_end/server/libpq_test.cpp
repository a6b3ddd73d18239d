#include <gtest/gtest.h>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {
namespace {

void queue_statement(const PqConnection& client, const char* sql) {
  ASSERT_EQ(PQsendQueryParams(client.raw(), sql, 0, nullptr, nullptr, nullptr, nullptr, 0), 1);
}

// The summaries of a pipeline's results, up to its next synchronization point.
std::string results_through_sync(const PqConnection& client) {
  std::string summaries;
  while (const PqResult result{PQgetResult(client.raw()), &PQclear}) {
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_PIPELINE_SYNC) return summaries + "sync";
    summaries += (status == PGRES_PIPELINE_ABORTED ? "skipped" : summary_of(result.get())) + ", ";
    EXPECT_EQ(PQgetResult(client.raw()), nullptr);
  }
  return summaries;
}

TEST(Libpq, BinaryParametersAndResults) {
  const TestServer server;
  const PqConnection client(server);
  const std::string number = wire::int32(-2);
  const std::string bytes("a\0\xff", 3);
  const char* const values[] = {number.data(), bytes.data(), nullptr};
  const int lengths[] = {4, 3, 0};
  const int formats[] = {1, 1, 1};
  const auto select = [&](int result_format) {
    const PqResult result(PQexecParams(client.raw(), "SELECT $1::int * 3, $2::bytea, $3::date", 3,
                                       nullptr, values, lengths, formats, result_format),
                          &PQclear);
    return summary_of(result.get());
  };
  EXPECT_EQ(select(0), "-6|\\x6100ff|NULL");
  EXPECT_EQ(select(1), wire::int32(-6) + "|" + bytes + "|NULL");
}

TEST(Libpq, AnErrorUndoesAndSkipsOnlyItsPartOfAPipeline) {
  const TestServer server;
  const PqConnection client(server);
  client.run("CREATE TABLE t (a int PRIMARY KEY)");
  ASSERT_EQ(PQenterPipelineMode(client.raw()), 1);
  const std::vector<const char*> parts[] = {
      {"INSERT INTO t VALUES (1)", "SELECT count(*) FROM t"},
      {"INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (3)"},
      {"INSERT INTO t VALUES (4)", "SELECT a FROM t ORDER BY a"},
  };
  for (const std::vector<const char*>& part : parts) {
    for (const char* sql : part) queue_statement(client, sql);
    ASSERT_EQ(PQpipelineSync(client.raw()), 1);
  }
  EXPECT_EQ(results_through_sync(client), "INSERT 0 1, 1, sync");
  EXPECT_EQ(results_through_sync(client), "INSERT 0 1, ERROR 23505, skipped, sync");
  EXPECT_EQ(results_through_sync(client), "INSERT 0 1, 1;4, sync");
  EXPECT_EQ(PQexitPipelineMode(client.raw()), 1);
}

}  // namespace
}  // namespace asofdb

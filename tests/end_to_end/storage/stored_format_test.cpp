#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/process.h"
#include "tests/end_to_end/harness/test_server.h"

namespace asofdb {
namespace {

// Copies a kept directory to `directory`, and checks what it holds. If this fails, mend the
// program: never make the kept directory again.
void expect_kept_answers(const std::string& kept, const std::string& directory,
                         const std::string& database = "postgres") {
  std::filesystem::copy(kept + "/directory", directory, std::filesystem::copy_options::recursive);
  std::ostringstream answers;
  answers << std::ifstream(kept + "/answers.csv").rdbuf();
  EXPECT_EQ(run_asofdb({"check", "--data-dir", directory}).status, 0);
  const Finished queried = run_asofdb({"query", "--data-dir", directory, "-d", database, "--format",
                                       "csv", "-f", kept + "/queries.sql"});
  EXPECT_EQ(queried.status, 0) << queried.errors;
  EXPECT_EQ(queried.output, answers.str());
}

Finished query_in(const std::string& directory, const std::string& sql) {
  return run_asofdb({"query", "--data-dir", directory, "--format", "csv", "-c", sql});
}

TEST(StoredFormat, VersionOneStillOpens) {
  const ScratchDirectory scratch;
  const std::string directory = scratch.path() + "/data";
  expect_kept_answers("tests/data/format_1", directory);
  EXPECT_EQ(query_in(directory, "SELECT upper('é'), current_setting('lc_ctype')").output,
            "upper,current_setting\né,C\n");
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"INSERT INTO market.trades (id, ts) VALUES (4, now())", "trades_pkey"},
      {"INSERT INTO market.trades (ts, sym) VALUES (now(), '')", "trades_sym_check"},
      {"INSERT INTO market.trades DEFAULT VALUES", "not-null"},
      {"INSERT INTO kinds DEFAULT VALUES", "kinds_trade_key"},
      {"DROP TABLE market.trades", "depend"},
  };
  for (const auto& [sql, words] : refusals) {
    EXPECT_NE(query_in(directory, sql).errors.find(words), std::string::npos) << sql;
  }
}

TEST(StoredFormat, CommitsOnlyInTheLogOfVersionOneKeepTheirTiesKeysAndViews) {
  const ScratchDirectory scratch;
  const std::string directory = scratch.path() + "/data";
  const std::string kept = "tests/data/format_1_logged";
  expect_kept_answers(kept, directory, "market");
  const auto query = [&](const char* flag, const std::string& text) {
    return run_asofdb(
        {"query", "--data-dir", directory, "-d", "market", "--format", "csv", flag, text});
  };
  // In a block, in the log, and given by an update.
  for (const char* row : {"(77, 'D', 0, 0)", "(9003, 'D', 0, 0)", "(0, 'B', 0, -3001)"}) {
    EXPECT_NE(query("-c", std::string("INSERT INTO quotes VALUES ") + row).errors.find("duplicate"),
              std::string::npos)
        << row;
  }
  const std::string answers = query("-f", kept + "/queries.sql").output;
  EXPECT_EQ(query("-c", "BEGIN; INSERT INTO quotes VALUES (8997, 'B', 0, 3001); ROLLBACK").status,
            0);
  EXPECT_EQ(query("-c", "VACUUM FULL").status, 0);
  EXPECT_EQ(query("-f", kept + "/queries.sql").output, answers);
}

// That release took timestamp(9) for timestamp(6), and stored SQL as it was written.
TEST(StoredFormat, NineDigitsOfVersionOneStayMicroseconds) {
  const ScratchDirectory scratch;
  const std::string directory = scratch.path() + "/data";
  expect_kept_answers("tests/data/format_1_nine_digits", directory);
  EXPECT_EQ(query_in(directory, "ALTER TABLE ticks ADD exact timestamp(9); CHECKPOINT").status, 0);
  const Finished indexes =
      query_in(directory, "SELECT indexdef FROM pg_indexes WHERE indexname = 'by_time'");
  EXPECT_NE(indexes.output.find("(6)"), std::string::npos) << indexes.output;
  EXPECT_EQ(indexes.output.find("(9)"), std::string::npos) << indexes.output;
  EXPECT_EQ(query_in(directory,
                     "INSERT INTO ticks (exact) VALUES ('2025-01-01 00:00:00.0000007') "
                     "RETURNING spelled, exact")
                .output,
            "spelled,exact\n2025-01-01 00:00:00.000001,2025-01-01 00:00:00.0000007\n");
}

TEST(StoredFormat, ForeignKeysOfVersionOneAreNotValid) {
  const ScratchDirectory scratch;
  const std::string directory = scratch.path() + "/data";
  expect_kept_answers("tests/data/format_1_foreign_keys", directory);
  const std::string is_valid = "SELECT convalidated FROM pg_constraint WHERE contype = 'f'";
  const std::string validate = "ALTER TABLE child VALIDATE CONSTRAINT child_parent_fkey";
  EXPECT_EQ(query_in(directory, is_valid).output, "convalidated\nf\n");
  for (const std::string& sql : {validate, std::string("INSERT INTO child VALUES (4, 3)")}) {
    EXPECT_NE(query_in(directory, sql).errors.find("Key (parent)=(3)"), std::string::npos) << sql;
  }
  const std::string mend = "DELETE FROM parent WHERE id = 1; DELETE FROM child WHERE id = 3; ";
  EXPECT_EQ(query_in(directory, mend + validate).status, 0);
  EXPECT_EQ(query_in(directory, is_valid).output, "convalidated\nt\n");
  EXPECT_EQ(query_in(directory, "TABLE child").output, "id,parent\n2,2\n");
}

// The older release would open such a file, and overlook that the view is a barrier.
TEST(StoredFormat, NewCommitsNeverJoinAFileOfVersionOne) {
  namespace fs = std::filesystem;
  TestServer server;
  server.stop(SIGTERM);
  fs::remove_all(server.data_dir());
  fs::copy("tests/data/format_1/directory", server.data_dir(), fs::copy_options::recursive);
  server.start();
  PqConnection(server).run("CREATE VIEW made_later WITH (security_barrier) AS SELECT 7");
  server.stop(SIGKILL);

  constexpr size_t version_at = 8;
  int holders = 0;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(server.data_dir())) {
    if (!file.is_regular_file()) continue;
    std::ostringstream contents;
    contents << std::ifstream(file.path()).rdbuf();
    if (contents.view().find("made_later") == std::string_view::npos) continue;
    ++holders;
    EXPECT_GT(contents.view()[version_at], 1) << file.path();
  }
  EXPECT_GT(holders, 0);

  server.start();
  EXPECT_EQ(PqConnection(server).run("SELECT count(*) FROM made_later, bulk"), "10000");
}

TEST(StoredFormat, VersionTwoStillOpens) {
  const ScratchDirectory scratch;
  const std::string directory = scratch.path() + "/data";
  expect_kept_answers("tests/data/format_2", directory);
  EXPECT_NE(
      query_in(directory, "INSERT INTO wallet (wei) VALUES (1e70 + 1)").errors.find("wallet_pkey"),
      std::string::npos);
}

}  // namespace
}  // namespace asofdb

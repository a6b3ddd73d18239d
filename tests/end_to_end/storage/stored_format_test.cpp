#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/end_to_end/harness/process.h"

namespace asofdb {
namespace {

// Copies a kept directory to `directory`, and checks what it holds. If this fails, mend the
// program: never make the kept directory again.
void expect_kept_answers(const std::string& kept, const std::string& directory) {
  std::filesystem::copy(kept + "/directory", directory, std::filesystem::copy_options::recursive);
  std::ostringstream answers;
  answers << std::ifstream(kept + "/answers.csv").rdbuf();
  EXPECT_EQ(run_asofdb({"check", "--data-dir", directory}).status, 0);
  const Finished queried = run_asofdb(
      {"query", "--data-dir", directory, "--format", "csv", "-f", kept + "/queries.sql"});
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

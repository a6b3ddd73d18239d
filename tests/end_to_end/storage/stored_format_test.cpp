#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/end_to_end/harness/process.h"

namespace asofdb {
namespace {

// The directory was written by the first release. If this fails, mend the program: never make the
// directory again.
TEST(StoredFormat, VersionOneStillOpens) {
  const std::string kept = "tests/data/format_1";
  const ScratchDirectory scratch;
  const std::string directory = scratch.path() + "/data";
  std::filesystem::copy(kept + "/directory", directory, std::filesystem::copy_options::recursive);
  std::ostringstream answers;
  answers << std::ifstream(kept + "/answers.csv").rdbuf();
  const auto run = [&](const std::string& flag, const std::string& sql) {
    return run_asofdb({"query", "--data-dir", directory, "--format", "csv", flag, sql});
  };

  EXPECT_EQ(run_asofdb({"check", "--data-dir", directory}).status, 0);
  const Finished queried = run("-f", kept + "/queries.sql");
  EXPECT_EQ(queried.status, 0) << queried.errors;
  EXPECT_EQ(queried.output, answers.str());
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"INSERT INTO market.trades (id, ts) VALUES (4, now())", "trades_pkey"},
      {"INSERT INTO market.trades (ts, sym) VALUES (now(), '')", "trades_sym_check"},
      {"INSERT INTO market.trades DEFAULT VALUES", "not-null"},
      {"INSERT INTO kinds DEFAULT VALUES", "kinds_trade_key"},
      {"DROP TABLE market.trades", "depend"},
  };
  for (const auto& [sql, words] : refusals) {
    EXPECT_NE(run("-c", sql).errors.find(words), std::string::npos) << sql;
  }
}

}  // namespace
}  // namespace asofdb

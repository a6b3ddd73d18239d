#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tests/end_to_end/server/resident_memory.h"

namespace asofdb {
namespace {

std::string numbered_list(const char* item, int count) {
  std::string list;
  for (int i = 0; i < count; ++i) list += (i > 0 ? ", " : "") + fmt::format(fmt::runtime(item), i);
  return list;
}

TEST_F(ResidentMemory, AWideRowIsRefusedBeforeItIsCopied) {
  const std::string row = "SELECT " + numbered_list("s AS c{}", 500) + " FROM one";
  for (const std::string& sql :
       {"CREATE TABLE w AS " + row, "SELECT * FROM (" + row + " OFFSET 0) w ORDER BY random()",
        "SELECT * FROM (VALUES (0, 1)) l (k, t) ASOF JOIN (SELECT *, length(c0) % 2 AS k, "
        "length(c0) % 2 AS t FROM (" +
            row + ") w OFFSET 0) r USING (k, t)"}) {
    EXPECT_EQ(client.run(sql), "ERROR 53200") << sql.substr(0, 40);
  }
  EXPECT_EQ(client.run("CREATE TABLE w AS SELECT " + numbered_list("s AS c{}", 30) + " FROM one"),
            "SELECT 1");
}

// The sanitizers' allocators are not watched.
#ifndef ASOFDB_SANITIZED
TEST_F(ResidentMemory, WhatFunctionsAndEncodersBuildIsCharged) {
  const std::string row = "SELECT " + numbered_list("s AS c{}", 500) + " FROM one";
  EXPECT_EQ(client.run(row), "ERROR 53200");
  EXPECT_EQ(client.copy_out("COPY (" + row + ") TO STDOUT"), "ERROR 53200");
  EXPECT_EQ(client.run("SELECT " + numbered_list("repeat('x', 200000 + {})", 140)), "ERROR 53200");
  // Many small strings, none of which is large enough to be noticed alone.
  EXPECT_EQ(count_of("jsonb_array_elements(('[' || repeat('[[],[]],', 400000) || '1]')::jsonb)"),
            "ERROR 53200");
}
#endif

TEST_F(ResidentMemory, SetsAreTakenApartABatchAtATime) {
  EXPECT_EQ(count_of("string_to_table(repeat('x', 2000000), NULL)"), "2000000");
  EXPECT_EQ(count_of("json_array_elements(('[' || repeat('1,', 1000000) || '1]')::json)"),
            "1000001");
  EXPECT_EQ(count_of("json_each(('{' || repeat('\"\":1,', 400000) || '\"\":1}')::json)"), "400001");
  EXPECT_EQ(count_of("unnest(array_fill(true, ARRAY[2000000])) WITH ORDINALITY"), "2000000");
}

TEST_F(ResidentMemory, TheTablesOfACubeShareTheirWorkingMemory) {
  const auto cube = [](const char* key) {
    return "(SELECT 1 FROM (SELECT " + numbered_list(key, 9) +
           " FROM generate_series(0, 2047) i) t GROUP BY CUBE (" + numbered_list("k{}", 9) + ")) c";
  };
  // In a group, each of nine keys is 0, 1 or left out.
  EXPECT_EQ(count_of(cube("(i >> {0} & 1) * 10000000000 AS k{0}")), "19683");
  EXPECT_EQ(count_of(cube("i * 10000000000 + {0} AS k{0}")), "ERROR 53200");
}

TEST_F(ResidentMemory, ManyShortTailsAreSealedOnceTheyPassTheirShare) {
  // Together they take more than a sixteenth of the limit, and less than makes a checkpoint due.
  constexpr int tables = 28;
  const auto block_count = [&] {
    const std::filesystem::directory_iterator files(server.data_dir() + "/blocks");
    return std::distance(begin(files), end(files));
  };
  const auto before = block_count();
  for (int i = 0; i < tables; ++i) {
    if (i == tables / 2) EXPECT_EQ(block_count(), before);
    ASSERT_EQ(
        client.run(fmt::format("CREATE TABLE t{} AS SELECT left(s, 100000) AS s FROM one", i)),
        "SELECT 1");
  }
  EXPECT_TRUE(eventually([&] { return block_count() >= before + tables / 3; }));
  for (int i = 0; i < tables; ++i) {
    EXPECT_EQ(client.run(fmt::format("SELECT count(*) FROM t{} WHERE s = repeat('x', 100000)", i)),
              "1");
  }
}

}  // namespace
}  // namespace asofdb

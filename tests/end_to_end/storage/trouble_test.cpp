#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <set>
#include <sstream>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/raw_client.h"

// A full disk, a damaged file, and data that must be gone.
namespace asofdb {
namespace {

class Trouble : public testing::Test {
 protected:
  std::string run(const std::string& sql) const { return client->run(sql); }
  std::string message_of(const std::string& sql) const {
    return PQresultErrorMessage(client->execute(sql).get());
  }
  void restart(int signal, const std::function<void()>& meanwhile = [] {}) {
    server.stop(signal);
    meanwhile();
    server.start();
    client.emplace(server);
  }

  std::set<std::string> part_files() const {
    std::set<std::string> paths;
    for (const auto& file : std::filesystem::directory_iterator(server.data_dir() + "/blocks")) {
      paths.insert(file.path());
    }
    return paths;
  }
  std::string health() const {
    const RawClient probe(server.logged_port("serving metrics on"));
    probe.send("GET /healthz HTTP/1.1\r\n\r\n");
    return probe.receive_bytes(1 << 16).substr(sizeof "HTTP/1.1", 3);
  }
  void limit_file_size(rlim_t bytes) {
    rlimit limit{};
    ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    ASSERT_EQ(prlimit(server.process().id(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  const ScratchDirectory files;
  TestServer server{
      {"--metrics-port", "0", "--file-dir", files.path(), "--debug-block-rows", "1024"}};
  std::optional<PqConnection> client{server};
};

bool any_file_holds(const std::string& directory, std::string_view text) {
  for (const auto& file : std::filesystem::recursive_directory_iterator(directory)) {
    std::ostringstream contents;
    if (file.is_regular_file()) contents << std::ifstream(file.path()).rdbuf();
    if (contents.view().find(text) != std::string_view::npos) return true;
  }
  return false;
}

TEST_F(Trouble, AFullDiskShowsAndHasAWayOut) {
  for (const char* table : {"a", "b", "c"}) {
    ASSERT_EQ(run(fmt::format("CREATE TABLE {} AS SELECT g, md5(g::text) AS hash "
                              "FROM generate_series(1, 4000) g",
                              table)),
              "SELECT 4000");
  }
  ASSERT_EQ(run("CREATE TABLE old (ts date) WITH (time_column = 'ts');"
                "INSERT INTO old SELECT '2000-01-01' FROM generate_series(1, 4000)"),
            "INSERT 0 4000");
  const std::string load = "INSERT INTO a SELECT g, md5(g::text) FROM generate_series(1, 4000) g";
  limit_file_size(32 << 10);
  EXPECT_EQ(run(load), "ERROR 53100");
  EXPECT_EQ(health(), "503");
  EXPECT_EQ(server.metric("disk_full"), 1);
  EXPECT_EQ(run("INSERT INTO a VALUES (0, repeat('x', 20000))"), "ERROR 53100");

  EXPECT_EQ(run("DELETE FROM a"), "DELETE 4000");
  EXPECT_EQ(run("TRUNCATE b"), "TRUNCATE TABLE");
  EXPECT_EQ(run("DROP TABLE c"), "DROP TABLE");
  EXPECT_EQ(run("ALTER TABLE old SET (retention = '1 day')"), "ALTER TABLE");
  EXPECT_TRUE(eventually([&] { return part_files().empty(); }));
  EXPECT_EQ(health(), "503");

  limit_file_size(RLIM_INFINITY);
  EXPECT_TRUE(eventually([&] { return health() == "200"; }));
  EXPECT_EQ(server.metric("disk_full"), 0);
  EXPECT_EQ(run(load), "INSERT 0 4000");
  restart(SIGKILL);
  EXPECT_EQ(run("SELECT count(*) FROM (TABLE a UNION ALL TABLE b) q"), "4000");
}

// Three parts of four blocks, with a row for each minute.
class DamagedTable : public Trouble {
 protected:
  void SetUp() override {
    ASSERT_EQ(run(R"(CREATE TABLE "Ticks" AS SELECT md5(g::text) AS hash, g,
                     timestamp '2026-01-01' + g * interval '1 min' AS ts
                     FROM generate_series(0, 12287) g)"),
              "SELECT 12288");
    ASSERT_EQ(run("CREATE TABLE other (a int)"), "CREATE TABLE");
    ASSERT_EQ(part_files().size(), 3U);
    second_part = *std::next(part_files().begin());
  }

  // The lost rows are `count` from `first` on.
  void expect_way_out(int first, int count) {
    const std::string span = fmt::format(
        R"({} rows of table public."Ticks" with ts from {})", count,
        run(fmt::format("SELECT (t + {} * i) || ' to ' || (t + {} * i) "
                        "FROM (VALUES (timestamp '2026-01-01', interval '1 min')) v (t, i)",
                        first, first + count - 1)));
    const std::string read_all = R"(SELECT sum(g) FROM "Ticks" WHERE hash = md5(g::text))";
    for (const std::string& sql : {read_all, std::string("CALL backup('refused')")}) {
      const std::string message = message_of(sql);
      EXPECT_NE(message.find(span), std::string::npos) << message;
      EXPECT_NE(message.find(R"(CALL drop_damaged_rows('public."Ticks"'))"), std::string::npos);
    }
    restart(SIGTERM, [&] {
      const Finished check = run_asofdb({"check", "--data-dir", server.data_dir()});
      EXPECT_EQ(check.status, 1);
      EXPECT_NE(check.errors.find(span), std::string::npos) << check.errors;
    });

    EXPECT_EQ(run(R"(CALL drop_damaged_rows('"Ticks"'))"), "CALL");
    restart(SIGKILL);
    EXPECT_EQ(run(read_all),
              std::to_string(12287 * 12288 / 2 - (2 * first + count - 1) * count / 2));
    EXPECT_EQ(run("CALL backup('whole')"), "CALL");
    EXPECT_EQ(run_asofdb({"check", "--data-dir", files.path() + "/whole"}).status, 0);
    EXPECT_EQ(run("VACUUM"), "VACUUM");
  }

  // In the hashes of whichever block comes first in the file, which are most of it.
  void damage_second_part() {
    restart(SIGTERM, [&] {
      std::fstream file(second_part, std::ios::in | std::ios::out | std::ios::binary);
      file.seekp(1000) << "damage";
    });
  }

  std::string second_part;
};

TEST_F(DamagedTable, LosesOneBlockToABadByte) {
  damage_second_part();
  int first = 4096;
  while (first < 8192 &&
         run(fmt::format(R"(SELECT length(hash) FROM "Ticks" WHERE g = {})", first)) == "32") {
    first += 1024;
  }
  expect_way_out(first, 1024);
}

TEST_F(DamagedTable, LosesOnePartToAMissingFile) {
  restart(SIGTERM, [&] { std::filesystem::remove(second_part); });
  expect_way_out(4096, 4096);
}

TEST_F(DamagedTable, HoldsUpNoOtherPartOrTable) {
  damage_second_part();
  EXPECT_EQ(run(R"(DELETE FROM "Ticks" WHERE g % 4 = 0)"), "DELETE 3072");
  EXPECT_EQ(run("INSERT INTO other VALUES (1)"), "INSERT 0 1");
  EXPECT_EQ(run("CHECKPOINT"), "CHECKPOINT");
  EXPECT_EQ(run("SELECT table_name, sum(row_count), sum(deleted_rows) FROM asofdb_blocks "
                "WHERE column_name IN ('g', 'a') GROUP BY 1 ORDER BY 1"),
            "Ticks|10240|1024;other|1|0");
  EXPECT_EQ(run("VACUUM"), "ERROR XX001");
  EXPECT_EQ(server.metric("checkpoints_total"), 2);
}

TEST_F(DamagedTable, IsGivenUpOnlyByItsOwner) {
  damage_second_part();
  ASSERT_EQ(run("CREATE USER guest; CREATE VIEW v AS TABLE other"), "CREATE VIEW");
  const std::string drop = R"(CALL drop_damaged_rows('"Ticks"'))";
  EXPECT_EQ(PqConnection(server, "user=guest").run(drop), "ERROR 42501");
  EXPECT_EQ(PqConnection(server).run("BEGIN; " + drop), "ERROR 25001");
  EXPECT_EQ(run("CALL drop_damaged_rows('v')"), "ERROR 42809");
  EXPECT_EQ(run("CALL drop_damaged_rows(NULL)"), "ERROR 42P01");
  EXPECT_EQ(run("CALL drop_damaged_rows('other')"), "CALL");
  EXPECT_EQ(run(R"(SELECT count(*) FROM "Ticks")"), "12288");
}

// Each secret is the greatest value of its column, and so also among its bounds.
TEST_F(Trouble, VacuumFullLeavesNoTrace) {
  const std::vector<std::string> secrets = {"z-deleted-Qx81", "z-overwritten-Kp27", "z-column-Vm55",
                                            "z-default-Hd09", "z-tail-Wn63",        "z-table-Jb44"};
  for (const char* sql :
       {"CREATE TABLE t (id int, a text UNIQUE, b text, c text)",
        ("INSERT INTO t SELECT g, s, s, s FROM generate_series(3, 3000) g, format('%s', g) s "
         "UNION ALL "
         "VALUES (1, 'z-deleted-Qx81', '', ''), (2, '', 'z-overwritten-Kp27', 'z-column-Vm55')"),
        "ALTER TABLE t ADD d text DEFAULT 'z-default-Hd09'", "CHECKPOINT",
        "INSERT INTO t (id, a) VALUES (0, 'z-tail-Wn63'), (-1, 'stays')",
        "CREATE TABLE gone AS SELECT 'z-table-Jb44'", "DELETE FROM t WHERE id IN (0, 1)",
        "UPDATE t SET b = 'new' WHERE id = 2", "ALTER TABLE t DROP c, DROP d", "DROP TABLE gone"}) {
    ASSERT_EQ(run(sql).find("ERROR"), std::string::npos) << sql;
  }
  for (const std::string& secret : secrets) {
    EXPECT_TRUE(any_file_holds(server.data_dir(), secret)) << secret;
  }
  const PqConnection idle(server);
  ASSERT_EQ(idle.run("BEGIN; SELECT count(*) FROM t"), "3000");
  ASSERT_EQ(run("VACUUM FULL t"), "VACUUM");
  for (const std::string& secret : secrets) {
    EXPECT_FALSE(any_file_holds(server.data_dir(), secret)) << secret;
  }
  ASSERT_EQ(run("CALL backup('later')"), "CALL");
  for (const std::string& secret : secrets) EXPECT_FALSE(any_file_holds(files.path(), secret));
}

TEST_F(Trouble, VacuumClearsTheLogOfTheLastTable) {
  ASSERT_EQ(run("CREATE TABLE gone AS SELECT 'z-table-Jb44'"), "SELECT 1");
  ASSERT_EQ(run("DROP TABLE gone"), "DROP TABLE");
  EXPECT_TRUE(any_file_holds(server.data_dir(), "z-table-Jb44"));
  ASSERT_EQ(run("VACUUM FULL"), "VACUUM");
  EXPECT_FALSE(any_file_holds(server.data_dir(), "z-table-Jb44"));
}

TEST_F(Trouble, ACursorHoldsOnlyTheTablesThatItReads) {
  ASSERT_EQ(run("CREATE TABLE a AS SELECT generate_series(1, 4000) AS g"), "SELECT 4000");
  const std::set<std::string> files_of_a = part_files();
  ASSERT_EQ(run("CREATE TABLE b AS TABLE a"), "SELECT 4000");
  const PqConnection reader(server);
  ASSERT_EQ(reader.run("BEGIN; DECLARE c CURSOR FOR TABLE a; FETCH c"), "1");
  ASSERT_EQ(run("DELETE FROM a; DROP TABLE b"), "DROP TABLE");
  ASSERT_EQ(run("CHECKPOINT"), "CHECKPOINT");
  EXPECT_EQ(part_files(), files_of_a);
  EXPECT_EQ(reader.run("MOVE 3998 IN c; FETCH c"), "4000");
  EXPECT_EQ(reader.run("COMMIT"), "COMMIT");
  EXPECT_TRUE(eventually([&] { return part_files().empty(); }));
}

}  // namespace
}  // namespace asofdb

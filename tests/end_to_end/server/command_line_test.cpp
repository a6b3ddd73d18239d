#include <gtest/gtest.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {
namespace {

const std::string awkward_values = R"(
    SELECT * FROM (VALUES (1, 'plain', 1.50, true), (NULL, '', NULL, false),
        (-20, 'a,"b"', 'NaN', NULL), (3, E'two\nlines', 0, true), (4, '\.', 1, true),
        (5, E'wide 漢字\ttab', 2, true)) v(n, "odd, name", amount, flag))";

void expect_contains(const std::string& text, const std::string& part) {
  EXPECT_NE(text.find(part), std::string::npos) << part << " is not in:\n" << text;
}

TEST(Query, PrintsAsPsqlDoes) {
  const TestServer server;
  const std::pair<std::string, std::string> formats[] = {{"table", "aligned"}, {"csv", "csv"}};
  for (const auto& [ours, theirs] : formats) {
    for (const std::string& sql : {awkward_values, std::string("SELECT 1 AS a WHERE false"),
                                   std::string("SELECT FROM generate_series(1, 2)"),
                                   std::string("SELECT E'a\\nb' AS last")}) {
      Process psql({"psql", "-X", "-h", "127.0.0.1", "-p", std::to_string(server.port()), "-U",
                    "postgres", "-P", "format=" + theirs, "-c", sql},
                   "", {"PGCLIENTENCODING=UTF8"});
      ASSERT_EQ(psql.wait(), 0) << psql.errors();
      EXPECT_EQ(run_asofdb({"query", "--format", ours, "-c", sql}).output, psql.output());
    }
  }
}

TEST(Query, PrintsJson) {
  const Finished query = run_asofdb(
      {"query", "--format", "json", "-c",
       R"(SELECT 1.50 AS n, 'NaN'::float8 AS x, true AS b, 'q"' AS s, '[1]'::json AS j, NULL AS z)",
       "-c", "SELECT generate_series(1, 2) AS g; SELECT WHERE false"});
  EXPECT_EQ(query.output,
            "[\n{\"n\":1.50,\"x\":\"NaN\",\"b\":true,\"s\":\"q\\\"\",\"j\":[1],\"z\":null}\n]\n"
            "[\n{\"g\":1},\n{\"g\":2}\n]\n[]\n");
}

TEST(Query, ScriptsRunStatementByStatementUntilAnError) {
  const ScratchDirectory home;
  const std::string data = home.path() + "/data";
  const std::string script = R"(CREATE TABLE t (a text); -- no; end
      INSERT INTO t VALUES ('a;'), (E'b\';'), ($x$c;$$$x$); /* ; /* ; */ ; */
      COPY t FROM stdin;
it's; data
\.
      SELECT 1,
        nothing;
      DROP TABLE t;)";
  const Finished failed =
      run_asofdb({"query", "--data-dir", data, "-f", home.write("s.sql", script)});
  EXPECT_EQ(failed.status, 1);
  EXPECT_EQ(failed.output, "CREATE TABLE\nINSERT 0 3\nCOPY 1\n");
  expect_contains(failed.errors, "42703");
  expect_contains(failed.errors, "LINE 7:         nothing;\n                ^");
  EXPECT_EQ(run_asofdb({"query", "--data-dir", data, "--format", "csv"}, "TABLE t").output,
            "a\na;\nb';\nc;$$\nit's; data\n");
}

TEST(Query, AScriptsErrorNamesItsLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"SELECT 1;\n\n-- a remark\nSELECT\n  1 / 0;\n", "CONTEXT:  line 5 of the script"},
      {"SELECT 1;\nSELECT 1 / 0\n\n", "CONTEXT:  line 2 of the script"},
      {"CREATE TABLE t (a int);\nCOPY t FROM stdin;\n1\nx\n", "\"x\"\nline 2 of the script"},
      {"SELECT 1;\n-- caf\xE9\nSELECT 2;", "UTF-8.\nCONTEXT:  line 2 of the script"},
      {std::string("\xFF\xFES\0", 4), "UTF-8.\nCONTEXT:  line 1 of the script"},
      {"SELECT 1;\n\\set a 1\n", "\\set is not supported (SQLSTATE 0A000)\nCONTEXT:  line 2"},
      {"SELECT\u00A0a;", "no-break space"},
  };
  for (const auto& [script, report] : cases) {
    const Finished query = run_asofdb({"query"}, script);
    EXPECT_EQ(query.status, 1) << script;
    expect_contains(query.errors, report);
  }
}

TEST(Query, RunsTheOutputOfPgDump) {
  const TestServer server;
  PqConnection(server).run(R"(CREATE TABLE t AS SELECT '\restrict' AS a)");
  Process dump(
      {"pg_dump", "-h", "127.0.0.1", "-p", std::to_string(server.port()), "-U", "postgres"});
  ASSERT_EQ(dump.wait(), 0) << dump.errors();
  const Finished query = run_asofdb({"query", "--format", "csv"}, dump.output() + "TABLE public.t");
  EXPECT_TRUE(query.output.ends_with("a\n\\restrict\n")) << query.output << query.errors;
}

TEST(Query, CopiesThroughStandardStreamsAndFiles) {
  const ScratchDirectory home;
  const std::string file = home.path() + "/t.csv";
  const Finished query =
      run_asofdb({"query", "--format", "csv", "-c", "CREATE TABLE t (a int, b text)", "-c",
                  "COPY t FROM STDIN CSV", "-c", "COPY t TO '" + file + "' CSV HEADER", "-c",
                  "COPY t FROM '" + file + "' CSV HEADER", "-c", "COPY t TO STDOUT"},
                 "1,x\n");
  EXPECT_EQ(query.output, "1\tx\n1\tx\n") << query.errors;
  EXPECT_EQ(home.read("t.csv"), "a,b\n1,x\n");
}

TEST(Query, ShowsProgressOnlyOnATerminal) {
  const std::string slow = "SELECT pg_sleep(2)";
  Process piped({asofdb_binary(), "query", "-c", slow});
  Process terminal({"script", "-qec", asofdb_binary() + " query -c '" + slow + "'", "/dev/null"});
  EXPECT_EQ(terminal.wait(), 0);
  expect_contains(terminal.output(), "running for ");
  expect_contains(terminal.output(), "\r\x1b[K pg_sleep");
  EXPECT_EQ(piped.wait(), 0);
  EXPECT_EQ(piped.errors(), "");
}

TEST(Check, TellsSoundFromDamagedAndBusy) {
  TestServer server;
  PqConnection(server).run("CREATE TABLE t AS SELECT md5(g::text) FROM generate_series(1, 9000) g");
  const std::vector<std::string> check = {"check", "--data-dir", server.data_dir()};
  EXPECT_EQ(run_asofdb(check).status, 1);
  EXPECT_EQ(run_asofdb({"query", "--data-dir", server.data_dir(), "-c", "SELECT 1"}).status, 1);
  ASSERT_EQ(server.stop(SIGTERM), 0);
  EXPECT_EQ(run_asofdb(check).output, "ok: 1 tables, 1 blocks, 9000 rows\n");

  const std::filesystem::path part =
      *std::filesystem::directory_iterator(server.data_dir() + "/blocks");
  resize_file(part, file_size(part) / 2);
  const Finished damaged = run_asofdb(check);
  EXPECT_EQ(damaged.status, 1);
  expect_contains(damaged.errors, part.filename());
}

TEST(Configuration, FlagsBeatVariablesBeatTheFile) {
  const ScratchDirectory home;
  const std::string file = home.write(
      "a.toml",
      "threads = 1\nmemory_limit = '100MB'\nspill_limit = '1GB'\n[settings]\nTimeZone = 'CET'");
  const Finished query =
      run_asofdb({"query", "--config", file, "--threads", "3", "--format", "csv", "-c",
                  "SHOW threads; SHOW memory_limit; SHOW spill_limit; SHOW TimeZone"},
                 "", {"ASOFDB_THREADS=2", "ASOFDB_MEMORY_LIMIT=200MB"});
  EXPECT_EQ(query.output, "threads\n3\nmemory_limit\n200MB\nspill_limit\n1GB\nTimeZone\nCET\n");
  EXPECT_EQ(
      run_asofdb({"query", "--config", "config/asofdb.toml", "--data-dir", home.path(), "-c", ""})
          .status,
      0);
}

TEST(Configuration, ADataDirectoryThatIsEmptyOrUnexpandedIsRefused) {
  const ScratchDirectory home;
  for (const std::string path : {"", " ", "~", "~/data"}) {
    const std::string file = home.write("a.toml", "data_dir = '" + path + "'");
    for (const Finished& run : {run_asofdb({"query", "--data-dir", path}, "SELECT 1"),
                                run_asofdb({"check", "--data-dir", path}),
                                run_asofdb({"query"}, "SELECT 1", {"ASOFDB_DATA_DIR=" + path}),
                                run_asofdb({"query", "--config", file}, "SELECT 1")}) {
      EXPECT_EQ(run.status, 1) << path;
      expect_contains(run.errors, "for data_dir");
    }
  }
  EXPECT_NE(run_asofdb({"query", "--data-dir=", "-c", "SELECT 1"}).status, 0);
  EXPECT_EQ(run_asofdb({"query", "--config", "", "-c", "SELECT 1"}).status, 2);
}

TEST(Configuration, AReloadNamesWhatItCouldNotApply) {
  const ScratchDirectory home;
  TestServer server({"--config", home.write("a.toml", "[settings]\nlock_timeout = '1s'")});
  home.write("a.toml", "log_level = 'debug'\nlogin_timeout = 9\n[settings]\nstatement_timeout = 5");
  server.process().signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return server.log().find("reloaded") != std::string::npos; }));
  for (const std::string key : {"login_timeout", "statement_timeout", "lock_timeout"}) {
    expect_contains(server.log(), "could not apply the change to " + key);
  }
  for (const std::string key : {"log_level", "max_connections", "port"}) {
    EXPECT_EQ(server.log().find("change to " + key), std::string::npos) << server.log();
  }
}

// The server waits in its start-up for as long as nobody writes its configuration file.
TEST(Signals, AreHandledDuringStartUp) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const ScratchDirectory home;
    const std::string file = home.path() + "/a.toml";
    ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
    Process server(
        {asofdb_binary(), "serve", "--data-dir", home.path() + "/data", "--config", file});
    ASSERT_TRUE(eventually([&] {
      const std::filesystem::directory_iterator threads("/proc/" + std::to_string(server.id()) +
                                                        "/task");
      return std::distance(threads, {}) > 2;
    }));
    server.signal(signal);
    if (signal == SIGHUP) server.signal(SIGTERM);
    EXPECT_EQ(server.wait(), 0) << signal;
  }
}

TEST(Query, SaysWhenItRollsBackAnOpenTransaction) {
  expect_contains(run_asofdb({"query"}, "BEGIN; CREATE TABLE t (a int);").errors, "rolled back");
  EXPECT_EQ(run_asofdb({"query"}, "BEGIN; CREATE TABLE t (a int); COMMIT").errors, "");
}

TEST(Query, SaysWhenItCreatesADatabase) {
  const ScratchDirectory home;
  const std::vector<std::string> command = {"query", "--data-dir", home.path(), "-c", "SELECT 1"};
  expect_contains(run_asofdb(command).errors, "created a new database in \"" + home.path());
  EXPECT_EQ(run_asofdb(command).errors, "");
  EXPECT_EQ(run_asofdb({"query", "-c", "SELECT 1"}).errors, "");
}

TEST(Configuration, TakesDottedNamesFractionsAndChoicesInAnyCase) {
  const ScratchDirectory home;
  const std::string file =
      home.write("a.toml", "log_level = 'WARNING'\n[settings]\napp.tenant = 'x'\napp.share = 0.25");
  const Finished query = run_asofdb(
      {"query", "--config", file, "--format", "csv", "-c", "SHOW app.tenant; SHOW app.share"});
  EXPECT_EQ(query.output, "app.tenant\nx\napp.share\n0.25\n") << query.errors;
}

TEST(Configuration, MistakesStopTheStartAndAreNamed) {
  const ScratchDirectory home;
  const std::pair<std::string, std::string> cases[] = {
      {"prot = 1", "\"prot\""},
      {"threads = 0", "threads"},
      {"threads = 1.5", "threads"},
      {"memory_limit = 'lots'", "memory_limit"},
      {"log_level = 'loud'", "log_level"},
      {"listen = 'a b'", "listen"},
      {"require_tls = true", "tls_certificate"},
      {"tls_certificate = 'none.crt'\ntls_key = 'none.key'", "none.crt"},
      {"\nport = ", "line 2"},
      {"memory_limit = 8GB", "need quotes"},
      {"[server]\nport = 1", "unknown table \"server\""},
      {"[settings]\nno_such = 1", "no_such"},
      {"[settings]\nstatement_timeout = 'x'", "statement_timeout"},
  };
  for (const auto& [content, named] : cases) {
    const Finished serve = run_asofdb({"serve", "--port", "0", "--data-dir", home.path() + "/data",
                                       "--config", home.write("bad.toml", content)});
    EXPECT_EQ(serve.status, 1) << content;
    expect_contains(serve.errors, named);
  }
  expect_contains(run_asofdb({"query", "-c", ""}, "", {"ASOFDB_THREADS=many"}).errors,
                  "ASOFDB_THREADS");
  expect_contains(run_asofdb({"query", "--config", home.path(), "-c", ""}).errors, "a directory");
  expect_contains(run_asofdb({"serve", "--port", "0"}).errors, "--data-dir");
  EXPECT_EQ(run_asofdb({"query", "--no-such-flag"}).status, 2);
}

TEST(Monitoring, MetricsHealthAndJsonLog) {
  const TestServer server(
      {"--metrics-port", "0", "--log-format", "json", "--slow-query-time", "1ms"});
  const auto get = [&](const std::string& path) {
    const RawClient client(server.logged_port("serving metrics on"));
    client.send("GET " + path + " HTTP/1.1\r\nHost: test\r\n\r\n");
    return client.receive_bytes(1 << 16);
  };
  const PqConnection client(server);
  client.run("SELECT pg_sleep(0.01)\nAS \"slow\"");
  client.run("SELEC");
  EXPECT_TRUE(get("/healthz").starts_with("HTTP/1.1 200"));
  EXPECT_TRUE(get("/other").starts_with("HTTP/1.1 404"));
  for (const char* line :
       {"\nasofdb_sessions 1\n", "\nasofdb_statements_total 1\n", "\nasofdb_errors_total 1\n"}) {
    expect_contains(get("/metrics"), line);
  }
  expect_contains(server.log(), R"(ms: SELECT pg_sleep(0.01)\nAS \"slow\""})");
}

TEST(Monitoring, BlocksOfReadableTables) {
  const TestServer server;
  const PqConnection admin(server);
  admin.run(
      "CREATE USER guest; CREATE TABLE t AS SELECT g, 7 AS same FROM generate_series(1, 99) g");
  admin.run("CHECKPOINT");
  admin.run("DELETE FROM t WHERE g = 1");
  EXPECT_EQ(
      admin.run("SELECT schema_name, table_name, row_count, deleted_rows, encoding, bytes > 0 "
                "FROM asofdb_blocks WHERE column_name = 'same'"),
      "public|t|99|1|constant|t");
  EXPECT_EQ(PqConnection(server, "user=guest").run("TABLE asofdb_blocks"), "");
}

TEST(Monitoring, CopyProgress) {
  const TestServer server;
  const PqConnection observer(server);
  observer.run("CREATE TABLE t (a int)");
  RawClient loader(server.port());
  loader.log_in();
  loader.send(wire::query("COPY t FROM STDIN") + wire::message('d', "1\n2\n"));
  EXPECT_TRUE(eventually([&] {
    return observer.run("SELECT command, bytes_processed FROM pg_stat_progress_copy") ==
           "COPY FROM|4";
  }));
  loader.send(wire::message('c'));
  EXPECT_EQ(loader.receive_through('Z'), "G C(COPY 2) Z(I)");
  EXPECT_EQ(observer.run("TABLE pg_stat_progress_copy"), "");
}

}  // namespace
}  // namespace asofdb

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <list>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {
namespace {

const std::string endless_query =
    "SELECT count(*) FROM generate_series(1, 1000000000000) g WHERE g % 7 = 3";

bool active_sessions_reach(const PqConnection& observer, int count) {
  return eventually([&] {
    return observer.run(
               "SELECT count(*) FROM pg_stat_activity "
               "WHERE state = 'active' AND pid <> pg_backend_pid()") == std::to_string(count);
  });
}

int64_t resident_megabytes(pid_t process) {
  int64_t size = 0;
  int64_t resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> size >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE) >> 20;
}

TEST(Resilience, BadSqlAndBadRowsChangeNothing) {
  const TestServer server;
  const PqConnection client(server);
  EXPECT_EQ(client.run("CREATE TABLE t (a int, b text); INSERT INTO t VALUES (1, 'x')"),
            "INSERT 0 1");
  EXPECT_EQ(client.run("INSERT INTO t VALUES (2, 'y'), (1 / 0, 'z')"), "ERROR 22012");
  EXPECT_EQ(client.run("DROP TABLE t; SELEC"), "ERROR 42601");
  EXPECT_EQ(client.copy_in("COPY t FROM STDIN CSV", "2,y\nthree,z\n"), "ERROR 22P02");
  EXPECT_EQ(client.copy_in("COPY t FROM STDIN CSV", "2,y\n3\n"), "ERROR 22P04");
  std::string chain = "SELECT 1";
  for (int i = 0; i < 100'000; ++i) chain += "+1";
  EXPECT_EQ(client.run(chain), "ERROR 54001");
  EXPECT_EQ(client.run("SELECT " + std::string(490, '(') + "1" + std::string(490, ')')), "1");
  EXPECT_EQ(client.copy_out("COPY t TO STDOUT CSV"), "1,x\n");
}

TEST(Resilience, AcknowledgedWorkSurvivesKill) {
  TestServer server;
  const PqConnection client(server);
  client.run("CREATE TABLE t AS SELECT g AS a FROM generate_series(1, 70000) g");
  EXPECT_EQ(client.copy_in("COPY t FROM STDIN", "-1\n-2\n"), "COPY 2");
  EXPECT_EQ(client.run("INSERT INTO t VALUES (-3)"), "INSERT 0 1");
  EXPECT_EQ(client.run("BEGIN; INSERT INTO t VALUES (-4)"), "INSERT 0 1");
  server.stop(SIGKILL);
  server.start();
  EXPECT_EQ(PqConnection(server).run("SELECT count(*), min(a) FROM t"), "70003|-3");
}

TEST(Resilience, SleepingSessionsHoldNoThread) {
  constexpr int count = 200;
  TestServer server({"--threads", "1"});
  std::list<PqConnection> sleepers;
  for (int i = 0; i < count; ++i) {
    sleepers.emplace_back(server).send(i % 2 == 0 ? "SELECT pg_sleep(1000)"
                                                  : "SELECT 1 FROM pg_sleep(1000)");
  }
  const PqConnection observer(server);
  EXPECT_TRUE(active_sessions_reach(observer, count));
  const std::filesystem::directory_iterator threads(
      fmt::format("/proc/{}/task", server.process().id()));
  // A crowded machine adds some, as each stalled lane starts standby threads.
  EXPECT_LT(std::distance(threads, {}), count / 3);
  observer.run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
  for (const PqConnection& sleeper : sleepers) EXPECT_EQ(sleeper.finish(), "ERROR 57014");
}

TEST(Resilience, CancelStopsTheStatementAndKeepsTheSession) {
  const TestServer server;
  const PqConnection client(server);
  const PqConnection observer(server);
  const std::unique_ptr<PGcancel, decltype(&PQfreeCancel)> canceller(PQgetCancel(client.raw()),
                                                                     &PQfreeCancel);
  client.send(endless_query);
  ASSERT_TRUE(active_sessions_reach(observer, 1));
  char problem[256];
  ASSERT_EQ(PQcancel(canceller.get(), problem, sizeof(problem)), 1);
  EXPECT_EQ(client.finish(), "ERROR 57014");
  EXPECT_EQ(client.run("SELECT 1"), "1");
}

TEST(Resilience, SessionsCanBeCancelledAndTerminatedInSql) {
  const TestServer server;
  const PqConnection client(server);
  const PqConnection admin(server);
  const int pid = PQbackendPID(client.raw());
  EXPECT_EQ(client.run("SELECT pg_backend_pid()"), std::to_string(pid));
  for (const auto& [function, error] :
       {std::pair("cancel", "ERROR 57014"), std::pair("terminate", "ERROR 57P01")}) {
    client.send(endless_query);
    ASSERT_TRUE(active_sessions_reach(admin, 1));
    EXPECT_EQ(admin.run(fmt::format("SELECT query FROM pg_stat_activity WHERE pid = {}", pid)),
              endless_query);
    EXPECT_EQ(admin.run(fmt::format("SELECT pg_{}_backend({})", function, pid)), "t");
    EXPECT_EQ(client.finish(), error);
  }
  EXPECT_EQ(admin.run("SELECT pg_cancel_backend(0)"), "f");
}

TEST(Resilience, DisconnectStopsTheStatement) {
  const TestServer server;
  const PqConnection observer(server);
  {
    const PqConnection client(server);
    client.send(endless_query);
    ASSERT_TRUE(active_sessions_reach(observer, 1));
  }
  EXPECT_TRUE(active_sessions_reach(observer, 0));
}

TEST(Resilience, WorkBeforeTerminateIsFinishedIfItCanCommit) {
  const TestServer server;
  const PqConnection observer(server);
  const std::string slow = "INSERT INTO t SELECT 1 FROM pg_sleep(0.3)";
  const std::string quick = "INSERT INTO t VALUES (1)";
  const std::string wait = "SELECT pg_sleep(0.3)";
  const std::string endless = "INSERT INTO t SELECT 1 FROM pg_sleep(1000)";
  const std::string terminate = wire::message('X');
  const std::pair<std::string, std::string> cases[] = {
      {wire::query(slow) + terminate, "1"},
      {wire::query(slow + std::string(1 << 20, ' ')) + terminate, "1"},
      {wire::query("BEGIN; " + slow + "; COMMIT") + terminate, "1"},
      {wire::query(quick + "; " + wait) + terminate, "1"},
      {wire::query(wait + "; " + quick) + terminate, "1"},
      {wire::query(wait) + wire::query(quick) + terminate, "1"},
      {wire::run(slow) + wire::run(wait) + wire::sync + terminate, "1"},
      {wire::query("BEGIN") + wire::query(slow) + wire::query("COMMIT") + terminate, "1"},
      {wire::query(slow) + wire::query(slow) + wire::query(slow) + terminate, "3"},
      {wire::query("INSERT INTO t SELECT generate_series(1, 9000) FROM pg_sleep(0.3) "
                   "RETURNING repeat('x', 200)") +
           terminate,
       "9000"},
      {wire::query("COPY (SELECT generate_series(1, 1e15::int8)) TO STDOUT") + terminate, "0"},
      {wire::query("SELECT generate_series(1, 1e15::int8); " + quick) + terminate, "0"},
      {wire::query("BEGIN") + wire::query(endless) + wire::query("COMMIT"), "0"},
      {wire::run(slow) + terminate, "0"},
      {wire::query("BEGIN; " + endless) + terminate, "0"},
      {wire::run(endless_query) + wire::sync + terminate, "0"},
      {wire::query(endless), "0"},
  };
  observer.run("CREATE TABLE t (a int)");
  for (const auto& [messages, rows] : cases) {
    SCOPED_TRACE(messages.substr(5, 100));
    observer.run("TRUNCATE t");
    {
      RawClient client(server.port());
      client.log_in();
      client.send(messages);
    }
    ASSERT_TRUE(
        eventually([&] { return observer.run("SELECT count(*) FROM pg_stat_activity") == "1"; }));
    EXPECT_EQ(observer.run("SELECT count(*) FROM t"), rows);
  }
}

TEST(Resilience, TimeOuts) {
  const TestServer server({"--login-timeout", "2s"});
  RawClient silent(server.port());
  const PqConnection client(server);
  EXPECT_EQ(client.run("SET statement_timeout = '30ms'"), "SET");
  EXPECT_EQ(client.run(endless_query), "ERROR 57014");
  for (const auto& [sql, ending] :
       {std::pair("SET idle_in_transaction_session_timeout = 20; BEGIN", "E(FATAL 25P03) closed"),
        std::pair("SET idle_session_timeout = 20", "E(FATAL 57P05) closed")}) {
    RawClient idler(server.port());
    idler.log_in();
    idler.send(wire::query(sql));
    idler.receive_through('Z');
    EXPECT_EQ(idler.receive_through(0), ending);
  }
  EXPECT_EQ(silent.receive_through(0), "E(FATAL 57014) closed");
}

TEST(Resilience, ClientsThatStopReadingHoldLittleAndDelayNobody) {
  TestServer server;
  const PqConnection other(server);
  const int64_t before = resident_megabytes(server.process().id());
  std::optional<RawClient> stalled[3];  // more than there are workers
  for (std::optional<RawClient>& client : stalled) {
    client.emplace(server.port()).log_in();
    client->send(wire::query("SELECT *, repeat('x', 500) FROM generate_series(1, 1000000000)"));
    EXPECT_TRUE(client->receive_through('D').starts_with("T(generate_series:23,repeat:25) D(1,x"));
  }
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(other.run("SELECT count(*) FROM generate_series(1, 100000)"), "100000");
  }
  EXPECT_LT(resident_megabytes(server.process().id()) - before, 400);
  EXPECT_EQ(server.stop(SIGTERM), 0);
}

TEST(Resilience, SignalsStopTheServerCleanly) {
  TestServer server;
  for (const int signal : {SIGINT, SIGTERM}) {
    const PqConnection writer(server);
    const PqConnection busy(server);
    EXPECT_EQ(writer.run("BEGIN; CREATE TABLE unfinished (a int)"), "CREATE TABLE");
    busy.send(endless_query);
    ASSERT_TRUE(active_sessions_reach(PqConnection(server), 1));
    EXPECT_EQ(server.stop(signal), 0);
    EXPECT_EQ(busy.finish(), "ERROR 57P01");
    server.start();
  }
}

TEST(Resilience, ConnectionLimit) {
  const TestServer server({"--max-connections", "2"});
  const PqConnection first(server);
  std::optional<PqConnection> second(server);
  EXPECT_EQ(RawClient(server.port()).log_in(), "R(0) E(FATAL 53300) closed");
  second.reset();
  EXPECT_TRUE(eventually([&] { return PqConnection(server).failure().empty(); }));
}

TEST(Resilience, MemoryLimitFailsOnlyTheStatement) {
  const TestServer server({"--memory-limit", "32MB"});
  const PqConnection client(server);
  EXPECT_EQ(client.run("SELECT length(string_agg(repeat('x', 1000), '')) "
                       "FROM generate_series(1, 200000)"),
            "ERROR 53200");
  EXPECT_EQ(client.run("SHOW memory_limit"), "32MB");
}

}  // namespace
}  // namespace asofdb

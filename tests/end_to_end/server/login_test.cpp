#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "tests/end_to_end/harness/pq_connection.h"
#include "tests/end_to_end/harness/raw_client.h"

namespace asofdb {
namespace {

bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// A self-signed certificate for 127.0.0.1.
struct Certificate {
  Certificate() { renew(); }

  void renew() const {
    Process openssl({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                     "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2", "-subj",
                     "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
                     "-out", chain});
    EXPECT_EQ(openssl.wait(), 0) << openssl.errors();
  }
  std::string verified() const { return "sslmode=verify-full sslrootcert=" + chain; }

  ScratchDirectory directory;
  std::string chain = directory.path() + "/server.crt";
  std::string key = directory.path() + "/server.key";
};

TEST(Login, PasswordsAreNeededOncePostgresHasOne) {
  TestServer server({"--slow-query-time", "1ms", "--log-level", "debug"});
  const PqConnection admin(server);
  admin.run("CREATE USER ann PASSWORD 'ann-secret'; CREATE USER bob");
  EXPECT_EQ(PqConnection(server, "user=bob").failure(), "");
  EXPECT_NE(PqConnection(server, "user=ann").failure(), "");

  EXPECT_EQ(admin.run("ALTER ROLE postgres PASSWORD 'top-secret'"), "ALTER ROLE");
  admin.run("ALTER ROLE postgres PASSWORD PASSWORD 'mistyped-secret'");
  EXPECT_FALSE(mentions(server.log(), "secret")) << server.log();
  server.stop(SIGKILL);
  server.start();
  EXPECT_NE(PqConnection(server).failure(), "");
  EXPECT_EQ(PqConnection(server, "password=top-secret").run("SELECT current_user"), "postgres");
  EXPECT_EQ(PqConnection(server, "user=ann password=ann-secret").run("SELECT current_user"), "ann");
  for (const char* user : {"ann", "bob", "nobody"}) {
    const std::string failure =
        PqConnection(server, fmt::format("user={} password=wrong", user)).failure();
    EXPECT_TRUE(
        mentions(failure, fmt::format("password authentication failed for user \"{}\"", user)))
        << failure;
  }
  EXPECT_EQ(Process({"grep", "-r", "-q", "secret", server.data_dir()}).wait(), 1);
}

Finished psql_as_stranger(const TestServer& server, const std::string& options) {
  Process psql({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "psql", "-XAtw",
                fmt::format("port={} dbname=postgres sslmode=disable {}", server.port(), options),
                "-c", "SELECT current_user"});
  return {psql.wait(), psql.output(), psql.errors()};
}

TEST(Login, OnlyTheServersUserAndRootNeedNoPassword) {
  const std::pair<std::string, std::string> addresses[] = {{"127.0.0.1", "127.0.0.1"},
                                                           {"127.0.0.1", "::ffff:127.0.0.1"},
                                                           {"127.0.0.2", "127.0.0.2"},
                                                           {"::1", "::1"},
                                                           {"::ffff:127.0.0.1", "127.0.0.1"}};
  const bool has_ipv6 = Process({"grep", "-q", " lo$", "/proc/net/if_inet6"}).wait() == 0;
  for (const auto& [listen, host] : addresses) {
    if (!has_ipv6 && mentions(listen + host, ":")) continue;
    SCOPED_TRACE(listen + " from " + host);
    const TestServer server({"--listen", listen});
    const std::string address = "host=" + host;
    EXPECT_EQ(PqConnection(server, address).run("CREATE USER ann PASSWORD 'a'; CREATE USER bob"),
              "CREATE ROLE");
    if (geteuid() != 0) continue;  // only root can act as another user
    for (const std::string user : {"postgres", "bob", "unknown"}) {
      const std::string errors = psql_as_stranger(server, address + " user=" + user).errors;
      EXPECT_TRUE(mentions(errors, "runs as system user 65534")) << errors;
    }
    EXPECT_EQ(psql_as_stranger(server, address + " user=ann password=a").output, "ann\n");
    EXPECT_NE(psql_as_stranger(server, address + " user=ann password=b").status, 0);
  }
}

TEST(Login, TakingAPasswordAwayLocksTheRole) {
  for (const std::string nothing : {"NULL", "''"}) {
    TestServer server;
    const auto asks_for_password = [&](const std::string& user) {
      RawClient client(server.port());
      client.send(wire::startup({"user", user}));
      return client.receive().summary() == "R(10)";
    };
    const PqConnection admin(server);
    admin.run("CREATE USER bob; CREATE USER ann PASSWORD 'a'; ALTER ROLE ann PASSWORD " + nothing);
    EXPECT_TRUE(asks_for_password("ann"));
    EXPECT_FALSE(asks_for_password("bob"));

    admin.run("ALTER ROLE postgres PASSWORD 'x'; ALTER ROLE postgres PASSWORD " + nothing);
    EXPECT_EQ(admin.run("SELECT count(rolpassword) FROM pg_authid"), "0");
    admin.run("CREATE ROLE boss SUPERUSER; SET SESSION AUTHORIZATION boss");
    EXPECT_EQ(admin.run("DROP ROLE postgres"), "ERROR 2BP01");
    EXPECT_EQ(admin.run("ALTER ROLE postgres RENAME TO first; CREATE USER postgres"),
              "CREATE ROLE");
    server.stop(SIGKILL);
    server.start();
    for (const std::string user : {"first", "postgres", "ann", "bob"}) {
      EXPECT_TRUE(asks_for_password(user)) << user;
      for (const std::string password : {"x", "a", "!"}) {
        EXPECT_NE(PqConnection(server, "dbname=postgres user=" + user + " password=" + password)
                      .failure(),
                  "");
      }
    }
    server.stop(SIGTERM);
    run_asofdb({"query", "--data-dir", server.data_dir(), "-c", "ALTER ROLE first PASSWORD 'y'"});
    server.start();
    EXPECT_EQ(PqConnection(server, "dbname=postgres user=first password=y").failure(), "");
  }
}

TEST(Login, TheLastConnectionsAreForSuperusers) {
  const TestServer server({"--max-connections", "5"});
  const PqConnection admin(server);
  EXPECT_EQ(admin.run("CREATE USER ann; SHOW superuser_reserved_connections"), "3");
  const PqConnection ann(server, "user=ann");
  EXPECT_EQ(ann.failure(), "");
  EXPECT_TRUE(mentions(PqConnection(server, "user=ann").failure(), "reserved for superusers"));
  const PqConnection more[] = {PqConnection(server), PqConnection(server), PqConnection(server)};
  EXPECT_EQ(more[2].failure(), "");
  EXPECT_TRUE(mentions(PqConnection(server).failure(), "too many clients"));
}

TEST(Login, PasswordsMayBeVerifiersOrNeedNormalizing) {
  const TestServer server;
  const PqConnection admin(server);
  const std::unique_ptr<char, decltype(&PQfreemem)> verifier(
      PQencryptPasswordConn(admin.raw(), "hashed", "ann", nullptr), &PQfreemem);
  admin.run(fmt::format("CREATE USER ann PASSWORD '{}'", verifier.get()));
  admin.run(
      "CREATE USER bob PASSWORD 'I\u00adX\u2168'; CREATE USER old PASSWORD 'x' VALID UNTIL "
      "'2001-01-01'");
  EXPECT_EQ(PqConnection(server, "user=ann password=hashed").failure(), "");
  EXPECT_EQ(PqConnection(server, "user=bob password=IXIX").failure(), "");
  EXPECT_NE(PqConnection(server, "user=old password=x").failure(), "");
}

TEST(Login, UnknownUsersGetAStableChallenge) {
  TestServer server;
  PqConnection(server).run("ALTER ROLE postgres PASSWORD 'x'");
  const auto salt_for = [&](const std::string& user) {
    RawClient client(server.port());
    client.send(wire::startup({"user", user}));
    EXPECT_EQ(client.receive().summary(), "R(10)");
    const std::string first = "n,,n=,r=abc";
    client.send(wire::message('p', wire::text("SCRAM-SHA-256") + wire::int32(11) + first));
    const std::string challenge = client.receive().body;
    client.send("p" + wire::int32(20'000));
    EXPECT_EQ(client.receive_through(0), "E(FATAL 54000) closed");
    return challenge.substr(challenge.find(",s="));
  };
  EXPECT_EQ(salt_for("nobody"), salt_for("nobody"));
  EXPECT_NE(salt_for("nobody"), salt_for("no one"));
  EXPECT_EQ(salt_for("nobody").size(), salt_for("postgres").size());
  const std::string before_restart = salt_for("nobody");
  EXPECT_EQ(server.stop(SIGTERM), 0);
  server.start();
  EXPECT_EQ(salt_for("nobody"), before_restart);
}

TEST(Login, RulesOfRolesAndDatabases) {
  const TestServer server;
  const PqConnection admin(server);
  admin.run(
      "CREATE ROLE team; CREATE USER ann CONNECTION LIMIT 1; CREATE USER bob;"
      "ALTER DATABASE postgres SET TimeZone = 'Asia/Tokyo';"
      "ALTER DATABASE postgres SET lock_timeout = '1s'; ALTER ROLE ann SET lock_timeout = '2s'");
  const auto greeting = [&](const std::string& user) {
    return RawClient(server.port()).log_in(wire::startup({"user", user, "database", "postgres"}));
  };
  EXPECT_EQ(greeting("team"), "R(0) E(FATAL 28000) closed");
  const PqConnection ann(server, "user=ann");
  EXPECT_EQ(ann.run("SELECT current_setting('TimeZone'), current_setting('lock_timeout')"),
            "Asia/Tokyo|2s");
  EXPECT_EQ(greeting("ann"), "R(0) E(FATAL 53300) closed");
  admin.run("REVOKE CONNECT ON DATABASE postgres FROM PUBLIC");
  EXPECT_EQ(greeting("bob"), "R(0) E(FATAL 42501) closed");
}

TEST(Login, OnlyLoopbackWithoutAPassword) {
  const ScratchDirectory home;
  // An address reserved for documentation, so nothing is bound even if the check were missing.
  const Finished serve =
      run_asofdb({"serve", "--data-dir", home.path(), "--port", "0", "--listen", "192.0.2.1"});
  EXPECT_EQ(serve.status, 1);
  EXPECT_TRUE(mentions(serve.errors, "has no password")) << serve.errors;
}

TEST(Tls, VerifiedConnectionWithChannelBinding) {
  const Certificate certificate;
  const TestServer server(
      {"--tls-certificate", certificate.chain, "--tls-key", certificate.key, "--require-tls"});
  EXPECT_EQ(RawClient(server.port()).log_in(), "E(FATAL 28000) closed");
  PqConnection(server, certificate.verified()).run("ALTER ROLE postgres PASSWORD 'x'");

  const PqConnection client(server, certificate.verified() + " password=x channel_binding=require");
  ASSERT_EQ(client.failure(), "");
  EXPECT_EQ(client.run("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"), "t");
  const std::string rows = client.copy_out("COPY (SELECT generate_series(1, 100000)) TO STDOUT");
  client.run("CREATE TABLE t (a int)");
  EXPECT_EQ(client.copy_in("COPY t FROM STDIN", "x\n" + rows), "ERROR 22P02");
  EXPECT_EQ(client.copy_in("COPY t FROM STDIN", rows), "COPY 100000");
  EXPECT_EQ(PqConnection(server, "sslmode=require password=x channel_binding=disable").failure(),
            "");
}

TEST(Tls, AStatementBeforeTerminateIsFinished) {
  const Certificate certificate;
  const TestServer server({"--tls-certificate", certificate.chain, "--tls-key", certificate.key});
  const PqConnection observer(server);
  observer.run("CREATE TABLE t (a int)");
  PqConnection(server, "sslmode=require").send("INSERT INTO t SELECT 1 FROM pg_sleep(0.3)");
  PqConnection(server, "sslmode=require").send("SELECT pg_sleep(1000)");
  EXPECT_TRUE(
      eventually([&] { return observer.run("SELECT count(*) FROM pg_stat_activity") == "1"; }));
  EXPECT_EQ(observer.run("TABLE t"), "1");
}

TEST(Tls, TheServerEndsWithCloseNotify) {
  const Certificate certificate;
  const TestServer server({"--tls-certificate", certificate.chain, "--tls-key", certificate.key});
  Process client({"openssl", "s_client", "-starttls", "postgres", "-ign_eof", "-msg", "-connect",
                  fmt::format("127.0.0.1:{}", server.port())},
                 wire::startup() + wire::message('X'));
  EXPECT_EQ(client.wait(), 0) << client.errors();
  EXPECT_TRUE(mentions(client.output(), "<<< TLS 1.3, Alert [length 0002], warning close_notify"));
}

TEST(Tls, PlainBytesBehindTheRequestEndTheConnection) {
  const Certificate certificate;
  const TestServer server({"--tls-certificate", certificate.chain, "--tls-key", certificate.key});
  const RawClient client(server.port());
  client.send(wire::packet(80877103) + wire::startup());
  EXPECT_EQ(client.receive_bytes(2), "S");
}

TEST(Tls, HangupReloadsTheCertificate) {
  const Certificate certificate;
  TestServer server({"--tls-certificate", certificate.chain, "--tls-key", certificate.key});
  const PqConnection earlier(server, certificate.verified());
  certificate.renew();
  EXPECT_NE(PqConnection(server, certificate.verified()).failure(), "");
  server.process().signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return mentions(server.log(), "reloaded"); }));
  EXPECT_EQ(PqConnection(server, certificate.verified()).failure(), "");

  certificate.directory.write("server.key", "spoiled");
  server.process().signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return mentions(server.log(), "kept the old"); }));
  EXPECT_EQ(PqConnection(server, certificate.verified()).failure(), "");
  EXPECT_EQ(earlier.run("SELECT 1"), "1");
}

}  // namespace
}  // namespace asofdb

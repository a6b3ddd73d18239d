#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tests/end_to_end/harness/pq_connection.h"

namespace asofdb {
namespace {

constexpr const char* objects_of_another = R"(
    CREATE USER guest; CREATE USER other; CREATE ROLE team;
    CREATE TABLE t (a int PRIMARY KEY, b text); INSERT INTO t VALUES (1, 'x');
    CREATE INDEX i ON t (b); CREATE VIEW v AS SELECT * FROM t; CREATE SEQUENCE q;
    CREATE SCHEMA hidden; CREATE TABLE hidden.t (a int); GRANT ALL ON hidden.t TO guest;
    CREATE SCHEMA own AUTHORIZATION guest; CREATE TABLE own.t (a int, b text);
    ALTER TABLE own.t OWNER TO guest; REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC)";

constexpr const char* forbidden_statements[] = {
    "SELECT * FROM t",
    "SELECT count(*) FROM v",
    "SELECT * FROM q",
    "SELECT * FROM hidden.t",
    "SELECT * FROM own.t WHERE EXISTS (SELECT FROM t)",
    "SELECT * FROM own.t l ASOF JOIN t r USING (b, a)",
    "WITH c AS (TABLE t) SELECT 1 FROM c",
    "EXPLAIN SELECT * FROM t",
    "EXPLAIN ANALYZE DELETE FROM t",
    "PREPARE p AS TABLE t; EXECUTE p",
    "DECLARE c CURSOR WITH HOLD FOR TABLE t",
    "INSERT INTO t VALUES (2)",
    "INSERT INTO own.t TABLE t",
    "UPDATE t SET a = 2",
    "DELETE FROM t",
    "DELETE FROM own.t USING t x",
    "TRUNCATE t",
    "COPY t TO STDOUT",
    "COPY (TABLE t) TO STDOUT",
    "COPY t FROM STDIN",
    "COPY own.t TO 'out.csv'",
    "COPY own.t FROM 'in.csv'",
    "SELECT * FROM read_csv('in.csv')",
    "SELECT * FROM read_parquet('in.parquet')",
    "CALL backup('copy')",
    "SELECT * FROM pg_authid",
    "SELECT * FROM pg_shadow",
    "CREATE VIEW own.n AS TABLE pg_authid; TABLE own.n",
    "SELECT pg_sequence_last_value('q')",
    "CREATE TABLE own.n (LIKE t)",
    "CREATE TABLE own.n (a int DEFAULT nextval('q')); INSERT INTO own.n DEFAULT VALUES",
    "SELECT nextval('q')",
    "SELECT 'hidden.t'::regclass",
    "SELECT 'hidden.absent'::text::regclass",
    "SELECT to_regclass('hidden.t')",
    "SELECT has_table_privilege('hidden.t', 'SELECT')",
    "SELECT pg_get_serial_sequence('hidden.t', 'a')",
    "CREATE VIEW own.n AS SELECT 'hidden.t'::regclass",
    "SELECT setval('q', 5)",
    "BEGIN; LOCK TABLE t",
    "CREATE TABLE n (a int)",
    "CREATE TEMP TABLE n (a int)",
    "CREATE TABLE n AS SELECT 1",
    "CREATE TABLE own.n AS TABLE t",
    "SELECT * INTO own.n FROM t",
    "CREATE TABLE own.n (a int REFERENCES t)",
    "CREATE VIEW n AS SELECT 1",
    "CREATE OR REPLACE VIEW v AS SELECT * FROM t",
    "CREATE VIEW own.n AS TABLE t; TABLE own.n",
    "CREATE SEQUENCE n",
    "CREATE INDEX ON t (a)",
    "CREATE SCHEMA n",
    "CREATE DATABASE n",
    "ALTER TABLE t ADD c int",
    "ALTER TABLE t RENAME TO n",
    "ALTER TABLE t RENAME a TO c",
    "ALTER TABLE t OWNER TO guest",
    "ALTER TABLE t SET SCHEMA own",
    "ALTER TABLE own.t OWNER TO other",
    "ALTER TABLE own.t SET SCHEMA hidden",
    "ALTER INDEX i RENAME TO n",
    "ALTER VIEW v RENAME TO n",
    "ALTER SEQUENCE q RESTART",
    "ALTER SCHEMA hidden RENAME TO n",
    "ALTER SCHEMA hidden OWNER TO guest",
    "ALTER DATABASE postgres OWNER TO guest",
    "ALTER DATABASE postgres SET lock_timeout = 1",
    "COMMENT ON TABLE t IS ''",
    "COMMENT ON COLUMN t.a IS ''",
    "COMMENT ON SCHEMA hidden IS ''",
    "DROP TABLE t CASCADE",
    "DROP VIEW v",
    "DROP INDEX i",
    "DROP SEQUENCE q",
    "DROP SCHEMA hidden CASCADE",
    "DROP DATABASE spare",
    "CHECKPOINT",
    "GRANT SELECT ON t TO guest",
    "REVOKE SELECT ON t FROM postgres",
    "GRANT team TO guest",
    "REVOKE team FROM other",
    "ALTER DEFAULT PRIVILEGES FOR ROLE other GRANT SELECT ON TABLES TO guest",
    "CREATE ROLE n",
    "ALTER ROLE guest SUPERUSER",
    "ALTER ROLE guest CREATEDB",
    "ALTER ROLE other PASSWORD 'x'",
    "ALTER ROLE other RENAME TO n",
    "ALTER ROLE other SET lock_timeout = 1",
    "DROP ROLE other",
    "REASSIGN OWNED BY other TO guest",
    "DROP OWNED BY other",
    "SET ROLE other",
    "SELECT set_config('role', 'postgres', false)",
    "SET SESSION AUTHORIZATION other",
    "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE usename = 'postgres'",
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'postgres'",
};

TEST(Privileges, EveryKindOfStatementIsChecked) {
  const ScratchDirectory files;
  files.write("in.csv", "1\tx\n");
  const TestServer server({"--file-dir", files.path()});
  const PqConnection admin(server);
  ASSERT_EQ(admin.run(objects_of_another), "REVOKE");
  ASSERT_EQ(admin.run("CREATE DATABASE spare"), "CREATE DATABASE");
  const PqConnection guest(server, "user=guest");
  for (const char* sql : forbidden_statements) {
    EXPECT_EQ(guest.run(sql), "ERROR 42501") << sql;
    guest.run("ROLLBACK");
  }
  EXPECT_EQ(guest.run("SELECT query, state FROM pg_stat_activity WHERE usename = 'postgres'"),
            "<insufficient privilege>|NULL");
  EXPECT_EQ(guest.run("ALTER ROLE guest PASSWORD 'mine'"), "ALTER ROLE");
}

TEST(Privileges, AnOidDoesNotReachIntoAnotherDatabase) {
  const TestServer server;
  const PqConnection home(server);
  home.run("CREATE VIEW v AS SELECT 1; COMMENT ON VIEW v IS 'secret'; CREATE SEQUENCE q");
  ASSERT_EQ(home.run("CREATE DATABASE other"), "CREATE DATABASE");
  const std::string view = home.run("SELECT 'v'::regclass::oid");
  const std::string sequence = home.run("SELECT 'q'::regclass::oid");
  const PqConnection other(server, "dbname=other");
  for (const std::string function : {"pg_get_viewdef", "obj_description", "pg_relation_size"}) {
    const std::string sql = "SELECT " + function + "(" + view + ") IS NULL";
    EXPECT_EQ(home.run(sql), "f") << sql;
    EXPECT_EQ(other.run(sql), "t") << sql;
  }
  EXPECT_EQ(other.run("SELECT " + view + "::regclass"), view);
  EXPECT_EQ(other.run("SELECT nextval(" + sequence + ")"), "ERROR 42P01");
}

TEST(Privileges, ARevokeReachesPreparedStatements) {
  const TestServer server;
  const PqConnection admin(server);
  admin.run("CREATE USER guest; CREATE TABLE t AS SELECT 1; GRANT SELECT ON t TO guest");
  const PqConnection guest(server, "user=guest");
  EXPECT_EQ(guest.run("PREPARE p AS TABLE t; EXECUTE p"), "1");
  admin.run("REVOKE SELECT ON t FROM guest");
  EXPECT_EQ(guest.run("EXECUTE p"), "ERROR 42501");
}

TEST(Privileges, TheSchemaPublicGoesWithItsDatabase) {
  const TestServer server;
  const PqConnection admin(server);
  admin.run("CREATE USER first; CREATE USER second; CREATE USER third");
  ASSERT_EQ(admin.run("CREATE DATABASE d OWNER first"), "CREATE DATABASE");
  const auto create_as = [&](const std::string& user) {
    return PqConnection(server, "dbname=d user=" + user).run("CREATE TABLE t (); DROP TABLE t");
  };
  EXPECT_EQ(create_as("first"), "DROP TABLE");
  admin.run("ALTER DATABASE d OWNER TO second");
  EXPECT_EQ(create_as("first"), "ERROR 42501");
  EXPECT_EQ(create_as("second"), "DROP TABLE");
  EXPECT_EQ(admin.run("REASSIGN OWNED BY second TO third; DROP USER first, second"), "DROP ROLE");
  EXPECT_EQ(PqConnection(server, "dbname=d").run("DROP OWNED BY third"), "DROP OWNED");
  EXPECT_EQ(create_as("third"), "DROP TABLE");
}

TEST(Privileges, TheRightToWriteShowsNoValues) {
  const TestServer server;
  const PqConnection admin(server);
  admin.run(
      "CREATE USER guest; CREATE TABLE t (a int NOT NULL CHECK (a > 0), b text, UNIQUE (a, b));"
      "INSERT INTO t VALUES (1, 'secret'), (2, 'secret'); GRANT UPDATE, DELETE ON t TO guest");
  const PqConnection guest(server, "user=guest");
  for (const char* sql : {"UPDATE t SET a = length(b)", "UPDATE t SET a = 3 RETURNING b",
                          "DELETE FROM t WHERE b > 's'"}) {
    EXPECT_EQ(guest.run(sql), "ERROR 42501") << sql;
  }
  for (const auto& [sql, error] : {std::pair("UPDATE t SET a = NULL", "ERROR 23502"),
                                   std::pair("UPDATE t SET a = 0", "ERROR 23514"),
                                   std::pair("UPDATE t SET a = 1", "ERROR 23505")}) {
    for (const PqConnection* client : {&admin, &guest}) {
      const PqResult result = client->execute(sql);
      EXPECT_EQ(summary_of(result.get()), error);
      const std::string message = PQresultErrorMessage(result.get());
      EXPECT_EQ(message.find("secret") != std::string::npos, client == &admin) << message;
    }
  }
}

TEST(Privileges, TheSearchPathSkipsSchemasWithoutUsage) {
  const TestServer server;
  PqConnection(server).run(
      "CREATE USER guest; CREATE SCHEMA hidden; CREATE TABLE hidden.t AS SELECT 1;"
      "CREATE TABLE t AS SELECT 2; CREATE VIEW v AS TABLE hidden.t;"
      "GRANT SELECT ON t, v, hidden.t TO guest");
  const PqConnection guest(server, "user=guest");
  guest.run("SET search_path = hidden, public");
  EXPECT_EQ(guest.run("SELECT current_schemas(false), (TABLE t), (TABLE v)"), "{public}|2|1");
}

TEST(Privileges, AReaderCannotHoldAWriteLock) {
  const TestServer server;
  const PqConnection admin(server);
  admin.run("CREATE USER guest; CREATE TABLE t (a int); GRANT SELECT ON t TO guest");
  const PqConnection guest(server, "user=guest");
  EXPECT_EQ(guest.run("BEGIN; SAVEPOINT s; DELETE FROM t"), "ERROR 42501");
  EXPECT_EQ(admin.run("SET lock_timeout = '5s'; DELETE FROM t"), "DELETE 0");
}

TEST(Privileges, FilesAreConfinedToTheConfiguredDirectory) {
  const ScratchDirectory inside;
  const ScratchDirectory outside;
  const std::string elsewhere = outside.write("data.txt", "1\n");
  const TestServer server({"--file-dir", inside.path()});
  const PqConnection admin(server);
  admin.run("CREATE TABLE t AS SELECT 7 AS a");
  EXPECT_EQ(admin.run("COPY t TO 'data.txt'"), "COPY 1");
  EXPECT_EQ(inside.read("data.txt"), "7\n");
  EXPECT_EQ(admin.run("COPY t FROM 'data.txt'"), "COPY 1");
  for (const std::string& path : {elsewhere, "../.." + elsewhere}) {
    EXPECT_EQ(admin.run(fmt::format("COPY t FROM '{}'", path)), "ERROR 42501");
    EXPECT_EQ(admin.run(fmt::format("COPY t TO '{}'", path)), "ERROR 42501");
  }
  const TestServer without_files;
  EXPECT_EQ(PqConnection(without_files).run(fmt::format("COPY (SELECT 2) TO '{}'", elsewhere)),
            "ERROR 42501");
  EXPECT_EQ(outside.read("data.txt"), "1\n");
}

}  // namespace
}  // namespace asofdb

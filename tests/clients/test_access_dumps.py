"""Policies, column privileges and extensions survive pg_dump, in both directions."""

import os
import subprocess

from harness import HERE, PROGRAMS, TIMEOUT_SECONDS, ClientTest, Database, Restores, run

ANALYST, DEVICE = f"analyst_{os.getpid()}", f"device_{os.getpid()}"
# What each role can do, with the SQLSTATE of each refusal.
EXPERIENCE = rf"""
\set ON_ERROR_STOP off
SET ROLE {ANALYST};
SELECT tenant, value FROM readings ORDER BY 2;
TABLE totals;
SELECT price FROM readings; \echo :SQLSTATE
SET ROLE {DEVICE};
BEGIN; INSERT INTO readings (tenant, value) VALUES (2, 99); TABLE totals; ROLLBACK;
INSERT INTO readings (tenant, value) VALUES (1, 99); \echo :SQLSTATE
INSERT INTO readings (tenant, value) VALUES (2, 100); \echo :SQLSTATE
INSERT INTO readings (tenant, price) VALUES (2, 1); \echo :SQLSTATE
RESET ROLE;
SELECT extname, extnamespace::regnamespace FROM pg_extension ORDER BY 1;
SELECT polname, obj_description(oid, 'pg_policy') FROM pg_policy ORDER BY 1;
SELECT indexdef FROM pg_indexes WHERE indexname ~ 'readings_t(ags|enant)' ORDER BY 1;
"""
LEFT_OUT = f"""
CREATE FUNCTION allowed(n int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN n > 1; END';
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE parent (n int NOT NULL, ok bool DEFAULT allowed(0), CHECK (allowed(n + 9)),
                     EXCLUDE USING btree (n WITH =));
CREATE TABLE child (extra text) INHERITS (parent);
CREATE TRIGGER touch BEFORE UPDATE ON parent FOR EACH ROW EXECUTE FUNCTION touch();
INSERT INTO parent VALUES (1), (2);
INSERT INTO child VALUES (3, true, 'x');
ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
CREATE POLICY everything ON parent USING (true);
CREATE POLICY only_allowed ON parent AS RESTRICTIVE USING (allowed(n));
GRANT SELECT ON parent TO {ANALYST};
"""


class AccessDumps(Restores, ClientTest):
    compared = EXPERIENCE

    @classmethod
    def setUpClass(cls):
        for variable in "ASOFDB_PORT", "POSTGRES_PORT":
            server = Database(int(os.environ[variable]), "postgres")
            server.psql(f"CREATE ROLE {ANALYST} LOGIN; CREATE ROLE {DEVICE}")
            cls.addClassCleanup(server.psql, f"DROP ROLE {ANALYST}, {DEVICE}")
        super().setUpClass()
        for database in cls.asofdb, cls.postgres:
            database.psql(f"\\set analyst {ANALYST}\n\\set device {DEVICE}\n"
                          + (HERE / "secured.sql").read_text())

    def new_database(self, server, name="restored"):
        return Database(server.port, f"{name}_{server.name}").create(self.addCleanup)

    def test_psql_shows_policies_and_column_privileges(self):
        self.assert_alike(lambda database: database.psql(rf"""
            BEGIN;
            CREATE TABLE shown (a int, b int);
            ALTER TABLE shown ENABLE ROW LEVEL SECURITY;
            CREATE POLICY p ON shown AS RESTRICTIVE TO {DEVICE} USING (a > 0)
              WITH CHECK (b IS NULL);
            GRANT UPDATE (b) ON shown TO {ANALYST};
            \d shown
            \dp shown
            ROLLBACK"""))

    def test_a_role_has_settings_for_one_database(self):
        def settings(database):
            database.psql(f"""
                ALTER ROLE {ANALYST} PASSWORD '{os.environ["PGPASSWORD"]}';
                ALTER ROLE {ANALYST} SET app.tenant = 1;
                ALTER ROLE {ANALYST} IN DATABASE {database.name} SET app.tenant = 2""")
            urls = [Database(database.port, name).url for name in (database.name, "template1")]
            return [run(PROGRAMS / "psql", "-XAtc", "SHOW app.tenant", f"{url}?user={ANALYST}")
                    for url in urls]
        self.assert_alike(settings)

    def test_dumps_have_the_settings_and_memberships_of_roles(self):
        def lines_about_the_role(database):
            database.psql(f"""
                GRANT pg_monitor, pg_read_all_data TO {DEVICE};
                ALTER ROLE {DEVICE} SET random_page_cost = 1.1;
                ALTER ROLE {DEVICE} IN DATABASE {database.name} SET search_path = tools, public""")
            self.addCleanup(database.psql, f"REVOKE pg_monitor, pg_read_all_data FROM {DEVICE}")
            dump = (run(PROGRAMS / "pg_dumpall", "--roles-only", "-d", database.url)
                    + run(PROGRAMS / "pg_dump", "--create", "--schema-only", database.url))
            return sorted(line for line in dump.splitlines() if DEVICE in line)
        self.assert_alike(lines_about_the_role)

    def test_refusals_lose_no_row_and_open_none(self):
        source = self.new_database(self.postgres, "left_out")
        source.psql(LEFT_OUT)
        target = self.new_database(self.asofdb)
        errors = subprocess.run([PROGRAMS / "psql", "-Xq", target.url], text=True, check=True,
                                input=run(PROGRAMS / "pg_dump", source.url), capture_output=True,
                                timeout=TIMEOUT_SECONDS).stderr
        for name in "PL/pgSQL", "TRIGGER", "inheritance", "exclusion constraint", "only_allowed":
            self.assertIn(name, errors)
        rows = "TABLE ONLY parent; TABLE child"
        self.assertEqual(source.psql(rows), target.psql(rows))
        self.assertEqual("n\n(0 rows)\n", target.psql(f"SET ROLE {ANALYST}; SELECT n FROM parent"))

"""Tools that scripts/test-current-clients installs. Their folders are in the environment."""

import contextlib
import json
import os
import select
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.request
from pathlib import Path

from harness import HERE, HOST, PASSWORD, TIMEOUT_SECONDS, ClientTest, Database, like_postgres, run

POSTGRES_18 = Path(os.environ["POSTGRES_18_PROGRAMS"])
NODE_MODULES = Path(os.environ["MIGRATION_TOOL_MODULES"])
CONNECTORX_PYTHON = os.environ["CONNECTORX_PYTHON"]
MIGRATIONS = HERE / "migrations"

SCHEMA_LISTING = """
SELECT table_name, column_name, udt_name, is_nullable, character_maximum_length, numeric_precision
FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, 2;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
WHERE connamespace = 'public'::regnamespace ORDER BY 1;
SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1;
"""
SAMPLE_LISTING = SCHEMA_LISTING + "TABLE every_type; SELECT sum(price) FROM trades"


def wait_for(condition):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"{condition} never held")
        time.sleep(0.05)
    return value


class ToolTest(ClientTest):
    def url(self, database):
        if database.port != self.asofdb.port:
            return database.url + "?sslmode=disable"
        return f"{database.url}?sslmode=verify-full&sslrootcert={os.environ['ASOFDB_CERTIFICATE']}"

    def empty_beside(self, database):
        return Database(database.port, database.name + "_empty").create(self.addCleanup)

    def start(self, *command, **options):
        process = self.enterContext(subprocess.Popen(command, **options))
        self.addCleanup(process.kill)
        return process


class Postgres18(ToolTest):
    def psql(self, database, script):
        return run(POSTGRES_18 / "psql", "-XAq", "-v", "ON_ERROR_STOP=1", database.url,
                   stdin=script)

    def test_describing(self):
        for command in [r"\d", r"\d symbols", r"\d trades", r"\d+ market.quotes", r"\d every_type",
                        r"\di", r"\dp", r"\dft", r"\df", r"\dT", r"\dD", r"\dx none", r"\dy",
                        r"\dRp", r"\dRs", r"\dX", r"\dP", r"\des", r"\du postgres", r"\drg none"]:
            with self.subTest(command):
                self.assert_alike(lambda database: self.psql(database, command))

    def test_listings_that_differ_by_server(self):
        for command, expected in [(r"\db+", "pg_default"), (r"\l+", self.asofdb.name),
                                  (r"\dconfig *timeout", "transaction_timeout"),
                                  (r"\df+ host", "inet"), (r"\dt+", "trades"),
                                  (r"\conninfo", "TLS")]:
            with self.subTest(command):
                self.assertIn(expected, self.psql(self.asofdb, command))

    def test_cancelling_over_tls(self):
        psql = self.start(POSTGRES_18 / "psql", "-Xc", "SELECT pg_sleep(600)", self.asofdb.url,
                          stderr=subprocess.PIPE, text=True)
        wait_for(lambda: "600" in self.asofdb.psql(
            "SELECT query FROM pg_stat_activity WHERE pid <> pg_backend_pid()"))
        psql.send_signal(signal.SIGINT)
        self.assertEqual(psql.communicate(timeout=TIMEOUT_SECONDS)[1].splitlines(),
                         ["Cancel request sent", "ERROR:  canceling statement due to user request"])

    def test_vacuumdb(self):
        for options in [["--analyze"], ["--full", "--table=trades"], ["--analyze-in-stages"],
                        ["--jobs=2", "--freeze"], ["--analyze-only", "--missing-stats-only"]]:
            with self.subTest(options):
                self.assert_alike(
                    lambda database: run(POSTGRES_18 / "vacuumdb", *options, database.url))

    @like_postgres
    def test_dump_and_restore(self, database):
        copy = self.empty_beside(database)
        dump = run(POSTGRES_18 / "pg_dump", database.url)
        if database != self.asofdb:
            dump = dump.replace("SET transaction_timeout = 0;", "")  # PostgreSQL 15 lacks it
        self.psql(copy, dump)
        return copy.psql(SAMPLE_LISTING)

    def test_parallel_dump_and_restore(self):
        copy = self.empty_beside(self.asofdb)
        dump = Path(self.enterContext(tempfile.TemporaryDirectory())) / "dump"
        run(POSTGRES_18 / "pg_dump", "--jobs=2", "--format=directory", "--file", dump,
            self.asofdb.url)
        run(POSTGRES_18 / "pg_restore", "--jobs=2", "--exit-on-error", "--dbname", copy.url, dump)
        self.assertEqual(copy.psql(SAMPLE_LISTING), self.postgres.psql(SAMPLE_LISTING))


class Pgloader(ToolTest):
    @like_postgres
    def test_loading_without_setting_sequences(self, database):
        return self.load(database, "--with", "reset no sequences").psql(
            "TABLE host;"
            "SELECT indisprimary FROM pg_index WHERE indrelid = 'host'::regclass ORDER BY 1")

    @unittest.expectedFailure  # It sets them in a DO block.
    @like_postgres
    def test_setting_sequences(self, database):
        return self.load(database).psql("INSERT INTO host (name) VALUES ('c'); TABLE host")

    def load(self, database, *options):
        empty = self.empty_beside(database)
        folder = self.enterContext(tempfile.TemporaryDirectory())
        with contextlib.closing(sqlite3.connect(f"{folder}/source.db")) as source:
            source.executescript(
                "CREATE TABLE host (id integer PRIMARY KEY AUTOINCREMENT, name text);"
                "CREATE UNIQUE INDEX by_name ON host (name);"
                "INSERT INTO host (name) VALUES ('a'), ('b')")
        mode = "require" if database == self.asofdb else "disable"
        run("env", f"SSL_CERT_FILE={os.environ['ASOFDB_CERTIFICATE']}", "pgloader", "--root-dir",
            folder, *options, f"{folder}/source.db", f"{empty.url}?sslmode={mode}")
        return empty


class Connectorx(ToolTest):
    def read(self, database, query, **options):
        url = database.url.replace("postgres@", f"postgres:{PASSWORD}@")
        url += "?sslmode=" + ("require" if database == self.asofdb else "disable")
        program = ("import connectorx, json, sys; url, query, options = json.load(sys.stdin);"
                   "rows = connectorx.read_sql(url, query, **options);"
                   "print(sorted(rows.to_csv(index=False).split()))")
        return run(CONNECTORX_PYTHON, "-c", program, stdin=json.dumps([url, query, options]))

    def test_an_asof_join_that_it_prints_back(self):
        join = """SELECT symbol_id, price, bid
          FROM trades ASOF JOIN market.quotes USING (symbol_id, ts)"""
        reference = """SELECT symbol_id, price, (SELECT bid FROM market.quotes q
            WHERE q.symbol_id = t.symbol_id AND q.ts <= t.ts ORDER BY q.ts DESC LIMIT 1)
          FROM trades t"""
        for options in {}, {"partition_on": "symbol_id", "partition_num": 2}:
            with self.subTest(options):
                self.assertEqual(self.read(self.asofdb, join, **options),
                                 self.read(self.postgres, reference, **options))


class Pgcli(ToolTest):
    def test_completion_and_a_query(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (home / "config").write_text("[main]\nkeyring = False\nenable_pager = False\n")
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        environment = dict(os.environ, XDG_CONFIG_HOME=str(home), PROMPT_TOOLKIT_NO_CPR="1",
                           TERM="xterm", LINES="40", COLUMNS="120")
        self.start("pgcli", "--pgclirc", home / "config", self.asofdb.url, env=environment,
                   stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
        seen = bytearray()

        def shows(text, keys=b""):
            os.write(ours, keys)
            while select.select([ours], [], [], 0.5)[0]:
                seen.extend(os.read(ours, 4096))
            self.assertNotIn(b"Traceback", seen)
            return text in seen

        wait_for(lambda: shows(b"postgres@"))
        # Names are loaded in the background, so the first tries may offer nothing.
        wait_for(lambda: shows(b"large_trades", b"\x15SELECT * FROM lar"))
        os.write(ours, b"\x15SELECT sum(price) FROM trades;\r")
        wait_for(lambda: shows(b"5075.00"))


class PostgresExporter(ToolTest):
    def test_scraping(self):
        with socket.create_server((HOST, 0)) as unused:
            address = f"{HOST}:{unused.getsockname()[1]}"
        log = self.enterContext(tempfile.TemporaryFile("w+"))
        self.start("prometheus-postgres-exporter", f"--web.listen-address={address}", stderr=log,
                   env=dict(os.environ, DATA_SOURCE_NAME=self.url(self.asofdb)))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def scrape():
            try:
                with direct.open(f"http://{address}/metrics", timeout=TIMEOUT_SECONDS) as page:
                    return page.read().decode()
            except urllib.error.URLError:
                return None

        metrics = dict(line.rsplit(" ", 1) for line in wait_for(scrape).splitlines())
        log.seek(0)
        self.assertNotIn("level=error", log.read())
        self.assertEqual((metrics["pg_up"], metrics["pg_exporter_last_scrape_error"]), ("1", "0"))
        for prefix in "pg_stat_database_xact_commit{", "pg_database_size_bytes{":
            values = [float(value) for name, value in metrics.items() if name.startswith(prefix)]
            self.assertGreater(max(values), 0)


class Migrations(ToolTest):
    def migrate(self, database, script):
        empty = self.empty_beside(database)
        output = run("env", f"NODE_PATH={NODE_MODULES}", "node", MIGRATIONS / script,
                     self.url(empty))
        return output + empty.psql(SCHEMA_LISTING)

    @like_postgres
    def test_knex(self, database):
        return self.migrate(database, "knex.js")

    @like_postgres
    def test_kysely(self, database):
        return self.migrate(database, "kysely.js")

    @like_postgres
    def test_sequelize(self, database):
        return self.migrate(database, "sequelize.js")

    @like_postgres
    def test_typeorm(self, database):
        return self.migrate(database, "typeorm.js")

    @like_postgres
    def test_drizzle_kit(self, database):
        empty = self.empty_beside(database)
        project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (project / "node_modules").symlink_to(NODE_MODULES)
        (project / "schema.js").write_text((MIGRATIONS / "drizzle_schema.js").read_text())
        (project / "drizzle.config.json").write_text(json.dumps({
            "dialect": "postgresql", "schema": "schema.js",
            "dbCredentials": {"url": self.url(empty)}}))
        outputs = [run("env", "-C", project, f"SECOND_VERSION={flag}",
                       NODE_MODULES / ".bin/drizzle-kit", "push", "--verbose")
                   for flag in ["", "yes", "yes"]]
        self.assertIn("No changes detected", outputs[-1])
        return empty.psql(SCHEMA_LISTING)

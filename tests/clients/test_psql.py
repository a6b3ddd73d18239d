import os
import select
import signal
import subprocess
import time

from harness import PROGRAMS, TIMEOUT_SECONDS, ClientTest, like_postgres, run


def without_fields(listing, *fields):
    """Unaligned output, less the columns at these positions."""
    return [[value for i, value in enumerate(line.split("|")) if i not in fields]
            for line in listing.splitlines()]


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        if not select.select([terminal], [], [], TIMEOUT_SECONDS)[0]:
            raise AssertionError(f"{text} is not in {seen}")
        seen += os.read(terminal, 4096)


class Psql(ClientTest):
    def test_describing(self):
        for command in [r"\dn+ market", r"\d", r"\dt *.quotes", r"\dv", r"\di", r"\ds", r"\df",
                        r"\dT", r"\dp", r"\du postgres", r"\d symbols", r"\d+ market.quotes",
                        r"\d trades", r"\d every_type", r"\d trades_pkey", r"\d symbols_id_seq",
                        r"\d large_trades", r"SELECT *, 1.5 AS x FROM trades \gdesc"]:
            with self.subTest(command):
                self.assert_alike(lambda database: database.psql(command))

    @like_postgres
    def test_listing_schemas_and_types(self, database):
        # Less the owner of `public` and the type's description, which differ.
        return (without_fields(database.psql(r"\dn"), 1),
                without_fields(database.psql(r"\dT int4"), 2))

    @like_postgres
    def test_listing_databases(self, database):
        return [row[:3] for row in without_fields(database.psql(rf"\l {database.name}"))]

    @like_postgres
    def test_listing_tables_with_sizes(self, database):
        return without_fields(database.psql(r"\dt+"), 6)

    def test_describing_a_view_with_its_query(self):
        query = self.asofdb.psql(r"\d+ large_trades").partition("View definition:")[2]
        self.assertEqual(self.asofdb.psql(query), self.postgres.psql("TABLE large_trades"))

    @like_postgres
    def test_copy(self, database):
        rows = database.psql(r"\copy every_type TO pstdout CSV HEADER")
        return rows, database.psql("CREATE TEMP TABLE copied AS TABLE every_type LIMIT 0;\n"
                                   f"\\copy copied FROM stdin CSV HEADER\n{rows}\\.\nTABLE copied")

    def test_password_and_verified_tls(self):
        self.asofdb.psql("CREATE ROLE analyst LOGIN;\n\\password analyst\nsésame\nsésame\n")
        url = (self.asofdb.url.replace("postgres@", "analyst:%s@") + "?channel_binding=require"
               "&sslmode=verify-full&sslrootcert=" + os.environ["ASOFDB_CERTIFICATE"])
        command = [PROGRAMS / "psql", "-XAtc", "SELECT current_user"]
        self.assertEqual(run(*command, url.replace("%s", "sésame")), "analyst\n")
        with self.assertRaisesRegex(AssertionError, "password authentication failed"):
            run(*command, url.replace("%s", "wrong"))

    def test_tab_completion(self):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        command = [PROGRAMS / "psql", "-X", "-v", "HISTFILE=/dev/null", self.asofdb.url]
        with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as psql:
            os.close(theirs)
            try:
                read_until(ours, b"=# ")
                os.write(ours, b"SELECT * FROM market.qu\t")
                read_until(ours, b"otes ")
                os.write(ours, b"WHERE symb\t")
                read_until(ours, b"ol_id ")
            finally:
                psql.kill()

    def test_interrupt(self):
        command = [PROGRAMS / "psql", "-X", self.asofdb.url, "-c", "SELECT pg_sleep(600)"]
        sleepers = "SELECT 1 FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)'"
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as psql:
            try:
                deadline = time.monotonic() + TIMEOUT_SECONDS
                while "(1 row)" not in self.asofdb.psql(sleepers):
                    self.assertLess(time.monotonic(), deadline)
                psql.send_signal(signal.SIGINT)
                self.assertIn("due to user request", psql.communicate(timeout=TIMEOUT_SECONDS)[1])
            finally:
                psql.kill()

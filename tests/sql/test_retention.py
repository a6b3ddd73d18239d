#!/usr/bin/python3
"""Retention beside other sessions, in the background, and on files that cannot be read."""

import argparse
import contextlib
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from psycopg2.errors import LockNotAvailable, NotNullViolation

from servers import START_SECONDS, AsofServer

BINARY = None


def ask(connection, sql):
    cursor = connection.cursor()
    cursor.execute(sql)
    return cursor.fetchone()[0] if cursor.description else None


class RetentionTest(unittest.TestCase):
    def setUp(self):
        self.server = self.enterContext(AsofServer(BINARY, "--debug-block-rows", "16"))
        self.main = self.connect()
        ask(self.main, "CREATE TABLE t (ts timestamptz, n int, PRIMARY KEY (n, ts))"
                       " WITH (time_column = 'ts', partition_interval = '1 day');"
                       "INSERT INTO t SELECT timestamptz '2020-01-01' + n * interval '1 hour', n"
                       " FROM generate_series(1, 60) n;"
                       "INSERT INTO t SELECT now(), n FROM generate_series(61, 65) n")

    def connect(self):
        return self.enterContext(contextlib.closing(self.server.connect()))

    def files(self):
        return set((self.server.folder / "data" / "blocks").glob("*.block"))

    def keep_a_month(self):
        ask(self.main, "ALTER TABLE t SET (retention = '30 days')")

    def test_a_notice_counts_the_rows_that_are_due(self):
        ask(self.main, "DELETE FROM t WHERE n IN (1, 2, 61)")
        self.keep_a_month()
        self.assertIn('58 rows of table "t" are due', self.main.notices[-1])

    def test_it_runs_unasked_and_frees_the_files(self):
        ask(self.main, "VACUUM")
        before = self.files()
        self.keep_a_month()
        deadline = time.monotonic() + START_SECONDS
        while len(self.files()) > 1 and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertGreater(len(before), 3)
        self.assertEqual(len(self.files()), 1)
        self.assertEqual(ask(self.main, "SELECT count(*) FROM t"), "5")

    def test_it_reads_no_file_of_a_partition(self):
        ask(self.main, "DELETE FROM t WHERE n > 60")
        ask(self.main, "VACUUM")
        self.server.stop()
        for file in self.files():
            file.write_bytes(b"")
        self.server.start()
        self.main = self.connect()
        self.keep_a_month()
        ask(self.main, "VACUUM")
        self.assertEqual(ask(self.main, "SELECT count(*) FROM t"), "0")

    def test_an_open_snapshot_keeps_its_rows(self):
        reader = self.connect()
        ask(reader, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        self.keep_a_month()
        ask(self.main, "VACUUM")
        self.assertEqual(ask(self.main, "SELECT count(*) FROM t"), "5")
        self.assertEqual(ask(reader, "SELECT sum(n) FROM t"), str(sum(range(66))))

    def test_a_write_to_rows_that_expire_meanwhile_commits(self):
        self.keep_a_month()
        for isolation in ("READ COMMITTED", "REPEATABLE READ"):
            writer = self.connect()
            ask(writer, "TRUNCATE t; INSERT INTO t SELECT '2020-01-01', generate_series(1, 20);"
                        "INSERT INTO t VALUES (now(), 30)")
            ask(writer, "INSERT INTO t VALUES ('2020-01-01', 21), (now(), 31)")
            ask(writer, f"BEGIN ISOLATION LEVEL {isolation}; DELETE FROM t WHERE n IN (1, 21, 30)")
            # A routine pass may have come first.
            rescued = ask(writer, "UPDATE t SET ts = now() WHERE n = 2 RETURNING n;"
                                  "SELECT count(*) FROM t WHERE n = 2")
            ask(self.main, "VACUUM")
            ask(writer, "COMMIT")
            self.assertEqual(ask(self.main, "SELECT array_agg(n ORDER BY n) FROM t"),
                             "{2,31}" if rescued == "1" else "{31}")

    def test_rows_that_were_deleted_and_then_expired_hide_no_others_from_ddl(self):
        self.keep_a_month()
        writer = self.connect()
        ask(writer, "INSERT INTO t SELECT '2020-01-01', generate_series(101, 110)")
        ask(writer, "BEGIN; DELETE FROM t WHERE ts < '2021-01-01'")
        ask(self.main, "CHECKPOINT")
        with self.assertRaises(NotNullViolation):
            ask(writer, "ALTER TABLE t ADD required int NOT NULL")

    def test_an_upsert_whose_row_expires_meanwhile_inserts(self):
        self.keep_a_month()
        ask(self.main, "VACUUM")
        ask(self.main, "INSERT INTO t VALUES ('2020-01-01', 7)")
        holder = self.connect()
        ask(holder, "BEGIN; SELECT count(*) FROM (SELECT FROM t FOR KEY SHARE) s")
        upsert = self.enterContext(ThreadPoolExecutor(1)).submit(ask, self.connect(), """
            INSERT INTO t VALUES ('2020-01-01', 7) ON CONFLICT (n, ts)
            DO UPDATE SET n = 8 RETURNING n""")
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        # A routine pass may have come first.
        while not upsert.done() and ask(self.main, waiting) == "0":
            time.sleep(0.002)
        ask(self.main, "VACUUM")
        ask(holder, "COMMIT")
        self.assertEqual(upsert.result(), "7")

    def test_the_key_of_an_expired_row_is_free(self):
        self.keep_a_month()
        ask(self.main, "VACUUM")
        self.assertEqual(
            ask(self.main, "INSERT INTO t VALUES ('2020-01-01 01:00', 1) RETURNING n"), "1")

    def test_the_key_of_a_row_that_expires_while_it_is_updated_is_awaited(self):
        self.keep_a_month()
        writer = self.connect()
        ask(self.main, "ALTER TABLE t ADD note text")
        ask(self.main, "SET lock_timeout = 20")
        # Few rows claim their keys, and many publish a part.
        for count in (1, 40):
            # A routine pass may come first.
            while not ask(writer, "ROLLBACK; TRUNCATE t; INSERT INTO t VALUES ('2020-01-01', 1);"
                                  "COMMIT; BEGIN; UPDATE t SET note = 'corrected';"
                                  "SELECT max(n) FROM t"):
                pass
            ask(self.main, "CHECKPOINT")
            self.assertEqual(ask(self.main, "SELECT count(*) FROM t"), "0")
            with self.assertRaises(LockNotAvailable):
                ask(self.main, f"INSERT INTO t SELECT '2020-01-01', generate_series(1, {count})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    arguments, others = parser.parse_known_args()
    BINARY = arguments.binary
    unittest.main(argv=[sys.argv[0], *others])

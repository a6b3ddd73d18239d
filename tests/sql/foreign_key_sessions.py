#!/usr/bin/python3
"""Foreign keys between sessions that wait for each other or race, and the fields of errors.

Every test runs on AsofDB and on PostgreSQL, which shows that it expects the right thing.
"""

import argparse
import contextlib
import io
import random
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psycopg2
from postgres_server import postgres_server
from servers import AsofServer, PostgresDatabase

LEVELS = ["READ COMMITTED", "REPEATABLE READ"]
VIOLATION, SERIALIZATION, DEADLOCK = "23503", "40001", "40P01"


class Session:
    def __init__(self, server):
        self.connection = server.connect()
        self.cursor = self.connection.cursor()
        self.pid = self.value("SELECT pg_backend_pid()")

    def run(self, sql):
        self.cursor.execute(sql)

    def value(self, sql):
        self.run(sql)
        return self.cursor.fetchone()[0]

    def state_of(self, sql, data=None):
        """The SQLSTATE, or None if it succeeds."""
        try:
            self.cursor.copy_expert(sql, io.StringIO(data)) if data else self.run(sql)
        except psycopg2.Error as error:
            return error.pgcode or str(error)


class ForeignKeys:
    server = None

    def setUp(self):
        self.threads = self.enterContext(ThreadPoolExecutor(4))
        self.a, self.b, self.observer = (self.session() for _ in range(3))

    def session(self):
        session = Session(self.server)
        self.addCleanup(session.connection.close)
        return session

    def create(self, options=""):
        self.a.run(f"""DROP TABLE IF EXISTS child, parent;
            CREATE TABLE parent (id int PRIMARY KEY, note int);
            CREATE TABLE child (id int, parent int REFERENCES parent {options});
            INSERT INTO parent VALUES (1), (2)""")

    def after_waiting(self, first, end, second, data=None):
        """The SQLSTATE of `second`, which must wait until the transaction of `first` ends."""
        self.a.run(f"BEGIN; {first}")
        outcome = self.threads.submit(self.b.state_of, second, data)
        while self.observer.value(f"SELECT cardinality(pg_blocking_pids({self.b.pid}))") == "0":
            self.assertFalse(outcome.done(), f"{second} did not wait for {first}")
            time.sleep(0.002)
        self.a.run(end)
        return outcome.result()

    def children(self):
        return self.a.value("SELECT coalesce(array_agg(parent ORDER BY id), '{}') FROM child")

    def test_a_child_waits_for_the_fate_of_its_parent(self):
        for change in ["DELETE FROM parent WHERE id = 1", "UPDATE parent SET id = 3 WHERE id = 1"]:
            for end, state in [("ROLLBACK", None), ("COMMIT", VIOLATION)]:
                for options in ["", "INITIALLY DEFERRED"]:
                    self.create(options)
                    self.assertEqual(
                        self.after_waiting(change, end, "INSERT INTO child VALUES (1, 1)"), state)

    def test_a_load_goes_on_after_waiting_for_a_parent(self):
        self.create()
        self.assertIsNone(self.after_waiting("SELECT FROM parent FOR UPDATE; "
                                             "UPDATE parent SET note = 1", "COMMIT",
                                             "COPY child FROM STDIN", "1\t1\n2\t2\n"))
        self.assertEqual(self.children(), "{1,2}")

    def test_a_parent_waits_for_a_new_child(self):
        insert = "INSERT INTO child VALUES (1, 1), (2, 2)"
        delete, update = "DELETE FROM parent WHERE id = 1", "UPDATE parent SET id = 3 WHERE id = 1"
        for options, change, state, left in [("", delete, VIOLATION, "{1,2}"),
                                             ("ON UPDATE RESTRICT", update, VIOLATION, "{1,2}"),
                                             ("ON DELETE CASCADE", delete, None, "{2}"),
                                             ("ON DELETE SET NULL", delete, None, "{NULL,2}"),
                                             ("ON UPDATE CASCADE", update, None, "{3,2}")]:
            self.create(options)
            self.assertEqual(self.after_waiting(insert, "COMMIT", change), state)
            self.assertEqual(self.children(), left)

    def test_a_parent_waits_for_a_change_to_its_last_child(self):
        for options, change, left in [("", "DELETE FROM child", "{}"),
                                      ("ON DELETE CASCADE", "UPDATE child SET parent = 2", "{2}")]:
            self.create(options)
            self.a.run("INSERT INTO child VALUES (1, 1)")
            self.assertIsNone(
                self.after_waiting(change, "COMMIT", "DELETE FROM parent WHERE id = 1"))
            self.assertEqual(self.children(), left)

    def test_children_wait_for_no_sibling_nor_for_other_columns(self):
        for level in LEVELS:
            self.create()
            self.a.run("BEGIN; INSERT INTO child VALUES (1, 1); UPDATE parent SET note = 1")
            self.b.run(f"BEGIN ISOLATION LEVEL {level}; SET LOCAL lock_timeout = '5s'; "
                       "INSERT INTO child VALUES (2, 1)")
            self.a.run("COMMIT")
            self.a.run("SET lock_timeout = '5s'; UPDATE parent SET id = id, note = 2")
            self.b.run("INSERT INTO child VALUES (3, 2); COMMIT")
            self.assertEqual(self.children(), "{1,1,2}")

    def test_a_new_constraint_meets_running_writers(self):
        add = "ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES parent"
        self.create()
        self.a.run("INSERT INTO child VALUES (1, NULL)")
        self.assertEqual(self.after_waiting("DELETE FROM parent", "COMMIT", add), VIOLATION)
        self.a.run("INSERT INTO parent VALUES (1)")
        self.b.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        self.a.run(add)
        self.assertIn(self.b.state_of("DELETE FROM parent"), [VIOLATION, SERIALIZATION])

    def race(self, session, seed):
        """Returns how many children it has added."""
        choices = random.Random(seed)
        added = 0
        for _ in range(60):
            key, other = choices.randrange(4), choices.randrange(4)
            sql = choices.choice([
                f"INSERT INTO parent VALUES ({key}) ON CONFLICT DO NOTHING",
                f"INSERT INTO parent VALUES ({key}), ({key + 1}) ON CONFLICT DO NOTHING",
                f"INSERT INTO child VALUES ({seed}, {key})",
                f"INSERT INTO child VALUES ({seed}, {key}), ({seed}, {other})",
                f"UPDATE child SET parent = {other} WHERE parent = {key}",
                f"DELETE FROM child WHERE parent = {key}",
                f"DELETE FROM parent WHERE id = {key}",
                f"UPDATE parent SET id = {other} WHERE id = {key}"])
            session.run(f"BEGIN ISOLATION LEVEL {choices.choice(LEVELS)}")
            state = session.state_of(sql)
            state = session.state_of("COMMIT") or state
            self.assertIn(state, [None, VIOLATION, SERIALIZATION, DEADLOCK, "23505"], sql)
            added += state is None and sql.startswith("INSERT INTO child")
        return added

    def test_racing_writers_leave_no_orphan(self):
        orphans = "SELECT count(*) FROM child WHERE parent NOT IN (SELECT id FROM parent) " \
                  "AND parent IS NOT NULL"
        sessions = [self.session() for _ in range(4)]
        for session in sessions:
            # PostgreSQL would take a second over each deadlock.
            session.state_of("SET deadlock_timeout = 10")
        for seed, options in enumerate(["", "INITIALLY DEFERRED",
                                        "ON DELETE CASCADE ON UPDATE CASCADE",
                                        "ON DELETE SET NULL ON UPDATE RESTRICT"]):
            self.create(options)
            racers = [self.threads.submit(self.race, session, 10 * seed + i)
                      for i, session in enumerate(sessions)]
            while wait(racers, 0.002).not_done:
                self.assertEqual(self.observer.value(orphans), "0", options)
            self.assertGreater(sum(racer.result() for racer in racers), 0)
            self.assertEqual(self.observer.value(orphans), "0", options)

    def test_errors_name_their_objects(self):
        self.a.run("""CREATE SCHEMA s;
            CREATE TABLE s.p (id int PRIMARY KEY);
            CREATE TABLE s.c (p int NOT NULL REFERENCES s.p, n int CHECK (n > 0), m int);
            INSERT INTO s.p VALUES (1);
            INSERT INTO s.c VALUES (1, 1), (1, 2);
            PREPARE again AS INSERT INTO s.p VALUES (1)""")
        for sql, table, column, constraint, detail in [
                ("EXECUTE again", "p", None, "p_pkey", "Key (id)=(1) already exists."),
                ("INSERT INTO s.c VALUES (NULL)", "c", "p", None,
                 "Failing row contains (null, null, null)."),
                ("INSERT INTO s.c VALUES (1, 0)", "c", None, "c_n_check",
                 "Failing row contains (1, 0, null)."),
                ("INSERT INTO s.c VALUES (1), (8), (7)", "c", None, "c_p_fkey",
                 'Key (p)=(8) is not present in table "p".'),
                ("DELETE FROM s.p", "c", None, "c_p_fkey",
                 'Key (id)=(1) is still referenced from table "c".'),
                ("ALTER TABLE s.c ADD FOREIGN KEY (n) REFERENCES s.p", "c", None, "c_n_fkey",
                 'Key (n)=(2) is not present in table "p".'),
                ("ALTER TABLE s.c ADD UNIQUE (p)", "c", None, "c_p_key",
                 "Key (p)=(1) is duplicated."),
                ("ALTER TABLE s.c ADD CONSTRAINT big CHECK (n > 9)", "c", None, "big", None),
                ("ALTER TABLE s.c ALTER m SET NOT NULL", "c", "m", None, None)]:
            with self.assertRaises(psycopg2.IntegrityError) as raised:
                self.a.run(sql)
            fields = raised.exception.diag
            self.assertEqual((fields.schema_name, fields.table_name, fields.column_name,
                              fields.constraint_name, fields.message_detail),
                             ("s", table, column, constraint, detail), sql)


def tests_on(name, server):
    case = type(name, (ForeignKeys, unittest.TestCase), {"server": server})
    return unittest.defaultTestLoader.loadTestsFromTestCase(case)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="the asofdb to test")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        port = stack.enter_context(postgres_server(arguments.postgres_port))
        suite = tests_on("OnPostgres", stack.enter_context(PostgresDatabase(port)))
        if arguments.binary:
            suite.addTests(tests_on("OnAsofDB", stack.enter_context(AsofServer(arguments.binary))))
        return 0 if unittest.TextTestRunner().run(suite).wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())

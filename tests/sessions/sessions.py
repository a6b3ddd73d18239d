"""A test case with a database of its own, and sessions that can be left waiting for a lock."""

import contextlib
import os
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import psycopg2

from servers import SLOWDOWN, connect

# Only a test that fails waits this long.
TIMEOUT_SECONDS = 60 * SLOWDOWN


class Session:
    def __init__(self, port, database):
        self.connection = connect(port, database)
        self.pid = self.connection.info.backend_pid
        self.thread = ThreadPoolExecutor(1)
        self.run(f"SET statement_timeout = '{TIMEOUT_SECONDS}s'")

    def run(self, sql):
        """The rows, each as its values with blanks between, or else the command tag."""
        cursor = self.connection.cursor()
        cursor.execute(sql)
        if cursor.description is None:
            return cursor.statusmessage
        return [" ".join(map(str, row)) for row in cursor]

    def attempt(self, sql):
        """The same, or the SQLSTATE of a failure."""
        try:
            return self.run(sql)
        except psycopg2.Error as error:
            return error.pgcode

    def close(self):
        if not self.connection.closed:
            self.connection.cancel()
        self.thread.shutdown()
        self.connection.close()


class SessionTest(unittest.TestCase):
    port: int

    def setUp(self):
        self.database = self.create_database("sessions")
        self.observer, self.a, self.b, self.c = (self.session() for _ in range(4))

    def create_database(self, prefix):
        name = f"{prefix}_{os.getpid()}"
        self.administer(f"CREATE DATABASE {name}")
        self.addCleanup(self.administer, f"DROP DATABASE {name}")
        return name

    def administer(self, sql):
        with contextlib.closing(connect(self.port)) as connection:
            connection.cursor().execute(sql)

    def session(self, database=None):
        session = Session(self.port, database or self.database)
        self.addCleanup(session.close)
        return session

    def wait_until(self, holds):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.002)

    def blocked(self, session, sql):
        """Starts a statement that must wait for a lock, and returns the future of its attempt."""
        future = session.thread.submit(session.attempt, sql)
        self.wait_until(lambda: future.done() or self.blockers(session) != "{}")
        if future.done():
            self.fail(f"{sql} did not wait, and gave {future.result()}")
        return future

    def blockers(self, session):
        return self.observer.run(f"SELECT pg_blocking_pids({session.pid})")[0]

    def in_parallel(self, count, work):
        """The results of calling `work` with each of some new sessions and its number."""
        sessions = [self.session() for _ in range(count)]
        futures = [session.thread.submit(work, session, i) for i, session in enumerate(sessions)]
        return [future.result() for future in futures]

"""A sample database in each of the two servers that run_clients.py starts."""

import dataclasses
import functools
import os
import pprint
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = Path("/usr/lib/postgresql/15/bin")
HOST = "127.0.0.1"
PASSWORD = os.environ["PGPASSWORD"]
TIMEOUT_SECONDS = 120


def run(*command, stdin=""):
    """The program's output. It has no terminal, and must succeed."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True,
                          timeout=TIMEOUT_SECONDS, start_new_session=True)
    if done.returncode != 0:
        raise AssertionError(f"{command} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


@dataclasses.dataclass(frozen=True)
class Database:
    port: int
    name: str

    @property
    def url(self):
        return f"postgresql://postgres@{HOST}:{self.port}/{self.name}"

    def psql(self, script):
        return run(PROGRAMS / "psql", "-XAq", "-v", "ON_ERROR_STOP=1", self.url, stdin=script)

    def create(self, add_cleanup):
        server = Database(self.port, "postgres")
        server.psql(f"CREATE DATABASE {self.name}")
        add_cleanup(server.psql, f"DROP DATABASE {self.name} WITH (FORCE)")
        return self


class ClientTest(unittest.TestCase):
    """Each class has `asofdb` and `postgres`, which start with the contents of sample.sql."""

    maxDiff = None

    @classmethod
    def setUpClass(cls):
        name = f"{cls.__name__.lower()}_{os.getpid()}"
        cls.asofdb = Database(int(os.environ["ASOFDB_PORT"]), name)
        cls.postgres = Database(int(os.environ["POSTGRES_PORT"]), name)
        for database in cls.asofdb, cls.postgres:
            database.create(cls.addClassCleanup).psql((HERE / "sample.sql").read_text())

    def assert_alike(self, observe):
        """`observe(database)` gives something, and the same for both servers."""
        expected, actual = observe(self.postgres), observe(self.asofdb)
        self.assertTrue(expected)
        if not isinstance(expected, str):
            expected, actual = pprint.pformat(expected), pprint.pformat(actual)
        self.assertEqual(expected, actual)


def like_postgres(observe):
    """Makes a test of a method that takes a Database and returns what the client saw."""
    @functools.wraps(observe)
    def test(self):
        self.assert_alike(functools.partial(observe, self))
    return test


class Restores:
    """For a ClientTest: a dump of either server restores, and `compared` then prints the same."""

    compared: str

    def assert_restores(self, source, server):
        target = Database(server.port, f"restored_{server.name}").create(self.addCleanup)
        target.psql(run(PROGRAMS / "pg_dump", source.url))
        self.assertEqual(self.postgres.psql(self.compared), target.psql(self.compared))

    def test_from_asofdb_to_asofdb(self):
        self.assert_restores(self.asofdb, self.asofdb)

    def test_from_asofdb_to_postgres(self):
        self.assert_restores(self.asofdb, self.postgres)

    def test_from_postgres_to_asofdb(self):
        self.assert_restores(self.postgres, self.asofdb)

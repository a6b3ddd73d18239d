"""Throwaway servers of both kinds, and the ways to move all that one holds into another."""

import contextlib
import dataclasses
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "sql"))
from postgres_server import POSTGRES_BIN, postgres_server  # noqa: E402
from servers import AsofServer  # noqa: E402

TIMEOUT_SECONDS = 300


@dataclasses.dataclass(frozen=True)
class Server:
    port: int

    def run(self, program, *arguments, stdin="", check=True):
        """What one of PostgreSQL's programs prints, with its errors in their places."""
        environment = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        environment.update(PGHOST="127.0.0.1", PGPORT=str(self.port), PGUSER="postgres",
                           PGPASSWORD="secret", PGOPTIONS="-c client_min_messages=warning",
                           LC_ALL="C.UTF-8")
        done = subprocess.run([POSTGRES_BIN / program, *arguments], input=stdin, text=True,
                              env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              timeout=TIMEOUT_SECONDS, start_new_session=True)
        if check and done.returncode != 0:
            raise AssertionError(f"{program} exited with {done.returncode}:\n{done.stdout[-3000:]}")
        return done.stdout

    def psql(self, script, database="postgres"):
        return self.run("psql", "-XAq", "-v", "ON_ERROR_STOP=1", database, stdin=script)

    def transcript(self, script):
        """Each line of the script, with its rows and command tag, or its SQLSTATE."""
        return self.run("psql", "-XAa", "-v", "VERBOSITY=sqlstate", stdin=script)

    def restore(self, script, database="postgres"):
        """The errors and warnings, but for the one that every output of pg_dumpall causes."""
        output = self.run("psql", "-Xq", "-o", os.devnull, database, stdin=script)
        return [line for line in complaints(output) if 'role "postgres" already exists' not in line]


def complaints(output):
    return re.findall(r"(?:ERROR|WARNING): .*", output)


@contextlib.contextmanager
def new_postgres():
    with postgres_server() as port:
        yield Server(port)


@contextlib.contextmanager
def new_asofdb():
    with AsofServer(Path(os.environ["ASOFDB_BINARY"]).resolve()) as server:
        yield Server(server.port)


def move_by_script(source, target, *options):
    """Returns the restore's errors and warnings."""
    return target.restore(source.run("pg_dumpall", *options))


def move_in_parallel(source, target):
    """Returns the restore's errors and warnings."""
    found = move_by_script(source, target, "--globals-only")
    databases = source.psql("COPY (SELECT datname FROM pg_database "
                            "WHERE NOT datistemplate AND datname <> 'postgres') TO STDOUT")
    for database in databases.split():
        with tempfile.TemporaryDirectory() as folder:
            source.run("pg_dump", "--no-sync", "-Fd", "-j", "2", "-f", folder, database)
            output = target.run("pg_restore", "--create", "-j", "4", "-d", "postgres", folder,
                                check=False)
        found += complaints(output) or output.splitlines()
    return found

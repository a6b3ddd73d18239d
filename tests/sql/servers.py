"""Throwaway AsofDB servers and PostgreSQL databases, and connections that return raw text."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

import psycopg2
import psycopg2.extensions

# A command that every server is run under, such as valgrind, and how much slower that makes it.
LAUNCHER = shlex.split(os.environ.get("ASOFDB_LAUNCHER", ""))
SLOWDOWN = 50 if LAUNCHER else 1
START_SECONDS = 60 * SLOWDOWN

# Values are compared as the server printed them.
psycopg2.extensions.string_types.clear()


def connect(port: int, database: str = "postgres") -> Any:
    connection = psycopg2.connect(host="127.0.0.1", port=port, user="postgres", dbname=database)
    connection.autocommit = True
    return connection


class AsofServer:
    """A context manager around `asofdb serve` on a new data directory."""

    process: subprocess.Popen[bytes]
    port: int
    metrics_port: int | None

    def __init__(self, binary: Path, *flags: str) -> None:
        self.command = [*LAUNCHER, str(binary), "serve", "--port", "0", *flags]
        self.folder = Path(tempfile.mkdtemp(prefix="asofdb-"))

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            status = self.stop()
            if status != 0 and error_type is None:
                raise RuntimeError(f"the server exited with {status}:\n{self.log()}")
        finally:
            shutil.rmtree(self.folder)

    def start(self) -> None:
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*self.command, "--data-dir", self.folder / "data"], stderr=log)
        deadline = time.monotonic() + START_SECONDS
        while not (found := re.search(r"listening on \S+:(\d+)\D", self.log())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"the server did not start:\n{self.log()}")
            time.sleep(0.005)
        self.port = int(found.group(1))
        found = re.search(r"serving metrics on \S+:(\d+)\D", self.log())
        self.metrics_port = int(found.group(1)) if found else None

    def stop(self, how: int = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        try:
            return self.process.wait(START_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()

    def connect(self) -> Any:
        return connect(self.port)

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")[-8000:]


class PostgresDatabase:
    """A context manager around a new database in the PostgreSQL at `port`."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.name = f"scratch_{os.getpid()}"

    def __enter__(self) -> Self:
        self._run(f"CREATE DATABASE {self.name}")
        return self

    def __exit__(self, *_: object) -> None:
        self._run(f"DROP DATABASE {self.name} WITH (FORCE)")

    def connect(self) -> Any:
        return connect(self.port, self.name)

    def _run(self, sql: str) -> None:
        with contextlib.closing(connect(self.port)) as connection:
            connection.cursor().execute(sql)

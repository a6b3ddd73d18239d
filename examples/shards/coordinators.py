"""Starts each coordinator over running shards, and fills the shards with data.sql's rows."""

import contextlib
import dataclasses
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg

from postgres_server import POSTGRES_BIN, free_port, postgres_server

HERE = Path(__file__).resolve().parent
HOST = "127.0.0.1"
PASSWORD = "example"
TRINO_START_SECONDS = 300


@dataclasses.dataclass(frozen=True)
class Shard:
    name: str
    holds: str  # a condition on sym
    port: int


@dataclasses.dataclass(frozen=True)
class Coordinator:
    title: str
    cursor: Any
    explain: str  # the form of EXPLAIN that shows what is sent to the shards
    sent_sql: str  # a pattern that finds it there


def connect(port: int) -> Any:
    return psycopg.connect(host=HOST, port=port, user="postgres", autocommit=True)


def run_file(port: int, name: str, **variables: object) -> None:
    subprocess.run([POSTGRES_BIN / "psql", "-Xq", "-h", HOST, "-p", str(port), "-U", "postgres",
                    "-v", "ON_ERROR_STOP=1", *(f"-v{k}={v}" for k, v in variables.items()),
                    "-f", HERE / name], check=True)


@contextlib.contextmanager
def start_postgres_fdw(shards: list[Shard], _single_port: int) -> Iterator[Iterator[Coordinator]]:
    for shard in shards:  # PostgreSQL may run as another system user
        with connect(shard.port) as connection:
            connection.execute(f"CREATE USER coordinator IN ROLE postgres PASSWORD '{PASSWORD}'")
    with postgres_server() as port:
        run_file(port, "postgres_fdw/coordinator.sql", user="coordinator", password=PASSWORD,
                 host0=HOST, port0=shards[0].port, host1=HOST, port1=shards[1].port)
        run_file(port, "data.sql")  # PostgreSQL sends each row to its shard
        yield with_each_kind_of_estimate(port)


def with_each_kind_of_estimate(port: int) -> Iterator[Coordinator]:
    with connect(port) as connection:
        connection.execute("ANALYZE quotes, trades, priced_trades, slippage")
        analyzed = Coordinator("postgres_fdw after ANALYZE", connection.cursor(),
                               "EXPLAIN VERBOSE", "Remote SQL: (.*)")
        yield analyzed
        run_file(port, "postgres_fdw/remote_estimates.sql")
        yield dataclasses.replace(analyzed, title="postgres_fdw with the shards' estimates")


@contextlib.contextmanager
def start_trino(shards: list[Shard], single_port: int) -> Iterator[Iterator[Coordinator]]:
    for shard in shards:
        copy_rows(single_port, shard)
    with trino_server(shards) as cursor:
        for statement in (HERE / "trino/coordinator.sql").read_text().split(";\n")[:-1]:
            cursor.execute(statement).fetchall()
        yield iter([Coordinator("Trino", cursor, "EXPLAIN", r"Query\[(.*?)\] ")])


def copy_rows(source_port: int, shard: Shard) -> None:
    """Trino does not route writes, so a loader sends each shard its own rows."""
    with connect(source_port) as source, connect(shard.port) as target:
        for table in "quotes", "trades":
            selection = f"COPY (SELECT * FROM {table} WHERE {shard.holds}) TO STDOUT"
            with (source.cursor().copy(selection) as rows,
                  target.cursor().copy(f"COPY {table} FROM STDIN") as sink):
                for row in rows:
                    sink.write(row)


@contextlib.contextmanager
def trino_server(shards: list[Shard]) -> Iterator[Any]:
    """Yields a cursor of a Trino that runs on trino/etc."""
    import trino.dbapi  # not installed for postgres_fdw

    port = free_port()
    addresses = {shard.name.upper(): f"{HOST}:{shard.port}" for shard in shards}
    with tempfile.TemporaryDirectory(prefix="trino-") as folder:
        log = Path(folder, "log")
        with open(log, "w") as sink:
            server = subprocess.Popen(
                ["launcher", "run", "--etc-dir", HERE / "trino/etc", "--data-dir", folder],
                env={**os.environ, **addresses, "TRINO_PORT": str(port)}, stdout=sink, stderr=sink)
        try:
            deadline = time.monotonic() + TRINO_START_SECONDS
            while "SERVER STARTED" not in log.read_text():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Trino did not start:\n{log.read_text()[-8000:]}")
                time.sleep(0.2)
            with trino.dbapi.connect(host=HOST, port=port, user="example", catalog="combined",
                                     schema="default", timezone="UTC") as connection:
                yield connection.cursor()
        finally:
            server.kill()  # it holds no data
            server.wait()

"""Loads tables that have a primary key: beside the same rows without one, beside PostgreSQL, under
a small memory limit, and at length. Fails on a wrong answer or a missed target."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import asof_data
import harness
import psycopg
from memory import MAX_RESIDENT_RATIO, MB
from server import Server, compare

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/sql"))

from postgres_server import postgres_server  # noqa: E402

SYMBOLS = 1000
TICKS = "k text, ts timestamp, v float8"
KEYED_TICKS = f"{TICKS}, PRIMARY KEY (k, ts)"


@dataclass
class Report:
    rows: list[list[str]] = field(default_factory=list)
    has_miss: bool = False

    def note(self, name: str, figure: str) -> None:
        self.rows.append([name, figure, ""])

    def at_least(self, name: str, figure: float, least: float) -> None:
        self.rows.append([name, f"{figure:.2f}", f"at least {least}"])
        self.has_miss |= figure < least

    def at_most(self, name: str, figure: float, most: float) -> None:
        self.rows.append([name, f"{figure:.2f}", f"at most {most}"])
        self.has_miss |= figure > most


def ticks_sql(first: int, end: int) -> str:
    return (f"SELECT 'S' || i * 7919 % {SYMBOLS}, timestamp '2024-01-01' + i * interval '1 ms',"
            f" i % 997 FROM generate_series({first}::bigint, {end - 1}) i")


def uuids_sql(first: int, end: int) -> str:
    return f"SELECT md5(i::text)::uuid, i FROM generate_series({first}::bigint, {end - 1}) i"


def seconds_of(connection: Any, sql: str) -> float:
    start = time.perf_counter()
    connection.execute(sql)
    return time.perf_counter() - start


def load(connection: Any, source: Callable[[int, int], str], rows: int, steps: int) -> list[float]:
    """Fills table t, and returns each step's seconds."""
    cuts = [rows * step // steps for step in range(steps + 1)]
    return [seconds_of(connection, f"INSERT INTO t {source(first, end)}")
            for first, end in zip(cuts, cuts[1:])]


def check_keyed(connection: Any, source: Callable[[int, int], str], rows: int) -> None:
    if connection.execute("SELECT count(*) FROM t").fetchone() != (rows,):
        raise SystemExit("the table lacks some rows")
    for row in (0, rows // 2, rows - 1):
        try:
            connection.execute(f"INSERT INTO t {source(row, row + 1)}")
        except psycopg.errors.UniqueViolation:
            continue
        raise SystemExit(f"the key of row {row} was taken twice")


def copy_rate(server: Server, columns: str) -> float:
    server.psql("SET client_min_messages = warning; DROP TABLE IF EXISTS t;"
                f" CREATE TABLE t ({columns})")
    return server.runs_per_second(rf"\copy t FROM '{server.folder}/ticks.csv' (FORMAT csv)")


def measure_rates(arguments: argparse.Namespace, folder: Path, report: Report) -> None:
    rows = int(5_000_000 * arguments.scale)
    ticks = asof_data.ticks(1, rows).select("k", "ts", "v").unique(["k", "ts"], maintain_order=True)
    ticks.write_csv(folder / "ticks.csv", include_header=False)
    with (harness.asofdb(arguments.binary, folder / "data") as connection,
          postgres_server(is_durable=True, locale="C") as postgres_port):
        servers = [Server(port, folder, 0) for port in (connection.info.port, postgres_port)]
        [unkeyed] = compare(lambda server: copy_rate(server, TICKS), servers[:1], 3)
        keyed, postgres = compare(lambda server: copy_rate(server, KEYED_TICKS), servers, 3)
        if len({server.psql("SELECT count(*), max(ts) FROM t") for server in servers}) != 1:
            raise SystemExit("the two servers loaded different rows")
    report.note("Keyed `COPY`, rows/s", f"{keyed * len(ticks):,.0f}")
    report.at_least("Keyed `COPY` over unkeyed", keyed / unkeyed, 0.5)
    report.at_least("Keyed `COPY` over PostgreSQL's", keyed / postgres, 5)


def measure_memory(arguments: argparse.Namespace, folder: Path, report: Report) -> None:
    limit_mb = 256
    tables = [("`(k, ts)`", KEYED_TICKS, ticks_sql, 30_000_000),
              ("uuid", "id uuid PRIMARY KEY, v bigint", uuids_sql, 10_000_000)]
    for key, columns, source, full_rows in tables:
        rows = int(full_rows * arguments.scale)
        for steps, manner in ((1, "one statement"), (100, "100 statements")):
            with (tempfile.TemporaryDirectory(dir=folder) as data,
                  harness.asofdb_process(arguments.binary, Path(data), harness.THREADS,
                                         "--memory-limit", f"{limit_mb}MB") as (pid, connection)):
                connection.execute(f"CREATE TABLE t ({columns})")
                load(connection, source, rows, steps)
                check_keyed(connection, source, rows)
                resident = harness.process_figure(pid, "status", "VmHWM") * 1024 / MB
            report.at_most(f"{rows:,} {key} keys in {manner}: peak over {limit_mb}MB",
                           resident / limit_mb, MAX_RESIDENT_RATIO)


def measure_growth(arguments: argparse.Namespace, folder: Path, report: Report) -> None:
    rows = int(500_000_000 * arguments.scale)
    server = (arguments.binary, folder / "data", harness.THREADS, "--memory-limit", "1GB")
    with harness.asofdb_process(*server) as (pid, connection):
        connection.execute(f"CREATE TABLE t ({KEYED_TICKS})")
        seconds = load(connection, ticks_sql, rows, 100)
        resident = harness.process_figure(pid, "status", "VmHWM") * 1024 / MB
    start = time.perf_counter()
    with harness.asofdb(*server) as connection:
        restart = time.perf_counter() - start
        check_keyed(connection, ticks_sql, rows)
    report.at_most(f"{rows:,} `(k, ts)` keys: peak over 1GB", resident / 1024, MAX_RESIDENT_RATIO)
    report.at_least("The rate of their last tenth over the first's",
                    sum(seconds[:10]) / sum(seconds[-10:]), 0.7)
    report.at_most("A restart with them, s", restart, 2)


PARTS = {"rates": measure_rates, "memory": measure_memory, "growth": measure_growth}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="of the numbers of rows")
    arguments = parser.parse_args()
    report = Report()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder:
            PARTS[part](arguments, Path(folder), report)
    harness.print_table(["Measure", "Figure", "Target"], report.rows)
    return 1 if report.has_miss else 0


if __name__ == "__main__":
    sys.exit(main())

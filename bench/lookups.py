"""Times prepared look-ups by key and time beside PostgreSQL with the same indexes, and then on ten
times the rows. Fails on a wrong answer or a missed target."""

import argparse
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import numpy as np
import polars as pl
import psycopg
from server import Server, compare

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/sql"))

from postgres_server import postgres_server  # noqa: E402

KEYS = 10_000
# 2025-01-06, and the mean step from row to row, at which ten million rows take a day.
START_MICROS = 1_736_121_600_000_000
STEP_MICROS = 8640
ROWS_PER_COPY = 1_000_000
GROWTH = 10
MAX_MEAN_RATIO = 1
MAX_RATIO = 3
MAX_GROWN_RATIO = 1.5

# pgbench draws only numbers, so the statements make a symbol and a time of them.
KEY = "'S' || :key"
TIME = "(timestamp 'epoch' + :micros * interval '1 microsecond')"


@dataclass(frozen=True)
class Lookup:
    name: str
    sql: str
    is_bounded: bool = True


LOOKUPS = [
    Lookup("A key's last value",
           f"SELECT ts, v FROM ticks WHERE k = {KEY} ORDER BY ts DESC LIMIT 1"),
    Lookup("Its value at a time",
           f"SELECT ts, v FROM ticks WHERE k = {KEY} AND ts <= {TIME} ORDER BY ts DESC LIMIT 1"),
    Lookup("The newest 100 rows before a time",
           f"SELECT k, ts, v FROM ticks WHERE ts < {TIME} ORDER BY ts DESC LIMIT 100"),
    Lookup("One key's hour", f"SELECT ts, v FROM ticks WHERE k = {KEY} AND ts >= {TIME}"
                             f" AND ts < {TIME} + interval '1 hour' ORDER BY ts"),
    Lookup("One key's whole history",
           f"SELECT ts, v FROM ticks WHERE k = {KEY} ORDER BY ts", False),
    Lookup("The last row of every key, by `LATERAL`",
           "SELECT s.k, t.ts, t.v FROM symbols s, LATERAL (SELECT ts, v FROM ticks"
           " WHERE ticks.k = s.k ORDER BY ts DESC LIMIT 1) t ORDER BY s.k"),
    Lookup("The last row of every key, by `DISTINCT ON`",
           "SELECT DISTINCT ON (k) k, ts, v FROM ticks ORDER BY k DESC, ts DESC"),
    # Last, since the servers run it different numbers of times.
    Lookup("An `UPDATE` of one row",
           f"UPDATE ticks SET v = v + 1 WHERE k = {KEY} AND ts = {TIME} RETURNING k, ts"),
]


def ticks(first: int, count: int) -> Any:
    """Zipf keys at distinct, irregular times. Every hundredth row is at the start of its step and
    has a key that follows from its number, so that pgbench can name it."""
    random = np.random.default_rng(first)
    numbers = np.arange(first, first + count)
    weights = 1 / np.arange(1, KEYS + 1)
    is_named = numbers % 100 == 0
    keys = np.where(is_named, numbers // 100 % KEYS,
                    random.choice(KEYS, count, p=weights / weights.sum()))
    times = numbers * STEP_MICROS + np.where(is_named, 0, random.integers(0, STEP_MICROS, count))
    return pl.DataFrame({"k": "S" + pl.Series(keys).cast(pl.String),
                         "ts": pl.Series(START_MICROS + times).cast(pl.Datetime("us")),
                         "v": random.integers(100, 100_000, count) / 100})


def load(connection: Any, rows: int) -> None:
    connection.execute("CREATE TABLE ticks (k text, ts timestamp, v float8);"
                       f"CREATE TABLE symbols AS SELECT 'S' || i AS k"
                       f" FROM generate_series(0, {KEYS - 1}) i")
    for first in range(0, rows, ROWS_PER_COPY):
        harness.copy_frame(connection, "ticks", ticks(first, min(ROWS_PER_COPY, rows - first)))
    for statement in ("ALTER TABLE ticks ADD PRIMARY KEY (k, ts)", "CREATE INDEX ON ticks (ts)",
                      "VACUUM ANALYZE", "CHECKPOINT"):
        connection.execute(statement)


def script_of(lookup: Lookup, rows: int) -> str:
    return (f"\\set row random(0, {rows // 100 - 1})\n\\set key :row % {KEYS}\n"
            f"\\set micros {START_MICROS} + :row * {100 * STEP_MICROS}\n{lookup.sql};")


def check(lookup: Lookup, connections: list[Any], rows: int) -> None:
    has_arguments = ":key" in lookup.sql or ":micros" in lookup.sql
    for row in range(1, rows // 100, rows // 1000) if has_arguments else [0]:
        values = {"key": row % KEYS, "micros": START_MICROS + row * 100 * STEP_MICROS}
        sql = re.sub(r":(key|micros)", lambda found: str(values[found.group(1)]), lookup.sql)
        ours, theirs = (connection.execute(sql).fetchall() for connection in connections)
        if not ours or ours != theirs:
            raise SystemExit(f"the answers differ, or are empty: {sql}")


def micros_of(lookup: Lookup, servers: list[Server], rows: list[int], repeats: int) -> list[float]:
    def rate(server: Server) -> float:
        return server.pgbench(script_of(lookup, rows[servers.index(server)]), 1)[0]

    return [1e6 / each for each in compare(rate, servers, repeats)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--seconds", type=int, default=2, help="for each run of pgbench")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    sizes = [arguments.rows, arguments.rows, arguments.rows * GROWTH]
    table, ratios, has_miss = [], [], False
    with (tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder,
          harness.asofdb(arguments.binary, Path(folder) / "data") as asofdb,
          harness.asofdb(arguments.binary, Path(folder) / "grown") as grown,
          postgres_server(is_durable=True, locale="C", shared_buffers="2GB") as port,
          psycopg.connect(host="127.0.0.1", port=port, user="postgres",
                          autocommit=True) as postgres):
        connections = [asofdb, postgres, grown]
        for connection, rows in zip(connections, sizes):
            load(connection, rows)
        servers = [Server(each.info.port, Path(folder), arguments.seconds) for each in connections]
        for lookup in LOOKUPS:
            check(lookup, [asofdb, postgres], arguments.rows)
            ours, theirs, larger = micros_of(lookup, servers, sizes, arguments.repeats)
            ratios.append(ours / theirs)
            has_miss |= lookup.is_bounded and larger / ours > MAX_GROWN_RATIO
            table.append([lookup.name, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}",
                          f"{larger / ours:.2f}"])
    mean = statistics.geometric_mean(ratios)
    table.append(["Geometric mean", "", "", f"{mean:.2f}", ""])
    harness.print_table(["Look-up", "AsofDB (µs)", "PostgreSQL (µs)", "Ratio",
                         "At ten times the rows"], table)
    return 1 if has_miss or mean > MAX_MEAN_RATIO or max(ratios) > MAX_RATIO else 0


if __name__ == "__main__":
    sys.exit(main())

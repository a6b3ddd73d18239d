"""Runs queries and time joins on a partitioned table, beside the same rows in one table. Fails if
the answers differ, or on a missed target."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import harness

SYMBOLS = 500
MOST_RATIO = 1.3
START = "timestamp '2024-01-01'"
COLUMNS = "ts timestamp NOT NULL, sym int NOT NULL, price float8"


def time_of(row: int | str) -> str:
    return f"{START} + ({row}) * interval '1 ms'"


def queries(rows: int) -> dict[str, str]:
    """Over the table {0}."""
    middle = rows // 2 + 17
    hundredth = f"ts >= {time_of(middle)} AND ts < {time_of(middle + rows // 100)}"
    return {
        "Group all rows": "SELECT sym, max(price) FROM {0} GROUP BY sym ORDER BY sym",
        "Filter on another column": "SELECT count(*) FROM {0} WHERE price < 10",
        "A hundredth of the time": f"SELECT count(*), max(price) FROM {{0}} WHERE {hundredth}",
        "One row by key": f"SELECT * FROM {{0}} WHERE ts = {time_of(middle)}"
                          f" AND sym = {middle * 7919 % SYMBOLS}",
        "Latest ten rows": "SELECT * FROM {0} ORDER BY ts DESC LIMIT 10",
        "ASOF join": "SELECT count(*), sum(q.price) FROM trades t ASOF JOIN {0} q"
                     " ON t.sym = q.sym AND t.ts >= q.ts",
        "ASOF join with itself": "SELECT count(*), sum(q.price) FROM {0} t ASOF JOIN {0} q"
                                 " ON t.sym = q.sym AND t.ts > q.ts",
    }


def create(connection: Any, table: str, rows: int, partitions: int) -> None:
    key = " PARTITION BY RANGE (ts)" if partitions else ""
    connection.execute(f"CREATE TABLE {table} ({COLUMNS}, PRIMARY KEY (sym, ts)){key}")
    for i in range(partitions):
        first, end = (time_of(rows * n // partitions) for n in (i, i + 1))
        connection.execute(
            f"CREATE TABLE {table}_{i} PARTITION OF {table} FOR VALUES FROM ({first}) TO ({end})")
    connection.execute(f"INSERT INTO {table} SELECT {time_of('i')}, i * 7919 % {SYMBOLS}, i % 997"
                       f" FROM generate_series(0::bigint, {rows - 1}) i")
    connection.execute(f"VACUUM {table}")


def fetch(connection: Any, sql: str) -> list[harness.Row]:
    return list(connection.execute(sql).fetchall())


def measure_query(connection: Any, sql: str, tables: list[str], repeats: int) -> list[float]:
    runs = {table: partial(fetch, connection, sql.format(table)) for table in tables}
    results = harness.measure_in_turns(runs, tables, repeats)
    if not all(harness.same_rows(answer, results[tables[0]][1]) for _, answer in results.values()):
        raise SystemExit(f"the answers differ: {sql}")
    return [results[table][0] for table in tables]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--partitions", type=int, nargs="+", default=[12, 1000])
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    tables = {"whole": 0, **{f"in_{count}": count for count in arguments.partitions}}
    with (tempfile.TemporaryDirectory() as folder,
          harness.asofdb(arguments.binary, Path(folder) / "data") as connection):
        for table, partitions in tables.items():
            create(connection, table, arguments.rows, partitions)
        connection.execute("CREATE TABLE trades AS SELECT ts, sym FROM whole WHERE price < 100")
        seconds = {name: measure_query(connection, sql, list(tables), arguments.repeats)
                   for name, sql in queries(arguments.rows).items()}
    harness.print_table(
        ["Query", "One table, ms",
         *(f"{count:,} partitions (at most {MOST_RATIO})" for count in arguments.partitions)],
        [[name, f"{whole * 1000:.2f}", *(f"{other / whole:.2f}" for other in others)]
         for name, (whole, *others) in seconds.items()])
    return int(any(max(others) > MOST_RATIO * whole for whole, *others in seconds.values()))


if __name__ == "__main__":
    sys.exit(main())

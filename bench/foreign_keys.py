"""Loads rows that refer to a small table, beside the same rows without a foreign key. Fails if the
key is not enforced, or on a missed target."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import harness
import psycopg

SENSORS = 1000
LEAST_RATE = 0.8
KEYS = {"integer": f"i * 7919 % {SENSORS}", "text": f"'sensor ' || i * 7919 % {SENSORS}"}


def load(connection: Any, table: str, statement: str) -> int:
    connection.execute(f"TRUNCATE {table}")
    return int(connection.execute(statement.format(table)).rowcount)


def prepare(connection: Any, key_type: str, rows: int, file: Path) -> None:
    columns = f"sensor {key_type}, ts timestamp, v float8"
    connection.execute(f"""
        DROP TABLE IF EXISTS source, plain, referring, sensors;
        CREATE TABLE source ({columns});
        CREATE TABLE plain ({columns});
        CREATE TABLE sensors (id {key_type} PRIMARY KEY);
        CREATE TABLE referring ({columns}, FOREIGN KEY (sensor) REFERENCES sensors);
        INSERT INTO source SELECT {KEYS[key_type]}, timestamp '2024-01-01' + i * interval '1 ms',
            i % 997 FROM generate_series(1::bigint, {rows}) i;
        INSERT INTO sensors SELECT DISTINCT sensor FROM source;
        COPY source TO '{file}' (FORMAT csv)""")


def require_enforced(connection: Any) -> None:
    try:
        connection.execute("INSERT INTO referring VALUES ('-1')")
    except psycopg.errors.ForeignKeyViolation:
        return
    raise SystemExit("the foreign key is not enforced")


def measure_loads(connection: Any, rows: int, repeats: int, file: Path) -> dict[str, list[float]]:
    """For each kind of load, the seconds without and with a foreign key."""
    seconds = {}
    tables = ["plain", "referring"]
    for key_type in KEYS:
        prepare(connection, key_type, rows, file)
        require_enforced(connection)
        for name, statement in [("COPY", f"COPY {{}} FROM '{file}' (FORMAT csv)"),
                                ("INSERT SELECT", "INSERT INTO {} SELECT * FROM source")]:
            runs = {table: partial(load, connection, table, statement) for table in tables}
            results = harness.measure_in_turns(runs, tables, repeats)
            if any(count != rows for _, count in results.values()):
                raise SystemExit("a load has lost rows")
            seconds[f"{name}, {key_type} key"] = [results[table][0] for table in tables]
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with (tempfile.TemporaryDirectory() as folder,
          harness.asofdb(arguments.binary, Path(folder) / "data", harness.THREADS,
                         "--file-dir", folder) as connection):
        seconds = measure_loads(connection, arguments.rows, arguments.repeats,
                                Path(folder) / "rows.csv")
    harness.print_table(
        ["Load", "Without a key, ms", "With one, ms", f"Rate (at least {LEAST_RATE})"],
        [[name, f"{plain * 1000:.1f}", f"{referring * 1000:.1f}", f"{plain / referring:.2f}"]
         for name, (plain, referring) in seconds.items()])
    return int(any(plain / referring < LEAST_RATE for plain, referring in seconds.values()))


if __name__ == "__main__":
    sys.exit(main())

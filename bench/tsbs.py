"""The `cpu-only` case of the Time Series Benchmark Suite, beside PostgreSQL and DuckDB. AsofDB gets
the statements that TSBS sends TimescaleDB. Fails on a wrong answer."""

import argparse
import itertools
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import beside_duckdb
import harness
import psycopg
from tsbs_data import COPIED_COLUMNS, METRICS, TAG_NAMES, Workload, binary_copy
from tsbs_queries import QUERIES, Draw

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/sql"))

from postgres_server import postgres_server  # noqa: E402

COPY_ROWS = 10_000
LOADERS = 2
TAG_COLUMNS = ", ".join(f"{tag} TEXT" for tag in TAG_NAMES)
TABLES = [
    "DROP TABLE IF EXISTS tags",
    f"CREATE TABLE tags(id SERIAL PRIMARY KEY, {TAG_COLUMNS})",
    f"CREATE UNIQUE INDEX uniq1 ON tags({','.join(TAG_NAMES)})",
    "CREATE INDEX ON tags(hostname)",
    "DROP TABLE IF EXISTS cpu",
    "CREATE TABLE cpu (time timestamptz, tags_id integer,"
    f" {','.join(f'{metric} DOUBLE PRECISION' for metric in METRICS)},"
    " additional_tags JSONB DEFAULT NULL)",
    'CREATE INDEX ON cpu(tags_id, "time" DESC)',
    'CREATE INDEX ON cpu("time" DESC)',
]
HYPERTABLE = [
    "CREATE EXTENSION IF NOT EXISTS timescaledb CASCADE",
    "SELECT create_hypertable('cpu'::regclass, 'time'::name, replication_factor => NULL,"
    " chunk_time_interval => 43200000000, create_default_indexes=>FALSE)",
]


def connect(port: int) -> Any:
    return psycopg.connect(host="127.0.0.1", port=port, user="postgres", autocommit=True,
                           prepare_threshold=None, options="-c timezone=UTC")


def copy_batches(port: int, batches: Iterable[bytes]) -> None:
    statement = f"COPY cpu ({', '.join(COPIED_COLUMNS)}) FROM STDIN BINARY"
    with connect(port) as connection:
        for batch in batches:
            with connection.cursor().copy(statement) as copy:
                copy.write(batch)


def load(connection: Any, ddl: list[str], workload: Workload, batches: list[bytes]) -> float:
    """Returns the seconds until the last batch is committed."""
    for statement in ddl:
        connection.execute(statement)
    tags = workload.tags()
    rows = ",".join([f"({','.join(['%s'] * len(TAG_NAMES))})"] * len(tags))
    psycopg.ClientCursor(connection).execute(
        f"INSERT INTO tags({','.join(TAG_NAMES)}) VALUES {rows} ON CONFLICT DO NOTHING RETURNING *",
        list(itertools.chain(*tags)))
    os.sync()
    unclaimed = iter(batches)
    start = time.perf_counter()
    with ThreadPoolExecutor(LOADERS) as pool:
        list(pool.map(partial(copy_batches, connection.info.port), [unclaimed] * LOADERS))
    seconds = time.perf_counter() - start
    connection.execute("VACUUM ANALYZE")
    connection.execute("CHECKPOINT")
    return seconds


def load_duckdb(workload: Workload, readings: Any) -> Any:
    duckdb = beside_duckdb.connect_duckdb()
    duckdb.execute(f"CREATE TABLE tags(id integer, {TAG_COLUMNS})")
    duckdb.executemany(f"INSERT INTO tags VALUES (?{', ?' * len(TAG_NAMES)})",
                       [[number, *tags] for number, tags in enumerate(workload.tags(), 1)])
    duckdb.from_arrow(readings.to_arrow()).project("*, NULL::text AS additional_tags").create("cpu")
    return duckdb


def answer(connection: Any, sql: str) -> list[harness.Row]:
    def in_utc(value: Any) -> Any:
        return value.replace(tzinfo=None) if isinstance(value, datetime) else value

    rows = [tuple(map(in_utc, row)) for row in connection.execute(sql).fetchall()]
    return list(rows if "ORDER BY" in sql else sorted(rows))


def run_all(engine: str, connection: Any, texts: list[str]) -> None:
    """Receives each result whole, and makes no Python objects of it."""
    for sql in texts:
        if engine == "DuckDB":
            connection.execute(sql).to_arrow_table()
        else:
            connection.execute(sql, binary=True)


def compare_query(name: str, engines: dict[str, Any], workload: Workload,
                  arguments: argparse.Namespace) -> dict[str, float]:
    """Each engine's seconds for one query of the kind."""
    runs: dict[str, Callable[[], Any]] = {}
    texts = {}
    for engine, connection in engines.items():
        draw = Draw(engine, workload, random.Random(name))
        texts[engine] = [QUERIES[name](draw) for _ in range(arguments.draws)]
        runs[engine] = partial(run_all, engine, connection, texts[engine])
    for index, sql in enumerate(texts["AsofDB"]):
        ours = answer(engines["AsofDB"], sql)
        for peer in list(engines)[1:]:
            if not harness.same_rows(ours, answer(engines[peer], texts[peer][index])):
                raise SystemExit(f"{name}: {peer} has another answer to {sql}")
    measured = harness.measure_in_turns(runs, list(engines), arguments.repeats)
    return {engine: seconds / arguments.draws for engine, (seconds, _) in measured.items()}


def query_rows(engines: dict[str, Any], workload: Workload,
               arguments: argparse.Namespace) -> list[list[str]]:
    rows, ratios = [], []
    for name in arguments.only:
        ours, *theirs = compare_query(name, engines, workload, arguments).values()
        ratios.append(ours / min(theirs))
        rows.append([f"{name}, ms", *(f"{seconds * 1e3:,.2f}" for seconds in (ours, *theirs)),
                     f"{ratios[-1]:.2f}"])
    return [*rows, ["geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.2f}"]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--hosts", type=int, default=1000)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--only", nargs="+", choices=QUERIES, default=list(QUERIES))
    parser.add_argument("--draws", type=int, default=3, help="of hosts and times, for each query")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    workload = Workload(arguments.hosts, timedelta(hours=arguments.hours))
    readings = workload.readings()
    batches = [binary_copy(rows) for rows in readings.iter_slices(COPY_ROWS)]
    with (tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder,
          harness.asofdb(arguments.binary, Path(folder)) as asofdb,
          postgres_server(is_durable=True, locale="C", shared_buffers="2GB") as postgres_port,
          connect(postgres_port) as postgres):
        ours = len(readings) / load(asofdb, TABLES + HYPERTABLE, workload, batches)
        theirs = len(readings) / load(postgres, TABLES, workload, batches)
        batches.clear()
        engines = {"AsofDB": asofdb, "PostgreSQL": postgres,
                   "DuckDB": load_duckdb(workload, readings)}
        os.sync()
        rows = [["Loading, rows/s", f"{ours:,.0f}", f"{theirs:,.0f}", "", f"{ours / theirs:.2f}"],
                *query_rows(engines, workload, arguments)]
    harness.print_table(["Work", *engines, "AsofDB / the faster"], rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())

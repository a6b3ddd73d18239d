"""Runs the same queries on AsofDB and DuckDB: checks the answers, and times them if asked."""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import psycopg

import harness


@dataclass
class Query:
    name: str
    # Raises WrongAnswer unless the two engines agree.
    check: Callable[[], None]
    run_asofdb: Callable[[], Any]
    run_duckdb: Callable[[], Any]


class WrongAnswer(Exception):
    pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--only", nargs="+", metavar="QUERY", help="run only these")
    parser.add_argument("--repeats", type=int, default=3,
                        help="timed runs of each query; 0 only checks the answers")
    parser.add_argument("--work-dir", type=Path, help="keep the data here, and reuse it")


@contextmanager
def work_folder(kept: Path | None, name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as temporary:
        folder = (kept or Path(temporary)) / name
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def connect_duckdb() -> Any:
    """In memory, and set to answer as PostgreSQL does."""
    database = duckdb.connect(config={"threads": harness.THREADS})
    database.execute("SET integer_division = true")
    database.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
    return database


def load_once(connection: Any, table: str, columns: str, fill: Callable[[], Any]) -> None:
    if connection.execute("SELECT to_regclass(%s)", [table]).fetchone()[0] is not None:
        return
    with connection.transaction():
        connection.execute(f"CREATE TABLE {table} ({columns})")
        fill()
    connection.execute("CHECKPOINT")


def compare(queries: list[Query], arguments: argparse.Namespace) -> bool:
    """Prints what differs and the times. Returns whether every answer was right."""
    queries = [query for query in queries if not arguments.only or query.name in arguments.only]
    right = 0
    rows, ratios = [], []
    os.sync()  # or the kernel writes the loaded data back during the first timings
    for query in queries:
        try:
            query.check()
        except (WrongAnswer, psycopg.Error) as error:
            print(f"{query.name}: {error}", flush=True)
            continue
        right += 1
        if arguments.repeats > 0:
            ours, _ = harness.measure(query.run_asofdb, arguments.repeats)
            theirs, _ = harness.measure(query.run_duckdb, arguments.repeats)
            ratios.append(ours / theirs)
            rows.append([query.name, f"{ours * 1e3:,.1f}", f"{theirs * 1e3:,.1f}",
                         f"{ratios[-1]:.2f}"])
    if ratios:
        rows.append(["geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}"])
        harness.print_table(["Query", "AsofDB ms", "DuckDB ms", "AsofDB / DuckDB"], rows)
    print(f"\n{right} of {len(queries)} answers match DuckDB {duckdb.__version__}.")
    return right == len(queries)

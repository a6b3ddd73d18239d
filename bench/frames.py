"""Times fetching a million rows into Polars and pandas: from AsofDB as docs/clients.md shows, and
from PostgreSQL by its Arrow driver and as CSV."""

import argparse
import io
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import adbc_driver_postgresql.dbapi as adbc
import pandas as pd
import polars as pl
import psycopg

import asof_data
import harness

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/sql"))

from postgres_server import postgres_server  # noqa: E402

QUERY = "SELECT k, ts, v FROM ticks"
Fetches = dict[str, Callable[[], Any]]


def copied(connection: Any, options: str) -> io.BytesIO:
    with connection.cursor().copy(f"COPY ({QUERY}) TO STDOUT ({options})") as copy:
        return io.BytesIO(b"".join(copy))


def by_adbc(connection: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(QUERY)
        return cursor.fetch_arrow_table()


def fetches(ours: Any, theirs: Any, by_arrow: Any) -> dict[str, Fetches]:
    parquet = partial(copied, ours, "FORMAT parquet, COMPRESSION none")
    csv = partial(copied, theirs, "FORMAT csv, HEADER")
    return {
        "Polars": {
            "AsofDB": lambda: pl.read_parquet(parquet()),
            "ADBC": lambda: pl.from_arrow(by_adbc(by_arrow)),
            "CSV": lambda: pl.read_csv(csv(), try_parse_dates=True)},
        "pandas": {
            "AsofDB": lambda: pd.read_parquet(parquet(), dtype_backend="pyarrow"),
            "ADBC": lambda: by_adbc(by_arrow).to_pandas(types_mapper=pd.ArrowDtype),
            "CSV": lambda: pd.read_csv(csv(), engine="pyarrow", dtype_backend="pyarrow",
                                       keep_default_na=False)}}


def check(way: str, frame: Any, expected: Any) -> None:
    rows = pl.from_pandas(frame) if isinstance(frame, pd.DataFrame) else frame
    if not rows.cast(dict(expected.schema)).sort("ts").equals(expected):
        raise SystemExit(f"{way} fetched other rows than were loaded")


def time_library(library: str, ways: Fetches, expected: Any, repeats: int) -> list[str]:
    results = harness.measure_in_turns(ways, list(ways), repeats)
    for way, (_, frame) in results.items():
        check(way, frame, expected)
    ours, *theirs = [seconds for seconds, _ in results.values()]
    return [library, *(f"{seconds * 1000:,.1f}" for seconds in [ours, *theirs]),
            f"{min(theirs) / ours:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    ticks = asof_data.ticks(1, arguments.rows).select("k", "ts", "v")
    with (tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder,
          harness.asofdb(arguments.binary, Path(folder) / "data") as ours,
          postgres_server(locale="C") as port,
          psycopg.connect(url := f"postgresql://postgres@127.0.0.1:{port}/postgres",
                          autocommit=True) as theirs,
          adbc.connect(url, autocommit=True) as by_arrow):
        for connection in (ours, theirs):
            connection.execute("CREATE TABLE ticks (k text, ts timestamp, v float8)")
            harness.copy_frame(connection, "ticks", ticks)
            connection.execute("VACUUM ticks")
        harness.print_table(
            ["Into", "AsofDB ms", "PostgreSQL by ADBC", "As CSV", "Lead over the fastest"],
            [time_library(library, ways, ticks, arguments.repeats)
             for library, ways in fetches(ours, theirs, by_arrow).items()])


if __name__ == "__main__":
    main()

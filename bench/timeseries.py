"""Checks and times everyday time-series queries on AsofDB and DuckDB."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import asof_data
import beside_duckdb
import harness

COLUMNS = "k text, ts timestamp, v float8"
PER_SYMBOL = "PARTITION BY k ORDER BY ts"

# Large results are reduced to a few sums that depend on every row, so that what is timed is the
# query and not the client's fetching. {first} and {last} are spelt as each engine has them.
QUERIES = {
    "ohlc": """
        SELECT count(*), sum(o), sum(h), sum(l), sum(c) FROM (
          SELECT k, date_trunc('minute', ts) AS m, {first}(v, ts) AS o, max(v) AS h, min(v) AS l,
                 {last}(v, ts) AS c FROM quotes GROUP BY k, m) bars""",
    "latest": "SELECT DISTINCT ON (k) k, ts, v FROM quotes ORDER BY k, ts DESC",
    "latest-by-aggregate": "SELECT k, max(ts), {last}(v, ts) FROM quotes GROUP BY k ORDER BY k",
    "moving-average": f"""
        SELECT sum(a * v) FROM (
          SELECT v, avg(v) OVER ({PER_SYMBOL} ROWS 99 PRECEDING) AS a FROM quotes) x""",
    "lag": f"""
        SELECT count(p), sum(p * v) FROM (
          SELECT v, lag(v) OVER ({PER_SYMBOL}) AS p FROM quotes) x""",
    "one-hour": """
        SELECT count(*), avg(v), min(v), max(v) FROM quotes
        WHERE ts >= '2025-01-06 12:00' AND ts < '2025-01-06 13:00'""",
    "top-100": "SELECT k, ts, v FROM quotes ORDER BY v DESC, ts LIMIT 100",
    "distinct-per-hour": """
        SELECT date_trunc('hour', ts) AS h, count(DISTINCT k), count(DISTINCT v) FROM quotes
        GROUP BY h ORDER BY h""",
    "full-sort": "SELECT k, ts, v FROM quotes ORDER BY k, ts OFFSET {all_but_100}",
    "grafana": """
        SELECT floor(extract(epoch FROM ts) / 300) * 300 AS t, avg(v) FROM quotes
        GROUP BY 1 ORDER BY 1""",
    "bucket-filter": """
        SELECT count(*), avg(v) FROM quotes WHERE date_trunc('hour', ts) = '2025-01-06 12:00'""",
    "weeks-in-a-zone": """
        SELECT date_trunc('week', ts AT TIME ZONE 'UTC' AT TIME ZONE 'America/New_York') AS week,
               count(*), avg(v) FROM quotes GROUP BY week ORDER BY week""",
    "percentiles": """
        SELECT date_trunc('minute', ts) AS m, percentile_cont(0.5) WITHIN GROUP (ORDER BY v),
               percentile_cont(0.99) WITHIN GROUP (ORDER BY v) FROM quotes GROUP BY m ORDER BY m""",
    "time-frame": f"""
        SELECT sum(a * v) FROM (
          SELECT v, avg(v) OVER ({PER_SYMBOL} RANGE interval '1 minute' PRECEDING) AS a
          FROM quotes) x""",
}


def fetch(engine: Any, sql: str) -> Any:
    return engine.execute(sql).fetchall()


def query_text(name: str, rows: int, first: str = "first", last: str = "last") -> str:
    return QUERIES[name].format(all_but_100=rows - 100, first=first, last=last)


def make_query(name: str, rows: int, asofdb: Any, duckdb: Any) -> beside_duckdb.Query:
    ours = partial(fetch, asofdb, query_text(name, rows))
    theirs = partial(fetch, duckdb, query_text(name, rows, "arg_min", "arg_max"))

    def check() -> None:
        if not harness.same_rows(answer := ours(), expected := theirs()):
            raise beside_duckdb.WrongAnswer(f"{answer[:3]}, and in DuckDB {expected[:3]}")
    return beside_duckdb.Query(name, check, ours, theirs)


@contextmanager
def loaded_quotes(arguments: argparse.Namespace) -> Iterator[tuple[Any, Any, Any]]:
    """AsofDB and DuckDB, each with the table `quotes`, and its rows as a Polars frame."""
    quotes = asof_data.ticks(2, arguments.rows).select("k", "ts", "v")
    duckdb = beside_duckdb.connect_duckdb()
    duckdb.from_arrow(quotes.to_arrow()).create("quotes")
    with (beside_duckdb.work_folder(arguments.work_dir, f"ticks-{arguments.rows}") as folder,
          harness.asofdb(arguments.binary, folder / "data") as asofdb):
        beside_duckdb.load_once(asofdb, "quotes", COLUMNS,
                                partial(harness.copy_frame, asofdb, "quotes", quotes))
        yield asofdb, duckdb, quotes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=25_000_000)
    beside_duckdb.add_arguments(parser)
    arguments = parser.parse_args()

    with loaded_quotes(arguments) as (asofdb, duckdb, _):
        queries = [make_query(name, arguments.rows, asofdb, duckdb) for name in QUERIES]
        return 0 if beside_duckdb.compare(queries, arguments) else 1


if __name__ == "__main__":
    sys.exit(main())

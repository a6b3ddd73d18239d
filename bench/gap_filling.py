"""What gap filling adds to its GROUP BY, on a day of ticks. Each answer is checked against DuckDB,
which fills by joining to generate_series."""

import argparse
import sys
from functools import partial
from typing import Any

import beside_duckdb
import harness
from timeseries import fetch, loaded_quotes

START, FINISH = "timestamp '2025-01-06'", "timestamp '2025-01-07'"
# The width, and the expression that names a series.
SHAPES = {"One series, 1 second": ("1 second", None),
          "Each symbol, 1 hour": ("1 hour", "k"),
          "Each symbol, 5 minutes": ("5 minutes", "k"),
          "Each symbol, 1 minute": ("1 minute", "k")}
# So that what is timed is the query, and not the client's fetching.
SUMMARY = "SELECT count(*), count(mean), sum(mean), sum(close) FROM ({}) bars"


def grouped(bucket: str, width: str, key: str | None, close: str) -> str:
    return (f"SELECT {bucket}('{width}', ts) AS bucket, {key or 'NULL::text'} AS series,"
            f" avg(v) AS mean, {close} AS close FROM quotes WHERE ts >= {START} AND ts < {FINISH}"
            f" GROUP BY 1{', 2' if key else ''}")


def filled_by_join(width: str, key: str | None) -> str:
    return f"""
        WITH bars AS ({grouped('time_bucket', width, key, 'arg_max(v, ts)')})
        SELECT mean, last_value(close IGNORE NULLS)
                     OVER (PARTITION BY names.series ORDER BY grid.bucket) AS close
        FROM range({START}, {FINISH}, interval '{width}') grid (bucket)
        CROSS JOIN (SELECT DISTINCT series FROM bars) names
        LEFT JOIN bars ON bars.bucket = grid.bucket
                      AND bars.series IS NOT DISTINCT FROM names.series"""


def measure_shape(name: str, asofdb: Any, duckdb: Any, repeats: int) -> list[str]:
    width, key = SHAPES[name]
    queries = {"plain": grouped("time_bucket", width, key, "last(v, ts)"),
               "filled": grouped("time_bucket_gapfill", width, key, "locf(last(v, ts))")}
    runs = {kind: partial(fetch, asofdb, SUMMARY.format(sql)) for kind, sql in queries.items()}
    (plain, _), (filled, answer) = harness.measure_in_turns(runs, list(runs), repeats).values()
    if not harness.same_rows(answer, fetch(duckdb, SUMMARY.format(filled_by_join(width, key)))):
        raise SystemExit(f"{name}: DuckDB has another answer")
    buckets, groups, *_ = answer[0]
    return [name, f"{groups:,}", f"{buckets - groups:,}", f"{plain * 1e3:,.1f}",
            f"{filled * 1e3:,.1f}", f"{filled / plain:.2f}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    beside_duckdb.add_arguments(parser)
    arguments = parser.parse_args()

    with loaded_quotes(arguments) as (asofdb, duckdb, _):
        rows = [measure_shape(name, asofdb, duckdb, arguments.repeats)
                for name in arguments.only or SHAPES]
    harness.print_table(["Grid", "Groups", "Gaps", "`GROUP BY` ms", "Filled ms", "Ratio"], rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())

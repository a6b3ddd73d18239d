"""Checks and times moving averages and percentiles on AsofDB, DuckDB and Polars."""

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import harness

os.environ["POLARS_MAX_THREADS"] = str(harness.THREADS)  # read when Polars is imported

import beside_duckdb  # noqa: E402
import polars as pl  # noqa: E402
from timeseries import loaded_quotes  # noqa: E402

PER_SYMBOL = "PARTITION BY k ORDER BY ts"
V = pl.col("v")


@dataclass
class Workload:
    sql: str
    in_polars: Callable[[Any], Any]
    # DuckDB has no EMA.
    is_in_duckdb: bool = True


def moving(call: str, expression: Any, is_in_duckdb: bool = True) -> Workload:
    """Reduced to a sum that depends on every row. The frame is in time order already."""
    return Workload(f"SELECT sum(a * v) FROM (SELECT v, {call} AS a FROM quotes) x",
                    lambda quotes: quotes.select((expression.over("k") * V).sum()), is_in_duckdb)


def grouped(key: str, expression: Any) -> Workload:
    return Workload(
        "SELECT count(*), sum(p) FROM (SELECT percentile_cont(0.95) WITHIN GROUP (ORDER BY v) AS p"
        f" FROM quotes GROUP BY {key}) x",
        lambda quotes: quotes.group_by(expression).agg(V.quantile(0.95, "linear"))
        .select(pl.len(), V.sum()))


WORKLOADS = {
    "ema": moving(f"ema(v, 0.1) OVER ({PER_SYMBOL})", V.ewm_mean(alpha=0.1, adjust=False), False),
    "ema-by-time": moving(f"ema(v, ts, '1 minute') OVER ({PER_SYMBOL})",
                          V.ewm_mean_by("ts", half_life="1m"), False),
    "median-100": moving(f"median(v) OVER ({PER_SYMBOL} ROWS 99 PRECEDING)",
                         V.rolling_median(100, min_samples=1)),
    "median-10000": moving(f"median(v) OVER ({PER_SYMBOL} ROWS 9999 PRECEDING)",
                           V.rolling_median(10_000, min_samples=1)),
    "percentile-per-symbol": grouped("k", pl.col("k")),
    "percentile-per-minute": grouped("date_trunc('minute', ts)", pl.col("ts").dt.truncate("1m")),
}


def compare(name: str, engines: dict[str, Any], quotes: Any, repeats: int) -> list[str]:
    workload = WORKLOADS[name]

    def fetch(engine: Any) -> Any:
        return engine.execute(workload.sql).fetchall()
    runs: dict[str, Callable[[], Any]] = {
        label: partial(fetch, engine) for label, engine in engines.items()
        if label != "DuckDB" or workload.is_in_duckdb}
    runs["Polars"] = lambda: workload.in_polars(quotes.lazy()).collect().rows()
    results = harness.measure_in_turns(runs, list(runs), repeats)
    ours, answer = results.pop("AsofDB")
    for peer, (_, expected) in results.items():
        if not harness.same_rows(answer, expected):
            raise SystemExit(f"{name}: {answer}, and in {peer} {expected}")
    peers = [f"{results[peer][0] * 1e3:,.1f}" if peer in results else "-"
             for peer in ("DuckDB", "Polars")]
    fastest = min(seconds for seconds, _ in results.values())
    return [name, f"{ours * 1e3:,.1f}", *peers, f"{ours / fastest:.2f}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    beside_duckdb.add_arguments(parser)
    arguments = parser.parse_args()

    with loaded_quotes(arguments) as (asofdb, duckdb, quotes):
        categorical = quotes.with_columns(pl.col("k").cast(pl.Categorical))
        rows = [compare(name, {"AsofDB": asofdb, "DuckDB": duckdb}, categorical,
                        max(arguments.repeats, 1)) for name in arguments.only or WORKLOADS]
    harness.print_table(["Query", "AsofDB ms", "DuckDB ms", "Polars ms", "AsofDB / faster"], rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())

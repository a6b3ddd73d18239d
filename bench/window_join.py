"""Measures window joins beside the best form that DuckDB, Polars and ClickHouse each have: a frame
that slides over the union of both tables."""

import argparse
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

os.environ["POLARS_MAX_THREADS"] = str(harness.THREADS)

import duckdb  # noqa: E402
import numpy as np  # noqa: E402
import polars as pl  # noqa: E402

import asof_data  # noqa: E402
import beside_duckdb  # noqa: E402
from clickhouse import ClickHouse, clickhouse  # noqa: E402

SECOND = 1_000_000
ROLLING = {"avg": pl.Expr.rolling_mean_by, "min": pl.Expr.rolling_min_by,
           "max": pl.Expr.rolling_max_by}
PEERS = ["DuckDB", "Polars", "ClickHouse"]


@dataclass
class Workload:
    """The left rows are (k, ts, v), and the right ones k, ts and some floats."""
    name: str
    left: Any
    right: Any
    calls: list[tuple[str, str]]  # each a function and a right column
    before: int  # microseconds
    after: int
    # From `w`, which has the left columns and the calls' results: a query, and its like for Polars.
    summary: str
    summarize: Callable[[Any], Any]

    def values(self) -> list[str]:
        return [name for name in self.right.columns if name not in ("k", "ts")]

    def select_list(self, suffix: str = "", prefix: str = "") -> str:
        return ", ".join(f"{function}({prefix}{column}){suffix} AS {function}_{column}"
                         for function, column in self.calls)

    def lateral(self) -> str:
        return self.summary.format(w=(
            f"(SELECT l.*, a.* FROM l, LATERAL (SELECT {self.select_list(prefix='r.')} FROM r "
            f"WHERE r.k = l.k AND r.ts BETWEEN l.ts - interval '{self.before} microseconds' "
            f"AND l.ts + interval '{self.after} microseconds') a) w"))

    def frames(self, micros: str) -> str:
        """`micros` gives `ts` as a number."""
        values, nulls = ", ".join(self.values()), ", ".join("NULL" for _ in self.values())
        return self.summary.format(w=(
            f"(SELECT * FROM (SELECT k, v, {self.select_list(' OVER f')} FROM ("
            f"SELECT k, {micros} AS micros, NULL AS v, {values} FROM r UNION ALL "
            f"SELECT k, {micros}, v, {nulls} FROM l) u WINDOW f AS (PARTITION BY k ORDER BY micros "
            f"RANGE BETWEEN {self.before} PRECEDING AND {self.after} FOLLOWING)) f "
            "WHERE v IS NOT NULL) w"))


def ticks(scale: float) -> Workload:
    rows = int(1_000_000 * scale)
    return Workload(
        "ticks, 60 s", asof_data.ticks(1, rows).select("k", "ts", "v"),
        asof_data.ticks(2, 5 * rows).select("k", "ts", bid="v", ask="w"),
        [("avg", "bid"), ("max", "ask")], 60 * SECOND, 0,
        "SELECT count(avg_bid), sum(v * avg_bid), sum(max_ask) FROM {w}",
        lambda w: w.select(pl.col("avg_bid").count(), (pl.col("v") * pl.col("avg_bid")).sum(),
                           pl.col("max_ask").sum()))


def evenly_spaced(seed: int, rows: int, micros: int, *values: str) -> Any:
    random = np.random.default_rng(seed)
    weights = 1 / np.arange(1, 1001) ** 2
    symbols = pl.Series([asof_data.symbol(rank) for rank in range(len(weights))])
    return pl.DataFrame({
        "k": symbols.gather(random.choice(len(weights), rows, p=weights / weights.sum())),
        "ts": pl.Series(np.arange(rows) * micros).cast(pl.Duration("us")) + asof_data.DAY_START,
        **{name: random.random(rows) * 100 for name in values}})


def questdb(scale: float) -> Workload:
    """The shape of QuestDB's benchmark of its WINDOW JOIN, at a tenth of the size."""
    calls = [(function, column) for column in ("bid", "ask") for function in ("avg", "min", "max")]
    results = [f"{function}_{column}" for function, column in calls]
    # Rows that tie on the averages have the same window, so any of them gives the same answer.
    order = pl.col("avg_bid") + pl.col("avg_ask")
    return Workload(
        "QuestDB's shape", evenly_spaced(1, int(5_000_000 * scale), 1728, "v"),
        evenly_spaced(2, int(15_000_000 * scale), 576, "bid", "ask"), calls, SECOND, SECOND,
        f"SELECT {', '.join(results)} FROM {{w}} "
        "ORDER BY avg_bid + avg_ask DESC NULLS LAST LIMIT 10",
        lambda w: w.top_k(10, by=order).sort(order, descending=True).select(results))


def asofdb_run(workload: Workload, connection: Any) -> Callable[[], Any]:
    for table, rows in [("l", workload.left), ("r", workload.right)]:
        floats = ", ".join(f"{name} float8" for name in rows.columns[2:])
        connection.execute(f"DROP TABLE IF EXISTS {table}")
        connection.execute(f"CREATE TABLE {table} (k text, ts timestamp, {floats})")
        harness.copy_frame(connection, table, rows)
    connection.execute("CHECKPOINT")
    return lambda: connection.execute(workload.lateral()).fetchall()


def duckdb_run(workload: Workload, timeout: float) -> Callable[[], Any]:
    database = beside_duckdb.connect_duckdb()
    database.from_arrow(workload.left.to_arrow()).create("l")
    database.from_arrow(workload.right.to_arrow()).create("r")

    def run() -> Any:
        try:
            with harness.stopped_after(timeout, database.interrupt):
                return database.execute(workload.frames("epoch_us(ts)")).fetchall()
        except duckdb.InterruptException as error:
            raise TimeoutError from error

    return run


def polars_run(workload: Workload) -> Callable[[], Any]:
    """Its windows look back, so the left times move to their windows' ends."""
    left, right = (rows.cast({"k": pl.Categorical}).lazy()
                   for rows in (workload.left, workload.right))
    left = left.select("k", pl.col("ts") + pl.duration(microseconds=workload.after), "v",
                       *(pl.lit(None, pl.Float64).alias(name) for name in workload.values()))
    right = right.select("k", "ts", pl.lit(None, pl.Float64).alias("v"), *workload.values())
    span = f"{workload.before + workload.after}us"
    results = {f"{function}_{column}": ROLLING[function](pl.col(column), "ts", span, closed="both")
               for function, column in workload.calls}
    rows = right.merge_sorted(left, "ts")
    rows = rows.with_columns(**{name: each.over("k") for name, each in results.items()})
    query = workload.summarize(rows.filter(pl.col("v").is_not_null()))
    return lambda: query.collect().rows()


def clickhouse_run(workload: Workload, database: ClickHouse, timeout: float) -> Callable[[], Any]:
    for table, rows in [("l", workload.left), ("r", workload.right)]:
        floats = ", ".join(f"{name} Float64" for name in rows.columns[2:])
        database.load(table, f"k LowCardinality(String), ts DateTime64(6), {floats}", "k, ts", rows)
    sql = f"{workload.frames('toUnixTimestamp64Micro(ts)')} SETTINGS max_execution_time = {timeout}"
    return lambda: database.execute(sql)


def peer_runs(workload: Workload, folder: Path,
              arguments: argparse.Namespace) -> Iterator[Callable[[], Any]]:
    """One at a time, so that each has the memory to itself."""
    if "DuckDB" in arguments.peers:
        yield duckdb_run(workload, arguments.timeout)
    if "Polars" in arguments.peers:
        yield polars_run(workload)
    if "ClickHouse" in arguments.peers:
        with clickhouse(folder) as database:
            yield clickhouse_run(workload, database, arguments.timeout)


def compare(workload: Workload, connection: Any, folder: Path,
            arguments: argparse.Namespace) -> list[str]:
    ours, answer = harness.measure(asofdb_run(workload, connection), arguments.repeats)
    cells, times = [], []
    for run in peer_runs(workload, folder, arguments):
        try:
            seconds, rows = harness.measure(run, arguments.repeats)
        except TimeoutError:
            seconds, rows = arguments.timeout, answer
            cells.append(f"over {seconds * 1000:,.0f}")
        else:
            cells.append(f"{seconds * 1000:,.0f}")
        if not harness.same_rows(rows, answer):
            raise beside_duckdb.WrongAnswer(f"{workload.name}: {answer}, and a peer has {rows}")
        times.append(seconds)
    lead = f"{min(times) / ours:.1f}" if times else ""
    return [workload.name, f"{ours * 1000:,.1f}", *cells, lead]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--scale", type=float, default=1, help="a factor for the number of rows")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--timeout", type=float, default=10,
                        help="seconds for DuckDB and ClickHouse, whose times grow with the window")
    arguments = parser.parse_args()
    with (beside_duckdb.work_folder(None, "window_join") as folder,
          harness.asofdb(arguments.binary, folder / "asofdb") as connection):
        rows = [compare(make(arguments.scale), connection, folder, arguments)
                for make in (ticks, questdb)]
    peers = [f"{peer} ms" for peer in PEERS if peer in arguments.peers]
    harness.print_table(["Workload", "AsofDB ms", *peers, "Lead over the fastest"], rows)


if __name__ == "__main__":
    main()

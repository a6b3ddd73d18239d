"""Times ASOF joins on AsofDB, DuckDB, Polars and ClickHouse, and checks that they agree."""

import argparse
import os
import shutil
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import harness

os.environ["POLARS_MAX_THREADS"] = str(harness.THREADS)  # read when Polars is imported

import asof_data  # noqa: E402
import duckdb  # noqa: E402
import polars as pl  # noqa: E402
from clickhouse import ClickHouse, clickhouse  # noqa: E402

warnings.filterwarnings("ignore", "Sortedness of columns")

SQL_TYPES = {"String": "text", "Datetime": "timestamp", "Float64": "float8", "Int32": "integer"}
CLICKHOUSE_TYPES = {"String": "LowCardinality(String)", "Datetime": "DateTime64(6, 'UTC')",
                    "Float64": "Float64", "Int32": "Int32"}
WINDOW = [asof_data.DAY_START + timedelta(hours=12, minutes=minutes) for minutes in (0, 15)]
WATCHED_SYMBOL = asof_data.symbol(9)


@dataclass
class Workload:
    name: str
    group: str
    left: str = "trades"
    right: str = "quotes"
    keys: tuple[str, ...] = ("k",)
    order: Literal["time", "key and time", "none"] = "time"
    forward: bool = False
    tolerance_seconds: int | None = None
    one_symbol: bool = False
    payload: tuple[str, ...] = ("v",)
    chained: list[str] = field(default_factory=list)

    def tables(self) -> list[str]:
        return [self.left, self.right, *self.chained]


WORKLOADS = [
    Workload("ticks", "bulk"),
    Workload("shuffled", "bulk", "trades_shuffled", "quotes_shuffled", order="none"),
    Workload("many keys", "bulk", "readings", "settings"),
    Workload("by key", "bulk", "trades_by_key", "quotes_by_key", order="key and time"),
    Workload("no key", "bulk", keys=()),
    Workload("few probes", "selective", "probes"),
    Workload("one symbol, 15 min", "selective", one_symbol=True),
    Workload("forward", "variants", forward=True),
    Workload("larger left", "variants", "quotes", "trades"),
    Workload("tolerance", "variants", tolerance_seconds=5),
    Workload("two keys", "variants", keys=("k", "venue")),
    Workload("three payloads", "variants", payload=("v", "w", "x")),
    Workload("chained", "variants", chained=["signals"]),
    Workload("late arrivals", "variants", "trades_late", "quotes_late", order="none"),
]


@cache
def generate(name: str, scale: float) -> Any:
    base, _, layout = name.partition("_")
    if layout:
        layouts = {"shuffled": asof_data.shuffled, "late": asof_data.arriving_late,
                   "by_key": asof_data.by_key}
        return layouts[layout](generate(base, scale))
    million = int(1_000_000 * scale)
    makers: dict[str, Callable[[], Any]] = {
        "trades": lambda: asof_data.ticks(1, 5 * million),
        "quotes": lambda: asof_data.ticks(2, 25 * million),
        "probes": lambda: asof_data.ticks(3, 1000),
        "signals": lambda: asof_data.ticks(4, 5 * million),
        "readings": lambda: asof_data.sensors(5, 10 * million, million),
        "settings": lambda: asof_data.sensors(6, 10 * million, million),
    }
    return makers[name]()


def query_text(work: Workload, has_tolerance: bool) -> str:
    aliases = [f"r{index}" for index in range(1 + len(work.chained))]
    joins = ""
    for table, alias in zip(work.tables()[1:], aliases):
        conditions = [f"l.{key} = {alias}.{key}" for key in work.keys]
        conditions.append(f"l.ts {'<=' if work.forward else '>='} {alias}.ts")
        joins += f" ASOF LEFT JOIN {table} {alias} ON {' AND '.join(conditions)}"
    value = " + ".join(f"{alias}.{column}" for alias in aliases for column in work.payload)
    if work.tolerance_seconds is not None:
        tolerance = f"interval '{work.tolerance_seconds} seconds'"
        if has_tolerance:
            joins += f" TOLERANCE {tolerance}"
        else:
            value = f"CASE WHEN r0.ts >= l.ts - {tolerance} THEN {value} END"
    where = f" WHERE l.k = '{WATCHED_SYMBOL}' AND l.ts >= '{WINDOW[0]}' AND l.ts < '{WINDOW[1]}'"
    return (f"SELECT count({value}), sum(l.v * ({value})) FROM {work.left} l{joins}"
            + (where if work.one_symbol else ""))


def polars_query(work: Workload, scale: float) -> Any:
    def side(table: str, columns: list[Any]) -> Any:
        frame = generate(table, scale).with_columns(pl.col(pl.String).cast(pl.Categorical))
        frame = frame.rechunk()
        if work.order == "time":
            frame = frame.set_sorted("ts")
        rows = frame.lazy().select(*work.keys, "ts", *columns)
        # Polars needs the times in order only within each key.
        return rows.sort("ts") if work.order == "none" else rows

    joined = side(work.left, ["v"])
    values = []
    for table in work.tables()[1:]:
        renamed = [pl.col(column).alias(f"{table}_{column}") for column in work.payload]
        values += [pl.col(f"{table}_{column}") for column in work.payload]
        joined = joined.join_asof(
            side(table, renamed), on="ts", by=list(work.keys) or None,
            strategy="forward" if work.forward else "backward",
            tolerance=work.tolerance_seconds and timedelta(seconds=work.tolerance_seconds))
    if work.one_symbol:
        joined = joined.filter(pl.col("k") == WATCHED_SYMBOL,
                               pl.col("ts").is_between(*WINDOW, closed="left"))
    value = sum(values[1:], values[0])
    return joined.select(value.count().alias("count"), (pl.col("v") * value).sum().alias("sum"))


def declare_columns(frame: Any, types: dict[str, str]) -> str:
    return ", ".join(f"{column} {types[dtype.base_type().__name__]}"
                     for column, dtype in frame.schema.items())


def load_asofdb(connection: Any, name: str, scale: float) -> None:
    frame = generate(name, scale)
    connection.execute(f"DROP TABLE IF EXISTS {name}")
    connection.execute(f"CREATE TABLE {name} ({declare_columns(frame, SQL_TYPES)})")
    harness.copy_frame(connection, name, frame)


def clickhouse_run(work: Workload, scale: float, database: ClickHouse) -> Callable[[], Any]:
    """By the faster of its two join algorithms, on tables in the order of the join."""
    joined_on = [*work.keys, "ts"]
    for name in work.tables():
        frame = generate(name, scale).select(*joined_on, *work.payload)
        database.load(name, declare_columns(frame, CLICKHOUSE_TYPES), ", ".join(joined_on), frame)
    sql = query_text(work, has_tolerance=False)

    def run_by(algorithm: str) -> Any:
        return database.execute(
            f"{sql} SETTINGS join_use_nulls = 1, join_algorithm = '{algorithm}'")

    def seconds_by(algorithm: str) -> float:
        start = time.perf_counter()
        run_by(algorithm)
        return time.perf_counter() - start

    algorithms = ["full_sorting_merge", "hash"] if work.keys else ["full_sorting_merge"]
    return partial(run_by, min(algorithms, key=seconds_by))


def peer_runs(work: Workload, scale: float) -> dict[str, Callable[[], Any]]:
    database = duckdb.connect(config={"threads": harness.THREADS})
    for name in work.tables():
        database.from_arrow(generate(name, scale).to_arrow()).create(name)
    sql = query_text(work, has_tolerance=False)
    plan = polars_query(work, scale)
    return {"DuckDB": lambda: database.execute(sql).fetchall(),
            "Polars": lambda: plan.collect().rows()}


def asofdb_run(work: Workload, connection: Any) -> Callable[[], Any]:
    sql = query_text(work, has_tolerance=True)
    connection.execute(f"SET asof_require_equality = {'on' if work.keys else 'off'}")
    return lambda: connection.execute(sql).fetchall()


def check(work: Workload, answer: Any, peer: str, expected: Any) -> None:
    if not harness.same_rows(answer, expected):
        raise SystemExit(f"{work.name}: AsofDB gives {answer}, {peer} {expected}")


def time_engines(work: Workload, connection: Any, one_thread: Any, third_peer: ClickHouse,
                 arguments: argparse.Namespace) -> list[float]:
    """The seconds of AsofDB on one thread and on two, and then of each peer."""
    ours = {"one thread": asofdb_run(work, one_thread), "AsofDB": asofdb_run(work, connection)}
    peers = peer_runs(work, arguments.scale)
    peers["ClickHouse"] = clickhouse_run(work, arguments.scale, third_peer)
    # AsofDB's runs are short, so they need more of them to outlast the machine's noise.
    results = harness.measure_in_turns(ours | peers, [*peers, *list(ours) * 10], arguments.repeats)
    for name in ours:
        for peer in peers:
            check(work, results[name][1], peer, results[peer][1])
    return [seconds for seconds, _ in results.values()]


def run(arguments: argparse.Namespace, folder: Path) -> None:
    chosen = [work for work in WORKLOADS if {work.name, work.group} & set(arguments.workloads)]
    with harness.asofdb(arguments.binary, folder / "data") as connection:
        for name in {table for work in chosen for table in work.tables()}:
            load_asofdb(connection, name, arguments.scale)
    shutil.copytree(folder / "data", folder / "copy")
    os.sync()  # or the kernel writes it all back during the first timings

    rows = []
    leads: dict[str, list[float]] = {}
    with (harness.asofdb(arguments.binary, folder / "data") as connection,
          harness.asofdb(arguments.binary, folder / "copy", 1) as one_thread,
          clickhouse(folder) as third_peer):
        for work in chosen:
            alone, *times = time_engines(work, connection, one_thread, third_peer, arguments)
            seconds = times[0]
            lead = min(times[1:]) / seconds
            leads.setdefault(work.group, []).append(lead)
            rows.append([work.name, *(f"{taken * 1000:,.1f}" for taken in times), f"{lead:.2f}",
                         f"{alone / seconds:.2f}"])
    for group, values in leads.items():
        mean = statistics.geometric_mean(values)
        rows.append([f"geometric mean, {group}", "", "", "", "", f"{mean:.2f}", ""])
    harness.print_table(["Workload", "AsofDB ms", "DuckDB ms", "Polars ms", "ClickHouse ms",
                         "Lead over the fastest", "2 threads over 1"], rows)
    print(f"\nEvery answer matches DuckDB {duckdb.__version__}, Polars {pl.__version__}"
          " and ClickHouse.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=["bulk", "selective"],
                        help="names, or the groups bulk, selective and variants")
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the row counts")
    parser.add_argument("--repeats", type=int, default=3)
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder:
        run(parser.parse_args(), Path(folder))


if __name__ == "__main__":
    main()

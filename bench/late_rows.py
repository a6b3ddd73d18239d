"""Times ASOF joins on a table with late rows, bad clocks or corrections, against the tidy table,
and a selective join against a hundredth of the history."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import asof_data
import harness

STRAYS = 1000
TEN_YEARS_MICROS = 3652 * asof_data.DAY_MICROS
# The most that each query may take, in times of the tidy table's.
TARGETS = {"bulk": 1.5, "few probes": 3.0, "one row": 3.0, "a minute's scan": 3.0}
HISTORY_TARGET = 2.0


@dataclass
class Load:
    """Rows to be sealed, rows that stay in the tail, and then corrections: (n, ts, v)."""
    sealed: Any
    tail: Any = None
    corrections: Any = None
    is_merged: bool = False

    def rows(self) -> Any:
        rows = self.sealed if self.tail is None else pl.concat([self.sealed, self.tail])
        if self.corrections is None:
            return rows
        return rows.update(self.corrections, on="n", maintain_order="left")


def scattered(ticks: Any, count: int, seed: int) -> Any:
    return np.sort(np.random.default_rng(seed).choice(len(ticks), count, replace=False))


def arriving(ticks: Any, delays: Any) -> Any:
    """In order of arrival, with each row late by so many places."""
    return ticks[np.argsort(np.arange(len(ticks)) + delays, kind="stable")]


def repriced(ticks: Any, count: int) -> Any:
    return ticks[scattered(ticks, count, 1)].select("n", "ts", pl.col("v") + 1)


def loads(ticks: Any) -> Iterator[tuple[str, Load]]:
    random = np.random.default_rng(2)
    is_stray = np.zeros(len(ticks), bool)
    is_stray[scattered(ticks, STRAYS, 3)] = True
    prompt, late = ticks.filter(~is_stray), ticks.filter(is_stray).sample(fraction=1, shuffle=True,
                                                                          seed=4)
    two = repriced(ticks, 2)
    yield "late batch, in the tail", Load(prompt, late, two)
    yield "late batch, sealed", Load(pl.concat([prompt, late]), None, two)
    delays = is_stray * random.integers(0, len(ticks) - np.arange(len(ticks)))
    yield "late rows, spread", Load(arriving(ticks, delays), None, two)
    errors = is_stray * random.choice([-5 * TEN_YEARS_MICROS, TEN_YEARS_MICROS], len(ticks))
    yield "bad clocks", Load(ticks.with_columns(pl.col("ts") + pl.duration(microseconds=errors)))
    yield "corrected prices", Load(ticks, None, repriced(ticks, STRAYS))
    moved = repriced(ticks, STRAYS).with_columns(ts=late["ts"])
    yield "corrected times", Load(ticks, None, moved)
    yield "corrected times, merged", Load(ticks, None, moved, is_merged=True)
    yield "jitter of up to 4 rows", Load(arriving(ticks, random.integers(0, 5, len(ticks))))


def create(connection: Any, name: str, load: Load) -> None:
    connection.execute(f"DROP TABLE IF EXISTS {name};"
                       f" CREATE TABLE {name} (n int, k text, ts timestamp, v float8)")
    harness.copy_frame(connection, name, load.sealed)
    connection.execute("CHECKPOINT")
    if load.tail is not None:
        harness.copy_frame(connection, name, load.tail)
    if load.corrections is not None:
        connection.execute("CREATE TABLE fixes (n int, ts timestamp, v float8)")
        harness.copy_frame(connection, "fixes", load.corrections)
        connection.execute(f"UPDATE {name} r SET ts = f.ts, v = f.v FROM fixes f WHERE r.n = f.n;"
                           " DROP TABLE fixes")
    if load.is_merged:
        connection.execute(f"VACUUM FULL {name}")


def numbered_ticks(seed: int, rows: int) -> Any:
    return asof_data.ticks(seed, rows).select(pl.int_range(rows).alias("n"), "k", "ts", "v")


def join_sql(left: str, right: str) -> str:
    return (f"SELECT count(r.v), sum(l.v * r.v) FROM {left} l"
            f" ASOF JOIN {right} r ON l.k = r.k AND l.ts >= r.ts")


def join_answer(left: Any, right: Any) -> Any:
    joined = left.join_asof(right.sort("ts", maintain_order=True), on="ts", by="k",
                            check_sortedness=False)
    return joined.select(pl.col("v_right").count(), (pl.col("v") * pl.col("v_right")).sum()).rows()


class Bench:
    def __init__(self, connection: Any, rows: int, repeats: int) -> None:
        self.connection, self.repeats = connection, repeats
        self.ticks = numbered_ticks(1, rows)
        bulk = numbered_ticks(2, rows // 5)
        early = bulk[len(bulk) // 200].with_columns(k=pl.lit(asof_data.symbol(0)))
        # One probe for every 25,000 rows.
        self.lefts = {"bulk": bulk, "few_probes": bulk.gather_every(5000), "one_row": early}
        self.start = early["ts"][0]
        for name, frame in {**self.lefts, "tidy": self.ticks}.items():
            create(connection, name, Load(frame))

    def queries(self, table: str) -> list[str]:
        return [*(join_sql(left, table) for left in self.lefts),
                f"SELECT count(*), sum(v) FROM {table} WHERE ts >= '{self.start}'"
                f" AND ts < timestamp '{self.start}' + interval '1 minute'"]

    def answers(self, rows: Any) -> list[Any]:
        minute = rows.filter(pl.col("ts") >= self.start,
                             pl.col("ts") < pl.lit(self.start) + pl.duration(minutes=1))
        return [*(join_answer(left, rows) for left in self.lefts.values()),
                [(len(minute), minute["v"].sum())]]

    def runner(self, sql: str) -> Callable[[], Any]:
        return lambda: self.connection.execute(sql).fetchall()

    def ratio(self, sql: str, baseline: str, expected: Any) -> float:
        runs = {"query": self.runner(sql), "baseline": self.runner(baseline)}
        found = harness.measure_in_turns(runs, list(runs), self.repeats)
        if not harness.same_rows(found["query"][1], expected):
            sys.exit(f"{sql}\ngives {found['query'][1]}, and Polars {expected}")
        return found["query"][0] / found["baseline"][0]

    def ratios(self, load: Load) -> list[float]:
        create(self.connection, "untidy", load)
        return list(map(self.ratio, self.queries("untidy"), self.queries("tidy"),
                        self.answers(load.rows())))

    def history_ratio(self) -> float:
        recent = self.ticks.head(len(self.ticks) // 100)
        create(self.connection, "brief", Load(recent))
        return self.ratio(join_sql("one_row", "tidy"), join_sql("one_row", "brief"),
                          join_answer(self.lefts["one_row"], recent))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--repeats", type=int, default=15)
    arguments = parser.parse_args()
    with (tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder,
          harness.asofdb(arguments.binary, Path(folder) / "data") as connection):
        bench = Bench(connection, arguments.rows, arguments.repeats)
        results = {name: bench.ratios(load) for name, load in loads(bench.ticks)}
        history = bench.history_ratio()
    table = {**results, "target": list(TARGETS.values())}
    harness.print_table(["Times the tidy table's", *TARGETS],
                        [[name, *(f"{ratio:.2f}" for ratio in row)] for name, row in table.items()])
    print(f"\nWith 100 times the history, a join of one row takes {history:.2f} times as long."
          " Every answer matches Polars.")
    is_met = history <= HISTORY_TARGET and all(
        ratio <= target for row in results.values() for ratio, target in zip(row, TARGETS.values()))
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())

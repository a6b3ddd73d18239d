"""Runs sorts, aggregations, joins and windows that each need far more than the memory limit, and
then statements that cannot spill and may be refused. Fails if an answer is wrong, or if resident
memory passes its bound."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import numpy as np
import oversized
import pyarrow.parquet

MAX_RESIDENT_RATIO = 1.25
MB = 1 << 20
SYMBOLS = 1000
SCATTER = 2_654_435_761  # a prime, so multiplying by it permutes the row numbers
P = 1_000_003  # checksums add remainders by this, which keeps them within 64 bits
SORTED_FILE = "sorted.parquet"


class Events:
    """The table as NumPy sees it. Column k is a permutation of id, so nothing needs sorting."""

    def __init__(self, rows: int):
        self.id = np.arange(rows, dtype=np.int64)
        self.k = self.id * SCATTER % rows
        self.v = self.id * self.id % P
        self.id_by_k = np.empty_like(self.id)
        self.id_by_k[self.k] = self.id
        self.v_by_k = self.v[self.id_by_k]

    @staticmethod
    def create_sql(rows: int) -> str:
        k = f"id * {SCATTER} % {rows}"
        return (f"CREATE TABLE events AS SELECT id, {k} AS k, ({k} % {SYMBOLS})::int AS sym, "
                f"id * id % {P} AS v FROM generate_series(0::bigint, {rows - 1}) id")


def checksum(a: Any, b: Any) -> tuple[int, int]:
    """Of pairs, so that a value on the wrong row changes it."""
    return a.size, int((a % P * (b % P) % P).sum())


def checksum_sql(a: str, b: str, source: str) -> str:
    return f"SELECT count(*), sum({a} % {P} * ({b} % {P}) % {P}) FROM {source}"


@dataclass
class Workload:
    name: str
    sql: str
    expected: Callable[[Events], Any]
    # Without the optimizer, a join builds on its right input however large that is.
    is_optimized: bool = True


WORKLOADS = [
    Workload("sort", f"COPY (SELECT id FROM events ORDER BY k) TO '{SORTED_FILE}' (FORMAT parquet)",
             lambda e: e.id_by_k),
    Workload("aggregation",
             checksum_sql("pair", "total",
                          "(SELECT k / 2 AS pair, sum(v) AS total FROM events GROUP BY 1) g"),
             lambda e: checksum(e.id[:e.id.size // 2], e.v_by_k.reshape(-1, 2).sum(axis=1))),
    Workload("join", checksum_sql("a.v", "b.v", "events a JOIN events b ON a.k = b.id"),
             lambda e: checksum(e.v, e.v[e.k])),
    Workload("window",
             checksum_sql("k", "running", "(SELECT k, sum(v) OVER (PARTITION BY sym ORDER BY k) "
                          "AS running FROM events) w"),
             lambda e: checksum(e.id, e.v_by_k.reshape(-1, SYMBOLS).cumsum(axis=0).ravel())),
    Workload("ASOF join",
             checksum_sql("a.v", "b.v",
                          "events a ASOF INNER JOIN events b ON a.sym = b.sym AND a.k > b.k"),
             lambda e: checksum(e.v_by_k[SYMBOLS:], e.v_by_k[:-SYMBOLS])),
    Workload("median and mode",
             "SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY v), "
             "mode() WITHIN GROUP (ORDER BY v) FROM events",
             lambda e: (np.quantile(e.v, 0.5, method="inverted_cdf"), np.bincount(e.v).argmax())),
    Workload("ordered array_agg",
             checksum_sql("run", "list[2]", "(SELECT k / 100 AS run, array_agg(v ORDER BY k DESC) "
                          "AS list FROM events GROUP BY 1) g"),
             lambda e: checksum(e.id[:e.id.size // 100], e.v_by_k[98::100])),
    Workload("NOT IN", checksum_sql("k", "v", "events WHERE k NOT IN (SELECT id * 2 FROM events)"),
             lambda e: checksum(e.id[1::2], e.v_by_k[1::2])),
    Workload("window of one partition",
             checksum_sql("k", "rest", "(SELECT k, sum(v) OVER (ORDER BY k ROWS BETWEEN "
                          "CURRENT ROW AND UNBOUNDED FOLLOWING) AS rest FROM events) w"),
             lambda e: checksum(e.id, e.v_by_k[::-1].cumsum()[::-1])),
    Workload("join with no equality",
             checksum_sql("k", "v", "generate_series(2, 3) n LEFT JOIN events ON k % n < n - 2"),
             lambda e: np.add(checksum(e.id[::3], e.v_by_k[::3]), (1, 0)), is_optimized=False),
    Workload("outer join on one key",
             checksum_sql("k", "v", "generate_series(0, 1) n LEFT JOIN events ON n = least(k, 1)"),
             lambda e: checksum(e.k, e.v), is_optimized=False),
]


@dataclass
class Outcome:
    answer: Any
    resident_bytes: int
    spilled_bytes: int


def run(work: Workload, binary: Path, folder: Path, limit_mb: int) -> Outcome:
    """On a server of its own, so that the peak is this query's."""
    flags = ["--memory-limit", f"{limit_mb}MB", "--file-dir", str(folder)]
    with harness.asofdb_process(binary, folder / "data", harness.THREADS, *flags) as (pid, client):
        client.execute(f"SET enable_optimizer = {work.is_optimized}")
        written_before = harness.process_figure(pid, "io", "wchar")
        result = client.execute(work.sql)
        resident = harness.process_figure(pid, "status", "VmHWM") * 1024
        written = harness.process_figure(pid, "io", "wchar") - written_before
        if result.description:
            return Outcome([int(value) for value in result.fetchone()], resident, written)
    file = folder / SORTED_FILE
    rows = pyarrow.parquet.read_table(file).column(0).to_numpy()
    return Outcome(rows, resident, written - file.stat().st_size)


def misses_of(outcome: Outcome, expected: Any, limit: int) -> list[str]:
    checks = {
        "the answer is wrong": np.array_equal(outcome.answer, expected),
        "too much was resident": outcome.resident_bytes < MAX_RESIDENT_RATIO * limit,
        "it spilled less than the limit, so use more rows": outcome.spilled_bytes > limit,
    }
    return [miss for miss, is_met in checks.items() if not is_met]


def run_spilling(arguments: argparse.Namespace) -> list[str]:
    limit = arguments.limit * MB
    events = Events(arguments.rows)
    table, misses = [], []
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as name:
        folder = Path(name)
        with harness.asofdb(arguments.binary, folder / "data") as client:
            client.execute(Events.create_sql(arguments.rows))
        for work in WORKLOADS:
            outcome = run(work, arguments.binary, folder, arguments.limit)
            misses += [f"{work.name}: {miss}"
                       for miss in misses_of(outcome, work.expected(events), limit)]
            table.append([work.name, f"{outcome.spilled_bytes / MB:,.0f}",
                          f"{outcome.resident_bytes / MB:,.0f}",
                          f"{outcome.resident_bytes / limit:.2f}"])
    harness.print_table(["Query", "Spilled, MB", "Peak resident, MB", "Of the limit"], table)
    return misses


def run_oversized(arguments: argparse.Namespace) -> list[str]:
    table, misses = [], []
    for work in oversized.WORKLOADS:
        with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as name:
            flags = ["--memory-limit", f"{oversized.LIMIT_MB}MB", "--file-dir", name]
            with harness.asofdb_process(arguments.binary, Path(name) / "data", harness.THREADS,
                                        *flags) as (pid, client):
                answer = work.run(client)
                resident = harness.process_figure(pid, "status", "VmHWM") * 1024 / MB
        if answer != work.expected and not (work.may_be_refused and answer == oversized.REFUSED):
            misses.append(f"{work.name}: the answer is {answer}")
        if resident >= MAX_RESIDENT_RATIO * oversized.LIMIT_MB:
            misses.append(f"{work.name}: too much was resident")
        table.append([work.name, "53200" if answer == oversized.REFUSED else "done",
                      f"{resident:,.0f}", f"{resident / oversized.LIMIT_MB:.2f}"])
    harness.print_table(["Statement", "Outcome", "Peak resident, MB", "Of the limit"], table)
    return misses


PARTS = {"spilling": run_spilling, "oversized": run_oversized}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--limit", type=int, default=512,
                        help="the memory limit for spilling, in MB")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    if arguments.rows % SYMBOLS != 0:
        parser.error(f"--rows must be a multiple of {SYMBOLS}")
    misses = [miss for part in arguments.parts for miss in PARTS[part](arguments)]
    for miss in misses:
        print(miss, file=sys.stderr)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())

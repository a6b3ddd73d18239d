"""Measures the share of each benchmark's work that no number of cores could divide.

With two workers, work S that only one of them can do and work P that both can share take the time
W = S + P / 2 and the CPU time C = S + P, so S = 2W - C. Work done in turns, while the other worker
has something else to do, does not show there. EXPLAIN ANALYZE times it, and it is added."""

import argparse
import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import asof
import beside_duckdb
import harness
import timeseries
import tpc


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def milliseconds_in_turns(node: Any) -> Iterator[float]:
    yield node.get("Serial Time", 0)
    for child in node.get("Plans", []):
        yield from milliseconds_in_turns(child)


def serial_share(pid: int, connection: Any, sql: str, repeats: int) -> tuple[float, float]:
    """The shares of the CPU time with one worker idle, and in turns."""
    def idle_share() -> float:
        cpu_before, start = cpu_seconds(pid), time.perf_counter()
        connection.execute(sql)
        elapsed, cpu = time.perf_counter() - start, cpu_seconds(pid) - cpu_before
        return max(0, 2 * elapsed - cpu) / cpu

    def turns_share() -> float:
        cpu_before = cpu_seconds(pid)
        [[[plan]]] = connection.execute(f"EXPLAIN (ANALYZE, FORMAT json) {sql}").fetchall()
        return sum(milliseconds_in_turns(plan["Plan"])) / 1000 / (cpu_seconds(pid) - cpu_before)

    connection.execute(sql)
    return (statistics.median(idle_share() for _ in range(repeats)),
            statistics.median(turns_share() for _ in range(repeats)))


def summary(benchmark: str, shares: dict[str, tuple[float, float]]) -> list[str]:
    totals = {name: sum(parts) for name, parts in shares.items()}
    worst = max(totals, key=lambda name: totals[name])
    return [benchmark, *(f"{100 * statistics.median(part):.1f}" for part in zip(*shares.values())),
            f"{sum(total < 0.03 for total in totals.values())} of {len(totals)}",
            f"{100 * totals[worst]:.1f} ({worst})"]


def load(connection: Any, arguments: argparse.Namespace, folder: Path) -> dict[str, dict[str, str]]:
    """Returns each benchmark's queries by name."""
    joins = [work for work in asof.WORKLOADS if work.group == "bulk"]
    for table in {table for work in joins for table in work.tables()}:
        asof.load_asofdb(connection, table, 1)
    suite = tpc.read_suite(arguments, folder)
    for table, columns in suite["tables"].items():
        tpc.load_asofdb(connection, table, columns)
    connection.execute("CHECKPOINT")
    quotes = len(asof.generate("quotes", 1))
    return {"ASOF, bulk": {work.name: asof.query_text(work, has_tolerance=True) for work in joins},
            "Time series": {name: timeseries.query_text(name, quotes)
                            for name in timeseries.QUERIES},
            "TPC-H, scale factor 1": suite["queries"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--repeats", type=int, default=5)
    parser.set_defaults(suite="tpch", scale=1, generator=None)
    arguments = parser.parse_args()
    with (beside_duckdb.work_folder(None, "serial") as folder,
          harness.asofdb_process(arguments.binary, folder / "data", 2, "--file-dir",
                                 str(folder)) as (pid, connection)):
        benchmarks = load(connection, arguments, folder)
        connection.execute("SET asof_require_equality = off")
        os.sync()
        harness.print_table(
            ["Benchmark", "A worker idle, median %", "In turns, median %", "Queries under 3%",
             "Largest sum, %"],
            [summary(benchmark, {name: serial_share(pid, connection, sql, arguments.repeats)
                                 for name, sql in queries.items()})
             for benchmark, queries in benchmarks.items()])


if __name__ == "__main__":
    main()

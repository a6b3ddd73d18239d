"""Shows how the ASOF join's time and memory grow with the rows, and runs it short of memory."""

import argparse
import re
import tempfile
from pathlib import Path
from typing import Any

import asof
import harness

WORKLOADS = {work.name: work for work in asof.WORKLOADS}


def memory_and_spill(connection: Any, work: asof.Workload) -> list[float]:
    """The join's, in MB."""
    rows = connection.execute("EXPLAIN ANALYZE " + asof.query_text(work, has_tolerance=True))
    [join] = [line for line, in rows if "AsofJoin" in line]
    kilobytes = dict(re.findall(r"(\w+)=(\d+)kB", join))
    return [int(kilobytes["memory"]) / 1024, int(kilobytes.get("spilled", 0)) / 1024]


def measure(connection: Any, label: str, work: asof.Workload, scale: float,
            repeats: int) -> list[str]:
    seconds, answer = harness.measure(asof.asofdb_run(work, connection), repeats)
    asof.check(work, answer, "Polars", asof.polars_query(work, scale).collect().rows())
    figures = [seconds * 1000, *memory_and_spill(connection, work)]
    return [f"{work.name}, {label}", *(f"{figure:,.1f}" for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    shuffled = WORKLOADS["shuffled"]
    rows = []
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as name:
        folder = Path(name)
        with harness.asofdb(arguments.binary, folder / "data") as connection:
            for scale, label in [(0.1, "3M rows"), (1, "30M rows")]:
                for table in WORKLOADS["ticks"].tables():
                    asof.load_asofdb(connection, table, scale)
                for work in (WORKLOADS["ticks"], WORKLOADS["forward"]):
                    rows.append(measure(connection, label, work, scale, arguments.repeats))
            for table in shuffled.tables():
                asof.load_asofdb(connection, table, 1)
        limit = ["--memory-limit", "256MB"]
        with harness.asofdb(arguments.binary, folder / "data", harness.THREADS, *limit) as limited:
            rows.append(measure(limited, "30M rows, 256MB limit", shuffled, 1, 3))
    harness.print_table(["Workload", "ms", "Join's memory, MB", "Spilled, MB"], rows)


if __name__ == "__main__":
    main()

"""Shows how the ASOF join's time and memory grow with the rows, and runs it short of memory."""

import argparse
import re
import tempfile
from pathlib import Path
from typing import Any

import asof
import harness

WORKLOADS = {work.name: work for work in asof.WORKLOADS}


def plan_figure(connection: Any, work: asof.Workload, name: str) -> int:
    """A figure of the join's, in kB."""
    plan = connection.execute("EXPLAIN ANALYZE " + asof.query_text(work, for_duckdb=False))
    found = re.search(rf"AsofJoin.* {name}=(\d+)kB", "\n".join(row[0] for row in plan))
    return int(found.group(1)) if found else 0


def measure(connection: Any, label: str, work: asof.Workload, repeats: int) -> tuple[Any, Any]:
    seconds, answer = asof.time_asofdb(work, connection, repeats)
    figures = [plan_figure(connection, work, name) / 1024 for name in ("memory", "spilled")]
    return [f"{work.name}, {label}", *(f"{x:,.1f}" for x in (seconds * 1000, *figures))], answer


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
                    rows.append(measure(connection, label, work, arguments.repeats)[0])
            expected = asof.time_asofdb(WORKLOADS["ticks"], connection, 1)[1]
            for table in shuffled.tables():
                asof.load_asofdb(connection, table, 1)
        limit = ["--memory-limit", "256MB"]
        with harness.asofdb(arguments.binary, folder / "data", harness.THREADS, *limit) as limited:
            row, answer = measure(limited, "30M rows, 256MB limit", shuffled, 3)
            if not harness.same_rows(answer, expected):
                raise SystemExit(f"short of memory the answer is {answer}, not {expected}")
    harness.print_table(["Workload", "ms", "Join's memory, MB", "Spilled, MB"], [*rows, row])


if __name__ == "__main__":
    main()

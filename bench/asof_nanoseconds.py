"""Times ASOF joins on nanosecond times beside the same joins on microseconds."""

import argparse
import dataclasses
import tempfile
from pathlib import Path
from typing import Any

import asof
import harness

WORKLOADS = [work for work in asof.WORKLOADS if work.name in ("ticks", "forward", "tolerance")]


def load_with_nanoseconds(connection: Any, table: str, scale: float) -> None:
    """Times that tie in microseconds tie here too, so that both joins have the same answer."""
    asof.load_asofdb(connection, table, scale)
    connection.execute(
        f"CREATE TABLE {table}_ns AS SELECT k,"
        f" ts + abs(epoch_us(ts) * 31 % 997) * interval '1 ns' AS ts, v FROM {table}")


def compare(connection: Any, work: asof.Workload, repeats: int) -> list[float]:
    """The seconds on microseconds, and on nanoseconds."""
    finer = dataclasses.replace(work, left=f"{work.left}_ns", right=f"{work.right}_ns")
    runs = {"us": asof.asofdb_run(work, connection), "ns": asof.asofdb_run(finer, connection)}
    results = harness.measure_in_turns(runs, list(runs), repeats)
    # A few pairs lie exactly the tolerance apart in microseconds, and a little more in nanoseconds.
    if work.tolerance_seconds is None:
        asof.check(work, results["ns"][1], "the join on microseconds", results["us"][1])
    return [seconds for seconds, _ in results.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the row counts")
    parser.add_argument("--repeats", type=int, default=30)
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as name:
        data = Path(name) / "data"
        with harness.asofdb(arguments.binary, data) as connection:
            for table in WORKLOADS[0].tables():
                load_with_nanoseconds(connection, table, arguments.scale)
        with harness.asofdb(arguments.binary, data) as connection:
            for work in WORKLOADS:
                micros, nanos = compare(connection, work, arguments.repeats)
                rows.append([work.name, f"{micros * 1000:,.1f}", f"{nanos * 1000:,.1f}",
                             f"{nanos / micros:.2f}"])
    harness.print_table(["Workload", "Microseconds, ms", "Nanoseconds, ms", "Ratio"], rows)


if __name__ == "__main__":
    main()

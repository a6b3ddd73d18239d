"""Shows that a table's history, and the number of other tables, cost small statements little."""

import argparse
import itertools
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import harness

MAX_RATIO = 2
# So many statements are timed as one, since each takes only microseconds.
STATEMENTS = 50


def load(connection: Any, rows: int, other_tables: int) -> None:
    """Ticks of a millisecond each, the last of which is the same whatever their number."""
    connection.execute(
        "CREATE TABLE ticks AS SELECT timestamp '2026-01-01' + n * interval '1 ms' AS ts,"
        f" (-n % 100)::int AS k, n / 4.0::float8 AS v FROM generate_series({1 - rows}, 0) n")
    for number in range(other_tables):
        connection.execute(f"CREATE TABLE other_{number} AS SELECT now() AS ts, {number} AS k")
    connection.execute("CHECKPOINT")


def one_row_query(connection: Any) -> Callable[[], Any]:
    query = "SELECT k, v FROM ticks WHERE ts = timestamp '2026-01-01' - {} * interval '1 ms'"
    return lambda: [connection.execute(query.format(n)).fetchall() for n in range(STATEMENTS)]


def create_table(connection: Any) -> Callable[[], Any]:
    numbers = itertools.count()
    return lambda: [
        connection.execute(f"CREATE TABLE new_{number} (ts timestamp, k int)").statusmessage
        for number in itertools.islice(numbers, STATEMENTS)]


WORK = {"One-row query": (one_row_query, [[(n, -n / 4)] for n in range(STATEMENTS)]),
        "`CREATE TABLE`": (create_table, ["CREATE TABLE"] * STATEMENTS)}


def compare(servers: dict[str, Any], repeats: int) -> bool:
    """Prints each time beside the first server's. Returns whether all are within the target."""
    table = []
    worst = 0.0
    for work, (make_run, expected) in WORK.items():
        runs = {name: make_run(connection) for name, connection in servers.items()}
        results = harness.measure_in_turns(runs, list(runs), repeats)
        base_seconds, _ = next(iter(results.values()))
        for name, (seconds, answer) in results.items():
            if answer != expected:
                raise SystemExit(f"{work} with {name} gave {answer}")
            worst = max(worst, seconds / base_seconds)
            table.append([f"{work}, {name}", f"{seconds / STATEMENTS * 1e6:,.0f}",
                          f"{seconds / base_seconds:.2f}"])
    harness.print_table(["Statement", "Microseconds", "Ratio"], table)
    return worst <= MAX_RATIO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the shorter history")
    parser.add_argument("--tables", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    rows = arguments.rows
    cases = {f"{rows:,} rows": (rows, 0), "100 times the history": (100 * rows, 0),
             f"{arguments.tables:,} other tables": (rows, arguments.tables)}
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder, ExitStack() as stack:
        servers = {}
        for number, (name, sizes) in enumerate(cases.items()):
            data_dir = Path(folder) / str(number)
            servers[name] = stack.enter_context(harness.asofdb(arguments.binary, data_dir))
            load(servers[name], *sizes)
        if not compare(servers, arguments.repeats):
            raise SystemExit(f"a statement is more than {MAX_RATIO} times slower")


if __name__ == "__main__":
    main()

"""Times reads of an incremental view straight after a late row, and loading under three views."""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import harness

MIN_SPEEDUP = 20
MAX_HISTORY_RATIO = 2
MIN_LOAD_RATIO = 0.8
SYMBOLS = 100
END = "timestamptz '2026-01-01 00:00+00'"

TRADES = "CREATE TABLE trades (sym text, ts timestamptz, px float8, qty int)"
BARS = """
    SELECT sym, time_bucket('1 minute', ts) AS minute, first(px, ts) AS open, max(px) AS high,
           min(px) AS low, last(px, ts) AS close, sum(qty) AS volume FROM trades GROUP BY 1, 2"""
VIEWS = {
    "bars": BARS,
    "hours": "SELECT sym, time_bucket('1 hour', minute) AS hour, max(high) AS high,"
             " sum(volume) AS volume FROM bars GROUP BY 1, 2",
    "activity": "SELECT time_bucket('1 second', ts) AS second, count(*) AS trades,"
                " count(DISTINCT sym) AS symbols FROM trades GROUP BY 1",
}
# Over every row and column, so that the client's fetching is not what is timed.
SUMMARY = "SELECT count(*), sum(open + high + low + close), sum(volume), max(sym) FROM {} bars"
LAST_HOUR = f" WHERE minute >= {END} - interval '1 hour'"


def trades_between(first: int, last: int) -> str:
    """Trade number 0 is the newest whatever the size, and they are a millisecond apart."""
    return (f"SELECT 'S' || -n % {SYMBOLS}, {END} + n * interval '1 ms',"
            " 100 + -n % 997 / 4.0::float8, (1 + -n % 89)::int"
            f" FROM generate_series({first}::bigint, {last}) n")


def create_view(connection: Any, name: str) -> None:
    connection.execute(f"CREATE MATERIALIZED VIEW {name} WITH (incremental) AS {VIEWS[name]}")


def load_history(connection: Any, rows: int) -> None:
    connection.execute(TRADES)
    connection.execute(f"INSERT INTO trades {trades_between(1 - rows, 0)}")
    create_view(connection, "bars")
    connection.execute("CHECKPOINT")


def time_after_late_row(connection: Any, queries: list[str], minutes_late: int,
                        repeats: int) -> list[float]:
    """The median seconds of each query. They must agree, and the first comes straight after."""
    seconds: list[list[float]] = [[] for _ in queries]
    for number in range(repeats + 1):
        connection.execute(f"INSERT INTO trades VALUES ('S1', {END} - {minutes_late}"
                           f" * interval '1 minute', {1000 + number}, 5)")
        answers = []
        for query, taken in zip(queries, seconds):
            start = time.perf_counter()
            answers.append(connection.execute(query).fetchall())
            taken.append(time.perf_counter() - start)
        if not all(harness.same_rows(answers[0], answer) for answer in answers):
            raise SystemExit(f"the view and its query differ: {answers}")
    return [statistics.median(taken[1:]) for taken in seconds]


def time_reads(connection: Any, rows: int, condition: str, repeats: int) -> list[float]:
    """Of the view, and of its query."""
    queries = [SUMMARY.format(source) + condition for source in ("bars", f"({BARS})")]
    minutes = rows // 60_000
    return time_after_late_row(connection, queries, min(minutes, 30) if condition else minutes // 2,
                               repeats)


def loader(connection: Any, starts: Iterator[int], rows: int) -> Callable[[], Any]:
    def load() -> None:
        for first in itertools.islice(starts, 10):
            connection.execute(f"INSERT INTO trades {trades_between(first, first + rows - 1)}")
    return load


def time_loads(plain: Any, viewed: Any, rows: int, repeats: int) -> list[float]:
    """The median seconds of loading that many rows in ten commits, without and with the views."""
    runs = {}
    for name, connection in {"plain": plain, "viewed": viewed}.items():
        connection.execute(TRADES)
        starts = itertools.count(-rows * (repeats + 1), rows // 10)
        runs[name] = loader(connection, starts, rows // 10)
    for name in VIEWS:
        create_view(viewed, name)
    # Not in turns: one server would store its views while the other is being timed.
    seconds = [harness.measure(run, repeats)[0] for run in runs.values()]
    if viewed.execute("SELECT sum(volume) FROM hours").fetchall() != plain.execute(
            "SELECT sum(qty) FROM trades").fetchall():
        raise SystemExit("the views lack some of the rows that were loaded")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    rows, repeats = arguments.rows, arguments.repeats
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder, ExitStack() as stack:
        short, long, plain, viewed = (
            stack.enter_context(harness.asofdb(arguments.binary, Path(folder) / str(number)))
            for number in range(4))
        load_history(short, rows)
        load_history(long, 10 * rows)
        view, query = time_reads(short, rows, "", repeats)
        hour, long_hour = (time_reads(each, rows, LAST_HOUR, repeats)[0] for each in (short, long))
        unviewed_load, viewed_load = time_loads(plain, viewed, rows, repeats)
    lines = [
        (f"All bars of {rows:,} trades: the query, the view", query, view),
        ("The last hour's bars: with ten times the history, without", long_hour, hour),
        (f"Loading {rows:,} trades: with no view, with three", unviewed_load, viewed_load)]
    harness.print_table(
        ["Work", "First, ms", "Second, ms", "First / second"],
        [[work, f"{a * 1e3:,.1f}", f"{b * 1e3:,.1f}", f"{a / b:.2f}"] for work, a, b in lines])
    if (query / view < MIN_SPEEDUP or long_hour / hour > MAX_HISTORY_RATIO
            or unviewed_load / viewed_load < MIN_LOAD_RATIO):
        raise SystemExit("a target was missed")


if __name__ == "__main__":
    main()

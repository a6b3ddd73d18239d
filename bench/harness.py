"""What the benchmarks share: an AsofDB server, timing, and comparing answers."""

import math
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

THREADS = 2
DEFAULT_BINARY = Path(__file__).resolve().parent.parent / "build/release/asofdb"

Row = Sequence[Any]


@contextmanager
def asofdb_process(binary: Path, data_dir: Path, threads: int,
                   *flags: str) -> Iterator[tuple[int, Any]]:
    """Serves `data_dir` on a free loopback port, and yields the process's id and a connection."""
    command = [str(binary), "serve", "--port", "0", "--data-dir", str(data_dir),
               "--threads", str(threads), *flags]
    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "a") as sink:
        server = subprocess.Popen(command, stderr=sink)
        try:
            while not (found := re.search(r"listening on \S+:(\d+)\D", Path(log.name).read_text())):
                if server.poll() is not None:
                    raise RuntimeError(f"asofdb did not start:\n{log.read()}")
                time.sleep(0.01)
            with psycopg.connect(host="127.0.0.1", port=int(found.group(1)), user="postgres",
                                 autocommit=True, prepare_threshold=None) as connection:
                yield server.pid, connection
        finally:
            server.terminate()
            server.wait()


@contextmanager
def asofdb(binary: Path, data_dir: Path, threads: int = THREADS, *flags: str) -> Iterator[Any]:
    with asofdb_process(binary, data_dir, threads, *flags) as (_, connection):
        yield connection


@contextmanager
def stopped_after(seconds: float, stop: Callable[[], None]) -> Iterator[None]:
    timer = threading.Timer(seconds, stop)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def process_figure(pid: int, file: str, name: str) -> int:
    found = re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)
    assert found
    return int(found.group(1))


def copy_frame(connection: Any, table: str, frame: Any) -> None:
    """Appends the rows of a Polars frame."""
    with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy:
        for rows in frame.iter_slices(100_000):
            copy.write(rows.write_csv(include_header=False))


def measure_in_turns(runs: Mapping[str, Callable[[], Any]], turns: Sequence[str],
                     rounds: int) -> dict[str, tuple[float, Any]]:
    """For each, the median seconds and the answer. A round runs those named in `turns`, so that a
    drift in the machine's speed meets them all alike. Each turn begins with a warm-up, since an
    engine gives its memory back while it waits."""
    answers = {name: run() for name, run in runs.items()}
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    warm = list(runs)[-1]
    for name in list(turns) * rounds:
        if name != warm:
            runs[name]()
            warm = name
        start = time.perf_counter()
        runs[name]()
        seconds[name].append(time.perf_counter() - start)
    return {name: (statistics.median(seconds[name]), answers[name]) for name in runs}


def measure(run: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The median seconds of `repeats` runs after one warm-up, and the answer."""
    return measure_in_turns({"run": run}, ["run"], repeats)["run"]


def same_value(a: Any, b: Any) -> bool:
    if a is not None and b is not None and (isinstance(a, float) or isinstance(b, float)):
        return math.isclose(a, b, rel_tol=1e-9)
    return bool(a == b)


def same_rows(a: Sequence[Row], b: Sequence[Row]) -> bool:
    return len(a) == len(b) and all(
        len(x) == len(y) and all(map(same_value, x, y)) for x, y in zip(a, b))


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """As Markdown."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, rule, *rows])


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(format_table(header, rows))

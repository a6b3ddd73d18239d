"""Measures how AsofDB shares its cores, how soon it stops a statement, and long lists."""

import argparse
import os
import random
import select
import socket
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg

import harness

ROWS = 6_000_000
LONG_QUERIES = 4
# A statement that has run for this long has shown all its phases, or has only one.
LONGEST_SECONDS = 1.0
QUERY_CANCELED = b"57014"

SETUP = [
    f"""CREATE TABLE ticks AS
        SELECT g::int8 AS id, g % 1000 AS k, g * 2654435761 % 1000000007 AS shuffled,
               g % 9973 / 4.0::float8 AS v, 'tick ' || g * 7919::int8 % {ROWS} AS note
        FROM generate_series(1, {ROWS}) g""",
    "CREATE TABLE pages AS SELECT repeat(md5(g::text), 1000) AS body"
    " FROM generate_series(1, 4000) g",
    "CREATE TABLE copied (LIKE ticks)",
    "COPY ticks TO 'ticks.csv' (FORMAT csv, HEADER)",
    "CHECKPOINT"]


def in_list(items: int) -> str:
    ids = random.Random(1).sample(range(ROWS), items)
    return f"SELECT count(*) FROM ticks WHERE id IN ({','.join(map(str, ids))})"


def rows_of_values(rows: int) -> str:
    return "VALUES " + ",".join(f"({i},{i % 1000},{i * 7},{i}.25,'tick {i}')" for i in range(rows))


def select_values(rows: int) -> str:
    return f"SELECT sum(column1), max(column5) FROM ({rows_of_values(rows)}) v"


def insert_values(rows: int) -> str:
    return f"BEGIN; INSERT INTO copied {rows_of_values(rows)}; ROLLBACK"


SORT = f"SELECT id FROM ticks ORDER BY note, v OFFSET {ROWS}"
AGGREGATION = "SELECT max(n) FROM (SELECT count(*) AS n FROM ticks GROUP BY note, shuffled) s"
JOIN = "SELECT sum(a.v + b.v) FROM ticks a JOIN ticks b USING (note)"
SPILL = "SET LOCAL debug_force_spill = on; "

WORK = {
    "Scan": "SELECT count(*) FROM ticks WHERE note LIKE '%12%3' OR sin(v) + cos(id) > 1.5",
    "Cross join": "SELECT count(*) FROM ticks a, ticks b WHERE a.v + b.v < 0",
    "Recursive CTE": "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n % 9 + 1 FROM r)"
                     " SELECT sum(n) FROM r",
    "Recursive `UNION`": "WITH RECURSIVE r (n) AS (SELECT id FROM ticks WHERE k < 100"
                         f" UNION SELECT n + {ROWS} FROM r WHERE n < 1e9) SELECT count(*) FROM r",
    "Sort": SORT,
    "Aggregation": AGGREGATION,
    "Ordered aggregate": "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY shuffled),"
                         " length(string_agg(note, '' ORDER BY v)) FROM ticks",
    "One group's JSON": "SELECT length(json_agg(v)::text) FROM ticks",
    "Hash join": JOIN,
    "Window": "SELECT max(a) FROM (SELECT max(v) OVER (PARTITION BY k % 2 ORDER BY shuffled"
              " ROWS 100000 PRECEDING) AS a FROM ticks) s",
    "ASOF join": "SELECT sum(b.v) FROM ticks a ASOF JOIN ticks b"
                 " ON a.note = b.note AND a.shuffled >= b.shuffled",
    "Spilling sort": SPILL + SORT,
    "Spilling aggregation": SPILL + AGGREGATION,
    "Spilling join": SPILL + JOIN,
    "`COPY FROM`": "BEGIN; COPY copied FROM 'ticks.csv' (FORMAT csv, HEADER); ROLLBACK",
    "Inserting unique keys": "BEGIN; CREATE TEMP TABLE keyed (id int8 PRIMARY KEY);"
                             " INSERT INTO keyed SELECT id FROM ticks; ROLLBACK",
    "`COPY TO`": "COPY ticks TO 'out.csv' (FORMAT csv)",
    "`read_csv`'s detection": "SELECT * FROM read_csv('ticks.csv', detect_all => true) LIMIT 1",
    "`generate_series`": "SELECT sum(g) FROM generate_series(1, 1000000000000) g",
    "`pg_sleep`": "SELECT pg_sleep(1000)",
    "Functions of 32 kB strings": "SELECT max(md5(translate(body, 'abc', 'xyz'))) FROM pages",
    "Regular expression": "SELECT count(*) FROM pages WHERE body ~ '[0-7].{20}[a-f]{12}x'",
    "Planning a 100,000-item `IN`": in_list(100_000),
    "Planning 20,000 `VALUES`": select_values(20_000),
}


class Server:
    def __init__(self, observer: Any) -> None:
        self.observer = observer

    def connect(self) -> Any:
        return closing(psycopg.connect(self.observer.info.dsn, autocommit=True))

    def has_session(self, process: int) -> bool:
        return bool(self.observer.execute(
            "SELECT FROM pg_stat_activity WHERE pid = %s", [process]).rowcount)


def start(connection: Any, sql: str) -> float:
    """Returns when it was sent, and does not wait for the answer."""
    connection.pgconn.nonblocking = 0
    connection.pgconn.send_query(sql.encode())
    return time.perf_counter()


def ends_within(connection: Any, seconds: float) -> bool:
    return bool(select.select([connection.fileno()], [], [], seconds)[0])


def finish(connection: Any) -> float:
    """Returns when the statement ended, which must be by success or a cancel."""
    while result := connection.pgconn.get_result():
        state = result.error_field(psycopg.pq.DiagnosticField.SQLSTATE)
        if state not in (None, QUERY_CANCELED):
            raise SystemExit(result.error_message.decode())
    return time.perf_counter()


def duration_of(server: Server, sql: str) -> float:
    with server.connect() as connection:
        connection.execute(f"SET statement_timeout = {LONGEST_SECONDS * 1000:.0f}")
        started = start(connection, sql)
        return min(finish(connection) - started, LONGEST_SECONDS)


# Each of these three stops a statement after some seconds, and returns how much longer it ran.

def cancel(server: Server, sql: str, seconds: float) -> float:
    with server.connect() as connection:
        start(connection, sql)
        if ends_within(connection, seconds):
            return 0
        asked = time.perf_counter()
        connection.cancel()
        return finish(connection) - asked


def time_out(server: Server, sql: str, seconds: float) -> float:
    with server.connect() as connection:
        connection.execute(f"SET statement_timeout = {max(seconds * 1000, 1):.0f}")
        due = start(connection, sql) + seconds
        return max(finish(connection) - due, 0)


def disconnect(server: Server, sql: str, seconds: float) -> float:
    with server.connect() as connection:
        process = connection.info.backend_pid
        start(connection, sql)
        ends_within(connection, seconds)
        # As a client that dies: after libpq's Terminate, a write would run on and commit.
        with socket.socket(fileno=os.dup(connection.fileno())) as link:
            link.shutdown(socket.SHUT_RDWR)
    left = time.perf_counter()
    while server.has_session(process):
        time.sleep(0.002)
    return time.perf_counter() - left


def stop_delays(server: Server, sql: str, trials: int) -> list[float]:
    """The longest delay of each way, at moments spread evenly over the statement's time."""
    ways = [cancel, time_out, disconnect]
    step = duration_of(server, sql) / (trials * len(ways) + 1)
    return [max(way(server, sql, step * (1 + index + trial * len(ways))) for trial in range(trials))
            for index, way in enumerate(ways)]


@contextmanager
def kept_busy(server: Server, statements: Sequence[str]) -> Iterator[None]:
    """Each statement runs again and again, in a session of its own."""
    stop = threading.Event()
    processes = []

    def repeat(sql: str) -> None:
        with server.connect() as connection, suppress(psycopg.errors.QueryCanceled):
            processes.append(connection.info.backend_pid)
            while not stop.is_set():
                connection.execute(sql, prepare=False)

    with ThreadPoolExecutor(max(len(statements), 1)) as threads:
        runs = [threads.submit(repeat, sql) for sql in statements]
        try:
            yield
        finally:
            stop.set()
            while wait(runs, timeout=0.02).not_done:
                server.observer.execute("SELECT pg_cancel_backend(unnest(%s::int[]))",
                                        [processes])
        for run in runs:
            run.result()


def short_query_seconds(server: Server, load: Sequence[str], samples: int) -> list[float]:
    """The median and the 99th percentile of an aggregate over a thousand rows."""
    firsts = random.Random(1).sample(range(1, ROWS - 1000), samples)
    seconds = []
    with kept_busy(server, load):
        for first in firsts:
            time.sleep(0.002)
            started = time.perf_counter()
            answer = server.observer.execute(
                "SELECT count(*), sum(k) FROM ticks WHERE id >= %s AND id < %s",
                [first, first + 1000]).fetchone()
            seconds.append(time.perf_counter() - started)
            if answer != (1000, sum(range(1000))):
                raise SystemExit(f"the short query answered {answer}")
    percentiles = statistics.quantiles(seconds, n=100, method="inclusive")
    return [percentiles[49], percentiles[98]]


def milliseconds(seconds: Sequence[float]) -> list[str]:
    return [f"{figure * 1000:,.1f}" for figure in seconds]


def sharing_table(server: Server, work: dict[str, str], samples: int) -> str:
    loads = {name: [sql] * LONG_QUERIES for name, sql in work.items()}
    loads |= {"One of each": list(work.values()), "Nothing": []}
    return harness.format_table(
        [f"Beside {LONG_QUERIES} sessions of", "Short query p50, ms", "p99, ms"],
        [[name, *milliseconds(short_query_seconds(server, load, samples))]
         for name, load in loads.items()])


def stopping_table(server: Server, work: dict[str, str], trials: int) -> str:
    return harness.format_table(
        ["Longest delay in stopping", "Cancel, ms", "Time-out, ms", "Disconnect, ms"],
        [[name, *milliseconds(stop_delays(server, sql, trials))] for name, sql in work.items()])


def lists_table(server: Server) -> str:
    def seconds(sql: str) -> float:
        started = time.perf_counter()
        server.observer.execute(sql)
        return time.perf_counter() - started

    def row(name: str, statement: Callable[[int], str], size: int) -> list[str]:
        small = statistics.median(seconds(statement(size)) for _ in range(3))
        large = seconds(statement(size * 10))
        return [f"{name} of {size:,}", *milliseconds([small, large]), f"{large / small:.1f}"]

    return harness.format_table(
        ["List", "ms", "Ten times as long, ms", "Ratio"],
        [row("`IN`", in_list, 100_000), row("`VALUES`", select_values, 20_000),
         row("`INSERT`", insert_values, 20_000)])


def main() -> None:
    parts = ["sharing", "stopping", "lists"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--work", nargs="+", default=[""], help="only work with these in its name")
    parser.add_argument("--samples", type=int, default=300, help="of the short query, for each row")
    parser.add_argument("--trials", type=int, default=1, help="of each way to stop a statement")
    arguments = parser.parse_args()
    work = {name: sql for name, sql in WORK.items() if any(word in name for word in arguments.work)}
    with (tempfile.TemporaryDirectory(prefix="asofdb-bench-") as folder,
          harness.asofdb(arguments.binary, Path(folder) / "data", harness.THREADS,
                         "--file-dir", folder) as connection):
        for sql in SETUP:
            connection.execute(sql)
        server = Server(connection)
        if "sharing" in arguments.parts:
            print(sharing_table(server, work, arguments.samples), end="\n\n", flush=True)
        if "stopping" in arguments.parts:
            print(stopping_table(server, work, arguments.trials), end="\n\n", flush=True)
        if "lists" in arguments.parts:
            print(lists_table(server))


if __name__ == "__main__":
    main()

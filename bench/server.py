"""Measures AsofDB as a server beside PostgreSQL, both with their default durability."""

import argparse
import hashlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import asof_data
import harness

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/sql"))

from postgres_server import POSTGRES_BIN, postgres_server  # noqa: E402

SMALL_TABLE_ROWS = 10_000
# pgbench's advice: at least as many branches as clients.
PGBENCH_SCALE = 8


class Server:
    def __init__(self, port: int, folder: Path, seconds: int) -> None:
        self.address = ["-h", "127.0.0.1", "-p", str(port), "-U", "postgres"]
        self.folder = folder
        self.seconds = seconds
        self.commits = 0
        self.upserts = 0

    def psql(self, command: str) -> str:
        return subprocess.check_output(
            [str(POSTGRES_BIN / "psql"), *self.address, "-XqAt", "-c", command], text=True)

    def runs_per_second(self, command: str) -> float:
        start = time.perf_counter()
        self.psql(command)
        return 1 / (time.perf_counter() - start)

    def copy_in(self) -> float:
        self.psql("SET client_min_messages = warning; DROP TABLE IF EXISTS ticks;"
                  " CREATE TABLE ticks (k text, ts timestamp, v float8)")
        return self.runs_per_second(rf"\copy ticks FROM '{self.folder}/ticks.csv' (FORMAT csv)")

    def stream_out(self) -> float:
        return self.runs_per_second(r"\copy (SELECT * FROM ticks) TO '/dev/null'")

    def streamed_digest(self) -> bytes:
        """Of the rows as they are streamed out, in any order."""
        lines = sorted(self.psql(r"\copy (SELECT * FROM ticks) TO STDOUT").splitlines())
        return hashlib.sha256("\n".join(lines).encode()).digest()

    def run_pgbench(self, *options: str, script: str = "") -> str:
        return subprocess.check_output(
            [str(POSTGRES_BIN / "pgbench"), *self.address, *options, "postgres"],
            input=script, text=True)

    def pgbench(self, script: str | None, clients: int) -> tuple[float, int]:
        """The rate of transactions, and their number. None is pgbench's standard script."""
        report = self.run_pgbench(
            "--no-vacuum", "--protocol=prepared", f"--client={clients}", f"--time={self.seconds}",
            "--file=-" if script else "--builtin=tpcb-like", script=script or "")
        return (float(re.findall(r"tps = ([\d.]+)", report)[0]),
                int(re.findall(r"actually processed: (\d+)", report)[0]))

    def short_query(self) -> float:
        return self.pgbench(f"\\set id random(1, {SMALL_TABLE_ROWS})\n"
                            "SELECT * FROM latest WHERE id = :id;", 1)[0]

    def eight_writers(self) -> float:
        rate, commits = self.pgbench("INSERT INTO events VALUES ('ACME', now(), 1.25)", 8)
        self.commits += commits
        if (rows := int(self.psql("SELECT count(*) FROM events"))) != self.commits:
            raise SystemExit(f"{self.commits} commits left {rows} rows")
        return rate

    def eight_upserters(self) -> float:
        rate, commits = self.pgbench(
            f"\\set id random(1, {SMALL_TABLE_ROWS})\n"
            "INSERT INTO totals VALUES (:id, 1) ON CONFLICT (id) DO UPDATE SET n = totals.n + 1;",
            8)
        self.upserts += commits
        if (total := int(self.psql("SELECT sum(n) FROM totals"))) != self.upserts:
            raise SystemExit(f"{self.upserts} upserts added up to {total}")
        return rate

    def standard_script(self) -> float:
        rate, _ = self.pgbench(None, 8)
        sums = {self.psql(f"SELECT sum({column}) FROM pgbench_{table}") for table, column in [
            ("accounts", "abalance"), ("tellers", "tbalance"), ("branches", "bbalance"),
            ("history", "delta")]}
        if len(sums) != 1:
            raise SystemExit(f"pgbench's tables disagree on their balance: {sums}")
        return rate


def compare(measure: Callable[[Server], float], servers: list[Server], repeats: int) -> list[float]:
    """Median rates after a warm-up, with the servers taking turns."""
    rounds = [[measure(server) for server in servers] for _ in range(repeats + 1)]
    return [statistics.median(rates) for rates in zip(*rounds[1:])]


def row(name: str, figures: list[float]) -> list[str]:
    return [name, *(f"{figure:,.0f}" for figure in figures), f"{figures[0] / figures[1]:#.3g}"]


def run(servers: list[Server], data_dir: Path, rows: int, repeats: int) -> None:
    table = [row(name, [rate * rows for rate in compare(measure, servers, repeats)])
             for name, measure in [("`COPY` in, rows/s", Server.copy_in),
                                   ("Stream out, rows/s", Server.stream_out)]]
    if len({server.streamed_digest() for server in servers}) != 1:
        raise SystemExit("the servers stream out different rows")
    for server in servers:
        server.psql("CHECKPOINT")
    sizes = [sum(path.stat().st_size for path in data_dir.rglob("*") if path.is_file()),
             int(servers[1].psql("SELECT pg_total_relation_size('ticks')"))]
    table.append(row("Disk, kB", [size / 1000 for size in sizes]))
    for server in servers:
        server.psql("CREATE TABLE events (k text, ts timestamp, v float8)")
        server.psql("CREATE TABLE latest (id int PRIMARY KEY, k text, ts timestamp, v float8);"
                    " INSERT INTO latest SELECT n, 'S' || n, timestamp '2024-01-01'"
                    " + n * interval '1 s', n / 4.0"
                    f" FROM generate_series(1, {SMALL_TABLE_ROWS}) n; ANALYZE latest")
        server.psql("CREATE TABLE totals (id int PRIMARY KEY, n bigint); INSERT INTO totals"
                    f" SELECT generate_series(1, {SMALL_TABLE_ROWS}), 0")
        server.run_pgbench("--initialize", "--quiet", f"--scale={PGBENCH_SCALE}")
    look_up = "PREPARE by_key AS SELECT * FROM latest WHERE id = $1;" + "".join(
        f"EXECUTE by_key ({key});" for key in range(1, SMALL_TABLE_ROWS, 500))
    if len({server.psql(look_up) for server in servers}) != 1:
        raise SystemExit("the servers find different rows by key")
    os.sync()  # or commits wait behind what the loads left for the disk
    table.append(row("Short query, per s", compare(Server.short_query, servers, repeats)))
    table.append(row("8 writers, commits/s", compare(Server.eight_writers, servers, repeats)))
    table += [row(name, compare(measure, servers, repeats))
              for name, measure in [("8 upserters, commits/s", Server.eight_upserters),
                                    ("pgbench, 8 clients, commits/s", Server.standard_script)]]
    harness.print_table(["Work", "AsofDB", "PostgreSQL", "Ratio"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=2, help="of each pgbench run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as name:
        folder = Path(name)
        ticks = asof_data.ticks(1, arguments.rows).select("k", "ts", "v")
        ticks.write_csv(folder / "ticks.csv", include_header=False)
        with (harness.asofdb(arguments.binary, folder / "data") as connection,
              postgres_server(is_durable=True, locale="C") as postgres_port):
            servers = [Server(port, folder, arguments.seconds)
                       for port in (connection.info.port, postgres_port)]
            run(servers, folder / "data", arguments.rows, arguments.repeats)


if __name__ == "__main__":
    main()

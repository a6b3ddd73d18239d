"""Checks AsofDB's answers to TPC-H or TPC-DS against DuckDB's, and times both."""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import beside_duckdb
import harness
from harness import Row

BENCH = Path(__file__).resolve().parent
GENERATOR_PREFIX = BENCH.parent / "build/tpc"
FINAL_LIMIT = re.compile(r"\bLIMIT\s+\d+\s*;?\s*$", re.IGNORECASE)


def install_generator() -> Path:
    python = GENERATOR_PREFIX / "bin/python"
    if not python.exists():
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", GENERATOR_PREFIX,
                        "--override-channels", "--channel", "conda-forge", "python-duckdb=1.1.3"],
                       check=True, stdout=sys.stderr)
    return python


def read_suite(arguments: argparse.Namespace, folder: Path) -> Any:
    if not (folder / "suite.json").exists():
        subprocess.run([arguments.generator or install_generator(), BENCH / "tpc_generate.py",
                        arguments.suite, str(arguments.scale), folder], check=True)
    return json.loads((folder / "suite.json").read_text())


def serve(binary: Path, folder: Path,
          threads: int = harness.THREADS) -> AbstractContextManager[Any]:
    """A server that may read the suite's files."""
    return harness.asofdb(binary, folder / "data", threads, "--file-dir", str(folder))


def load_asofdb(connection: Any, table: str, columns: str) -> None:
    insert = f"INSERT INTO {table} SELECT * FROM read_parquet('{table}-*.parquet')"
    beside_duckdb.load_once(connection, table, columns, partial(connection.execute, insert))


def describe_difference(ours: Sequence[Row], theirs: Sequence[Row]) -> str:
    for number, (a, b) in enumerate(zip(ours, theirs), 1):
        if not harness.same_rows([a], [b]):
            return f"row {number} is {a}, and in DuckDB {b}"
    return f"{len(ours)} rows, and in DuckDB {len(theirs)}"


def are_among(rows: Sequence[Row], candidates: Sequence[Row]) -> bool:
    """Whether each row has a candidate of its own. Quick if they are in much the same order."""
    unused = list(candidates)
    for row in rows:
        places = (place for place, other in enumerate(unused) if harness.same_rows([row], [other]))
        if (found := next(places, None)) is None:
            return False
        del unused[found]
    return True


class Engines:
    def __init__(self, asofdb: Any, duckdb: Any) -> None:
        self.asofdb = asofdb
        self.duckdb = duckdb

    def load(self, table: str, columns: str, folder: Path) -> None:
        load_asofdb(self.asofdb, table, columns)
        self.duckdb.execute(f"CREATE TABLE {table} ({columns})")
        for part in sorted(folder.glob(f"{table}-*.parquet")):
            self.duckdb.execute(f"INSERT INTO {table} SELECT * FROM read_parquet($part)",
                                {"part": str(part)})
            self.duckdb.execute("CHECKPOINT")  # compresses it, to about a sixth

    def ask_asofdb(self, sql: str) -> Any:
        return self.asofdb.execute(sql).fetchall()

    def ask_duckdb(self, sql: str) -> Any:
        # AT is a keyword in DuckDB, and an alias in TPC-DS query 90.
        return self.duckdb.execute(re.sub(r"\bAT\b", '"at"', sql)).fetchall()

    def check(self, sql: str) -> None:
        ours, theirs = self.ask_asofdb(sql), self.ask_duckdb(sql)
        if not harness.same_rows(ours, theirs):
            difference = describe_difference(ours, theirs)
            if not self.differ_only_in_ties(sql, ours, theirs):
                raise beside_duckdb.WrongAnswer(difference)

    def differ_only_in_ties(self, sql: str, ours: Sequence[Row], theirs: Sequence[Row]) -> bool:
        """Whether our rows are among DuckDB's before the LIMIT, and the engines agree once ties in
        ORDER BY are settled by all the columns."""
        if len(ours) != len(theirs):
            return False
        limit = FINAL_LIMIT.search(sql)
        body = sql[:limit.start()] if limit else sql.rstrip("; \n")
        if not are_among(ours, self.ask_duckdb(body)):
            return False
        columns = ", ".join(str(number + 1) for number in range(len(ours[0])))
        settled = f"{body}, {columns} {limit.group() if limit else ''}"
        return harness.same_rows(self.ask_asofdb(settled), self.ask_duckdb(settled))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["tpch", "tpcds"])
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--generator", type=Path,
                        help="a Python that has DuckDB 1.1.3 (default: install one in build/tpc)")
    beside_duckdb.add_arguments(parser)
    arguments = parser.parse_args()

    name = f"{arguments.suite}-{arguments.scale:g}"
    with beside_duckdb.work_folder(arguments.work_dir, name) as folder:
        suite = read_suite(arguments, folder)
        with serve(arguments.binary, folder) as connection:
            engines = Engines(connection, beside_duckdb.connect_duckdb())
            for table, columns in suite["tables"].items():
                engines.load(table, columns, folder)
            queries = [
                beside_duckdb.Query(number, partial(engines.check, sql),
                                    partial(engines.ask_asofdb, sql),
                                    partial(engines.ask_duckdb, sql))
                for number, sql in suite["queries"].items()]
            return 0 if beside_duckdb.compare(queries, arguments) else 1


if __name__ == "__main__":
    sys.exit(main())

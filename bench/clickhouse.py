"""ClickHouse as a peer. It runs within a Node.js process, from its makers' npm package, which
scripts/install-clickhouse puts into build/clickhouse."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import harness

BENCH = Path(__file__).resolve().parent
PACKAGE = BENCH.parent / "build/clickhouse/node_modules/chdb"


class ClickHouse:
    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self.process = process
        self.folder = folder

    def execute(self, sql: str) -> Any:
        """The rows. Raises TimeoutError past `max_execution_time`."""
        assert self.process.stdin and self.process.stdout
        print(json.dumps(sql), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        if error := reply.get("error"):
            raise (TimeoutError if "TIMEOUT_EXCEEDED" in error else RuntimeError)(error)
        return reply["rows"]

    def load(self, table: str, columns: str, order: str, frame: Any) -> None:
        """Makes a MergeTree table, in one part, of a Polars frame."""
        file = self.folder / f"{table}.parquet"
        frame.write_parquet(file)
        self.execute(f"CREATE OR REPLACE TABLE {table} ({columns}) "
                     f"ENGINE = MergeTree ORDER BY ({order})")
        self.execute(f"INSERT INTO {table} SELECT * FROM file('{file}')")
        self.execute(f"OPTIMIZE TABLE {table} FINAL")


@contextmanager
def clickhouse(folder: Path) -> Iterator[ClickHouse]:
    """Keeps its data under `folder`."""
    command = ["node", str(BENCH / "clickhouse.js"), str(PACKAGE), str(folder / "clickhouse")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        database = ClickHouse(process, folder)
        database.execute(f"SET max_threads = {harness.THREADS}, "
                         "output_format_json_quote_64bit_integers = 0")
        yield database

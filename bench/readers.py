"""Times each file reader beside DuckDB on a narrow and a wide file, and measures its memory
again on a file ten times as large."""

import argparse
import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import beside_duckdb
import harness

WIDE_COLUMNS = 200
# The extension for each read_ function, by which DuckDB chooses what to write.
FORMATS = {"csv": "csv", "parquet": "parquet", "json": "jsonl"}
# Parquet gets more values, so that its files are as large as the others. A wide one would otherwise
# be a single row group, which one worker reads.
DENSITY = {"parquet": 5}
# Of the row number i and a column's number, as DuckDB spells them. No time is a whole second, which
# DuckDB would write without a fraction and then refuse in JSON.
VALUES = ["timestamp '2025-01-06' + to_microseconds(i * 1010 + 2 * {0} + 1)",
          "'S' || hash(i, {0}) % 500",
          "(hash(i, {0}) % 1000000)::double / 100",
          "(hash(i, {0}) % 10000)::bigint"]


@dataclass
class Sample:
    reader: str
    columns: int
    values: int

    def file(self, database: Any, folder: Path, scale: int = 1) -> Path:
        rows = self.values * DENSITY.get(self.reader, 1) * scale // self.columns
        path = folder / f"{self.columns}x{rows}.{FORMATS[self.reader]}"
        if not path.exists():
            columns = ", ".join(f"{VALUES[n % len(VALUES)].format(n)} AS c{n}"
                                for n in range(self.columns))
            database.execute(f"COPY (SELECT {columns} FROM range({rows}) t(i)) TO '{path}'")
        return path

    def query(self, path: Path) -> str:
        """Needs every value, so that neither engine can answer from statistics."""
        summaries = ["sum(extract(minute FROM c{0}::timestamp))::bigint",
                     "sum(length(c{0}))::bigint", "sum(c{0})::float8", "sum(c{0})::bigint"]
        columns = ", ".join(summaries[n % len(summaries)].format(n) for n in range(self.columns))
        return f"SELECT count(*), {columns} FROM read_{self.reader}('{path}')"


def answer(connection: Any, sql: str) -> Any:
    return connection.execute(sql).fetchall()


def peak_megabytes(binary: Path, folder: Path, sql: str) -> float:
    """Of a new server that runs only this."""
    with harness.asofdb_process(binary, folder / "data", harness.THREADS,
                                "--file-dir", str(folder)) as (pid, client):
        answer(client, sql)
        return harness.process_figure(pid, "status", "VmHWM") / 1024


def measure(sample: Sample, folder: Path, arguments: argparse.Namespace) -> list[str]:
    """A row of the table."""
    database = beside_duckdb.connect_duckdb()
    files = [sample.file(database, folder, scale) for scale in (1, 10)]
    sql = sample.query(files[0])
    with harness.asofdb(arguments.binary, folder / "data", harness.THREADS,
                        "--file-dir", str(folder)) as client:
        runs = {"ours": functools.partial(answer, client, sql),
                "theirs": functools.partial(answer, database, sql)}
        results = harness.measure_in_turns(runs, list(runs), arguments.repeats)
    (ours, our_rows), (theirs, their_rows) = results["ours"], results["theirs"]
    if not harness.same_rows(our_rows, their_rows):
        raise SystemExit(f"the answers differ for {files[0].name}")
    small, large = (peak_megabytes(arguments.binary, folder, sample.query(path)) for path in files)
    return [f"`read_{sample.reader}`, {sample.columns} columns",
            f"{files[0].stat().st_size / 1e6:,.0f}", f"{ours * 1e3:,.0f}", f"{theirs * 1e3:,.0f}",
            f"{ours / theirs:.2f}", f"{small:,.0f}", f"{large / small:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--only", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--values", type=int, default=10_000_000,
                        help="rows times columns, in each timed text file")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--work-dir", type=Path, help="keep the files here, and reuse them")
    arguments = parser.parse_args()
    table = []
    for reader in arguments.only:
        for columns in (len(VALUES), WIDE_COLUMNS):
            with beside_duckdb.work_folder(arguments.work_dir, "readers") as folder:
                table.append(measure(Sample(reader, columns, arguments.values), folder.resolve(),
                                     arguments))
    harness.print_table(["Reader", "File, MB", "AsofDB ms", "DuckDB ms", "AsofDB / DuckDB",
                         "Peak MB", "Growth at 10x"], table)


if __name__ == "__main__":
    main()

"""Writes a TPC suite's tables and queries to a folder. Runs under DuckDB 1.1.3, which has both."""

import json
import math
import sys
from pathlib import Path

import duckdb

SCALE_OF_A_PART = 2  # about 3 GB while it is in memory


def generator_calls(suite: str, scale: float) -> list[str]:
    if suite == "tpcds":
        return [f"CALL dsdgen(sf = {scale})"]
    parts = math.ceil(scale / SCALE_OF_A_PART)
    return [f"CALL dbgen(sf = {scale}, children = {parts}, step = {part})" for part in range(parts)]


def generate(suite: str, scale: float, folder: Path) -> None:
    database = duckdb.connect(config={"temp_directory": str(folder / "spill")})
    database.execute("SET autoinstall_known_extensions = false")
    tables = {}
    for part, call in enumerate(generator_calls(suite, scale)):
        database.execute(call)
        for (table,) in database.execute("SHOW TABLES").fetchall():
            columns = database.execute(f"DESCRIBE {table}").fetchall()
            tables[table] = ", ".join(f"{name} {sql_type}" for name, sql_type, *_ in columns)
            database.table(table).write_parquet(str(folder / f"{table}-{part:04}.parquet"))
            database.execute(f"DROP TABLE {table}")
    queries = dict(database.execute(f"SELECT query_nr, query FROM {suite}_queries()").fetchall())
    if suite == "tpch":  # the standard scales this fraction, or else the answer is empty
        queries[11] = queries[11].replace("0.0001000000", f"{0.0001 / scale:.10f}")
    (folder / "suite.json").write_text(json.dumps({"tables": tables, "queries": queries}))


if __name__ == "__main__":
    generate(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))

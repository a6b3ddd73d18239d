"""Writes a TPC suite's tables and queries to a folder. Runs under DuckDB 1.1.3, which has both."""

import json
import sys
from pathlib import Path

import duckdb

GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}


def generate(suite: str, scale: float, folder: Path) -> None:
    database = duckdb.connect(config={"temp_directory": str(folder / "spill")})
    database.execute("SET autoinstall_known_extensions = false")
    database.execute(f"CALL {GENERATORS[suite]}(sf = {scale})")
    tables = {}
    for (table,) in database.execute("SHOW TABLES").fetchall():
        columns = database.execute(f"DESCRIBE {table}").fetchall()
        tables[table] = ", ".join(f"{name} {sql_type}" for name, sql_type, *_ in columns)
        database.table(table).write_csv(str(folder / f"{table}.csv"), header=False)
    queries = dict(database.execute(f"SELECT query_nr, query FROM {suite}_queries()").fetchall())
    (folder / "suite.json").write_text(json.dumps({"tables": tables, "queries": queries}))


if __name__ == "__main__":
    generate(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))

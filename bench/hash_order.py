"""Times each user of a hash table on keys in scattered order, and on the same keys in the order
that a GROUP BY left them. Fails if an answer differs, or if that order costs over three times."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness

MAX_RATIO = 3
SCATTER = 2_654_435_761  # a prime, so multiplying by it permutes the row numbers
SPREAD = 1_000_003  # keeps the keys too far apart to index an array

QUERIES = {
    "`DISTINCT ON`": "SELECT DISTINCT ON (k) v FROM {0} ORDER BY k, v",
    "`GROUP BY`": "SELECT max(v) AS v FROM {0} GROUP BY k",
    "`count(DISTINCT)`": "SELECT count(DISTINCT k) AS v FROM {0}",
    "`UNION`": "SELECT k AS v FROM {0} UNION SELECT k FROM {0}",
    "`INTERSECT`": "SELECT k AS v FROM {0} INTERSECT SELECT k FROM {0}",
    "Join": "SELECT b.v FROM {0} a JOIN {0} b USING (k)",
    "ASOF join": "SELECT b.v FROM {0} a ASOF JOIN {0} b ON a.k = b.k AND a.v >= b.v",
}


def create_tables(client: Any, rows: int) -> None:
    """Both have the same rows: the first half of a GROUP BY's, which is some hash partitions."""
    client.execute(f"CREATE TABLE source AS SELECT i * {SCATTER} % {2 * rows} * {SPREAD} AS k, "
                   f"i AS v FROM generate_series(1::bigint, {2 * rows}) i")
    client.execute("CREATE TABLE grouped AS SELECT k, max(v) AS v FROM source GROUP BY k "
                   f"LIMIT {rows}")
    client.execute("CREATE TABLE scattered AS SELECT * FROM grouped ORDER BY v")


def compare(client: Any, scattered: str, grouped: str, repeats: int) -> tuple[float, float]:
    def run(query: str) -> Any:
        return client.execute(f"SELECT count(*), sum(v) FROM ({query}) q").fetchall()

    runs = {"scattered": lambda: run(scattered), "grouped": lambda: run(grouped)}
    first, second = harness.measure_in_turns(runs, list(runs), repeats).values()
    if first[1] != second[1]:
        raise SystemExit(f"the answers differ: {grouped}")
    return first[0], second[0]


def compare_tables(client: Any, query: str, repeats: int) -> tuple[float, float]:
    return compare(client, query.format("scattered"), query.format("grouped"), repeats)


def compare_pipelined(client: Any, keys: int, repeats: int) -> tuple[float, float]:
    """Here the second time includes that of the GROUP BY."""
    rows = f"(SELECT v % {keys} * {SCATTER} % {keys} * {SPREAD} AS k, v FROM scattered) r"
    groups = f"(SELECT k, min(v) AS v FROM {rows} GROUP BY k) g"
    query = QUERIES["`DISTINCT ON`"]
    return compare(client, query.format(rows), query.format(groups), repeats)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    seconds = {}
    with tempfile.TemporaryDirectory(prefix="asofdb-bench-") as name:
        with harness.asofdb(arguments.binary, Path(name) / "data") as client:
            create_tables(client, arguments.rows)
            for keys in (arguments.rows // 30, arguments.rows):
                label = f"`DISTINCT ON` above the `GROUP BY`, {keys:,} keys"
                seconds[label] = compare_pipelined(client, keys, arguments.repeats)
            for label, query in QUERIES.items():
                seconds[label] = compare_tables(client, query, arguments.repeats)
            client.execute("SET debug_force_spill = on")
            for label in ("`GROUP BY`", "Join"):
                seconds[f"{label}, spilled"] = compare_tables(client, QUERIES[label],
                                                              arguments.repeats)
    harness.print_table(["Query", "Scattered, ms", "Grouped, ms", "Ratio"],
                        [[label, f"{a * 1000:,.0f}", f"{b * 1000:,.0f}", f"{b / a:.2f}"]
                         for label, (a, b) in seconds.items()])
    return 0 if all(b <= MAX_RATIO * a for a, b in seconds.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

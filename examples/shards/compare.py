#!/usr/bin/python3
"""Checks that a coordinator over two shards answers as one server with all the data does."""

import argparse
import contextlib
import re
import signal
import sys
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent.parent / "tests/sql"))
from coordinators import (  # noqa: E402
    Coordinator, Shard, connect, run_file, start_postgres_fdw, start_trino)
from servers import AsofServer  # noqa: E402

RANGES = {"shard0": "sym < 'M'", "shard1": "sym >= 'M'"}
COORDINATORS = {"postgres_fdw": start_postgres_fdw, "trino": start_trino}

Query = dict[str, Any]  # an entry of queries.toml


def rows_of(cursor: Any, sql: str, parameters: list[str] | None = None) -> list[tuple[Any, ...]]:
    return [tuple(row) for row in cursor.execute(sql, parameters).fetchall()]


def as_text(rows: list[tuple[Any, ...]]) -> str:
    return "\n".join(line for line, in rows)


def unmatched(patterns: list[str], plan: str) -> list[str]:
    return [f"nothing matches {pattern!r} in\n{plan}"
            for pattern in patterns if not re.search(pattern, plan)]


def answer_faults(sql: str, coordinator: Coordinator, single: Any) -> list[str]:
    expected, actual = rows_of(single, sql), rows_of(coordinator.cursor, sql)
    if not expected:
        return ["the query has no rows to compare"]
    if len(actual) != len(expected):
        return [f"{len(actual)} rows, where one server gives {len(expected)}"]
    return [f"{a}, where one server gives {e}" for a, e in zip(actual, expected) if a != e][:3]


def plan_faults(query: Query, kind: str, coordinator: Coordinator,
                shards: list[Shard]) -> list[str]:
    """Whether the work goes where queries.toml says."""
    plan = as_text(rows_of(coordinator.cursor, f"{coordinator.explain} {query['sql']}"))
    reached = [shard for shard in shards if shard.name in plan]
    if [shard.name for shard in reached] != query.get("shards", list(RANGES)):
        return [f"other shards are read in\n{plan}"]
    faults = unmatched(query.get(kind, []), plan)
    if "on_shard" in query:
        sent = re.search(coordinator.sent_sql, plan)
        if not sent:
            return [f"no SQL for the shard in\n{plan}"]
        faults += unmatched(query["on_shard"], plan_on(reached[0], sent[1], query["parameters"]))
    return faults


def plan_on(shard: Shard, sql: str, parameters: list[str]) -> str:
    with connect(shard.port) as connection:
        return as_text(rows_of(connection.cursor(), "EXPLAIN " + sql.replace("?", "%s"),
                               parameters if "?" in sql else None))


def count_failures(kind: str, coordinator: Coordinator, shards: list[Shard], single: Any) -> int:
    print(f"{coordinator.title}:")
    failures = 0
    for query in tomllib.loads((HERE / "queries.toml").read_text())["query"]:
        faults = (answer_faults(query["sql"], coordinator, single)
                  + plan_faults(query, kind, coordinator, shards))
        print(f"  {'FAILED' if faults else 'same  '}  {query['title']}", *faults, sep="\n    ",
              flush=True)
        failures += bool(faults)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coordinator", choices=COORDINATORS)
    parser.add_argument("--binary", required=True, type=Path, help="the asofdb to run")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped

    with contextlib.ExitStack() as stack:
        def start_server(holds: str) -> int:
            port = stack.enter_context(AsofServer(options.binary.resolve(), "--threads", "2")).port
            run_file(port, "shard.sql", holds=holds)
            return port

        shards = [Shard(name, holds, start_server(holds)) for name, holds in RANGES.items()]
        single_port = start_server("true")
        run_file(single_port, "data.sql")
        single = stack.enter_context(connect(single_port)).cursor()
        setups = stack.enter_context(COORDINATORS[options.coordinator](shards, single_port))
        failures = sum(count_failures(options.coordinator, each, shards, single) for each in setups)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

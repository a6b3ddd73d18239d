"""The command line and the servers of a seeded test that compares AsofDB with PostgreSQL."""

import argparse
from pathlib import Path

from postgres_server import postgres_server
from servers import AsofServer, PostgresDatabase


def sorted_rows(cursor, sql):
    cursor.execute(sql)
    return sorted(cursor.fetchall(), key=str)


def run(description, compare, count, *flags):
    """Calls `compare` with a cursor on each and the seeds, and returns an exit status."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=Path, required=True, help="the asofdb to test")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=count, help="how many seeds")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    arguments = parser.parse_args()
    with (postgres_server(arguments.postgres_port) as port, PostgresDatabase(port) as postgres,
          AsofServer(arguments.binary, *flags) as server):
        seeds = range(arguments.seed, arguments.seed + arguments.count)
        return 0 if compare(postgres.connect().cursor(), server.connect().cursor(), seeds) else 1

#!/usr/bin/python3
"""Compares AsofDB with PostgreSQL on random queries: values, column names and column types.

Each seed gives one query and its tables. A difference is printed with its seed, and with the
smallest query found that still shows it. With --rows, each query also reads a table of that many
rows, which is sealed in every encoding and then altered.
"""

import argparse
import collections
import sys
from dataclasses import dataclass
from pathlib import Path

import psycopg2

sys.path.append(str(Path(__file__).resolve().parents[1] / "sql"))

import large_table  # noqa: E402
from cached_plans import CachedPlans  # noqa: E402
from choices import Choices  # noqa: E402
from queries import Queries  # noqa: E402
from run_cases import MODES  # noqa: E402
from schema import setup_statements  # noqa: E402
from postgres_server import postgres_server  # noqa: E402
from servers import SLOWDOWN, AsofServer, PostgresDatabase  # noqa: E402

SEEDS_PER_TABLES = 100
# A query that PostgreSQL cannot answer, or not within this time, proves nothing.
POSTGRES_SECONDS = 1
ASOFDB_SECONDS = 30
# Both grow by as much again for each so many rows of the large table.
ROWS_PER_TIMEOUT = 2000
MAX_UNANSWERED_SHARE = 0.05


@dataclass
class Answer:
    error: str = None
    columns: list = None
    rows: list = None


def ask(connection, sql, is_ordered):
    cursor = connection.cursor()
    try:
        cursor.execute(sql)
    except psycopg2.Error as error:
        if connection.closed:
            raise
        return Answer(error=f"{error.pgcode} {error.diag.message_primary}")
    # Either of two equal values may stand for a group.
    rows = [tuple("0" if value == "-0" else value for value in row) for row in cursor]
    return Answer(columns=[(column.name, column.type_code) for column in cursor.description],
                  rows=rows if is_ordered else sorted(rows, key=repr))


def difference(expected, actual):
    """A kind of difference and its description, or None."""
    if actual.error:
        return actual.error[:40], actual.error
    if actual.columns != expected.columns:
        return "columns", f"expected columns {expected.columns}, got {actual.columns}"
    if actual.rows == expected.rows:
        return None
    wanted, got = collections.Counter(expected.rows), collections.Counter(actual.rows)
    if wanted == got:
        return "order", "the rows are in another order"
    return "rows", (f"missing {list((wanted - got).elements())[:5]}, "
                    f"unexpected {list((got - wanted).elements())[:5]}")


def all_setup_statements(seed, rows, for_postgres):
    yield ";\n".join(setup_statements(seed))
    if rows:
        yield from large_table.setup_statements(seed, rows, for_postgres)


class Comparison:
    def __init__(self, postgres, server, settings, rows, plans):
        self.postgres, self.server, self.settings = postgres.connect(), server, settings
        self.rows, self.plans = rows, plans
        self.time_factor = 1 + rows // ROWS_PER_TIMEOUT
        self.tables = None
        self.connect()

    def connect(self):
        self.asofdb = self.server.connect()
        timeout = f"statement_timeout = '{ASOFDB_SECONDS * self.time_factor * SLOWDOWN}s'"
        for setting in [timeout, "TimeZone = 'UTC'", *self.settings]:
            self.asofdb.cursor().execute(f"SET {setting}")

    def load_tables(self, seed):
        if self.tables == seed // SEEDS_PER_TABLES:
            return
        self.tables = seed // SEEDS_PER_TABLES
        postgres = self.postgres.cursor()
        postgres.execute("SET statement_timeout = 0; SET TimeZone = 'UTC'; SET jit = off")
        for cursor in postgres, self.asofdb.cursor():
            for statement in all_setup_statements(self.tables, self.rows, cursor is postgres):
                cursor.execute(statement)
        postgres.execute("ANALYZE t0, t1, t2, t3")
        postgres.execute(f"SET statement_timeout = '{POSTGRES_SECONDS * self.time_factor}s'")
        if self.rows:
            large_table.check_storage(self.asofdb.cursor())

    def ask_asofdb(self, sql, is_ordered):
        if not self.plans:
            return ask(self.asofdb, sql, is_ordered)
        with self.plans.prepared(self.server, self.asofdb, sql, may_fail=False) as prepared:
            return ask(self.asofdb, prepared, is_ordered)

    def compare(self, choices):
        """The query, whether PostgreSQL answered it, and the difference if there is one."""
        sql, is_ordered = Queries(is_large=self.rows > 0).statement(choices)
        expected = ask(self.postgres, sql, is_ordered)
        if expected.error:
            return sql, False, None
        try:
            actual = self.ask_asofdb(sql, is_ordered)
        except psycopg2.Error:
            actual = Answer(error="the server ended the connection")
            self.server.stop()
            print(self.server.log())
            self.server.start()
            self.connect()
        return sql, True, difference(expected, actual)

    def shrink(self, choices, sql, found):
        """Leaves out one optional part after another, for as long as the difference stays."""
        tried = set()
        while path := next((path for path in choices.taken if path not in tried), None):
            tried.add(path)
            smaller = Choices(choices.seed, choices.left_out | {path})
            smaller_sql, _, still = self.compare(smaller)
            if still and still[0] == found[0]:
                choices, sql, found = smaller, smaller_sql, still
        return sql, found


def run(comparison, seeds, max_differences):
    compared = unanswered = differences = 0
    for seed in seeds:
        comparison.load_tables(seed)
        choices = Choices(seed)
        sql, is_answered, found = comparison.compare(choices)
        compared += is_answered
        unanswered += not is_answered
        if found:
            sql, (_, description) = comparison.shrink(choices, sql, found)
            print(f"--seed {seed} --count 1 --rows {comparison.rows}\n{sql}\n{description}\n",
                  flush=True)
            differences += 1
            if differences == max_differences:
                break
    print(f"{compared} compared, {differences} differ, {unanswered} not answered by PostgreSQL")
    return differences == 0 and unanswered <= MAX_UNANSWERED_SHARE * compared


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--binary", type=Path, help="the asofdb to test")
    action.add_argument("--print", action="store_true", help="only print the tables and queries")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500, help="how many seeds")
    parser.add_argument("--rows", type=int, default=0,
                        help=f"the size of the large table: at least {large_table.LEAST_ROWS}")
    parser.add_argument("--mode", default="default", choices=[m for m in MODES if m != "restart"])
    parser.add_argument("--max-differences", type=int, default=10, help="stop after this many")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    return parser.parse_args()


def print_queries(seeds, rows):
    for seed in seeds:
        if seed == seeds[0] or seed % SEEDS_PER_TABLES == 0:
            print(";\n".join(all_setup_statements(seed // SEEDS_PER_TABLES, rows, False)) + ";")
        print(Queries(is_large=rows > 0).statement(Choices(seed))[0] + ";")


def main():
    arguments = parse_arguments()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    if arguments.print:
        print_queries(seeds, arguments.rows)
        return 0
    flags, settings = MODES[arguments.mode]
    with (postgres_server(arguments.postgres_port) as port, PostgresDatabase(port) as postgres,
          AsofServer(arguments.binary, *flags) as server):
        plans = CachedPlans() if arguments.mode == "cached-plans" else None
        comparison = Comparison(postgres, server, settings, arguments.rows, plans)
        agrees = run(comparison, seeds, arguments.max_differences)
        return 0 if (not plans or plans.report()) and agrees else 1


if __name__ == "__main__":
    sys.exit(main())

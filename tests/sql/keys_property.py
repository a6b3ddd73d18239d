#!/usr/bin/python3
"""Compares AsofDB with PostgreSQL on random writes to tables with indexes, and queries by key.
Then several sessions race for the same keys, of which each must go to exactly one.

Blocks are tiny, so that a few dozen rows make parts, index files and runs of claims.
"""

import argparse
import random
import signal
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import psycopg2

from postgres_server import postgres_server
from servers import AsofServer, PostgresDatabase

COLUMNS = "id int, k text, ts timestamp, n numeric, v int"
# Each with what ON CONFLICT must say to mean it.
UNIQUE_INDEXES = {
    "(id)": "(id)",
    "(k, ts)": "(ts, k)",
    "(ts, k)": "(k, ts)",
    "(n, id) NULLS NOT DISTINCT": "(n, id)",
    "(lower(k), (id / 2))": "(lower(k), (id / 2))",
    "(id) WHERE v > 3": "(id) WHERE v > 5",
}
OTHER_INDEXES = ["(k)", "(v, id)", "(upper(k), ts DESC)", "(n) WHERE k IS NOT NULL", "(ts)"]
DEADLOCK, DUPLICATE = "40P01", "23505"


class Workload:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.clock = 0
        self.unique = []

    def number(self):
        return self.rng.randrange(max(0, self.clock - 300), self.clock + 1)

    @staticmethod
    def symbol(number):
        return f"'{['a', 'A', 'b', 'a rather long symbol'][number % 4]}{number % 3}'"

    @staticmethod
    def time(number):
        return f"timestamp '{datetime(2024, 1, 1) + timedelta(seconds=number // 2)}'"

    def row(self, number):
        values = [str(number), self.symbol(number), self.time(number),
                  self.rng.choice([f"{number % 5}", f"{number % 5}.0"]), str(self.rng.randrange(9))]
        if self.rng.random() < 0.03:
            values[self.rng.randrange(4)] = "NULL"
        return f"({', '.join(values)})"

    def rows(self, old_share):
        """Mostly new rows in time order, and a few of the past."""
        numbers = []
        for _ in range(self.rng.choice([1, 1, 2, 5, 30, 150])):
            self.clock += self.rng.choice([1, 2])
            numbers.append(self.number() if self.rng.random() < old_share else self.clock)
        return ", ".join(map(self.row, numbers))

    def condition(self):
        a, b = sorted([self.number(), self.number()])
        return self.rng.choice([
            f"id = {a}", f"id IN ({a}, {b}, {a + 1})", f"id BETWEEN {a} AND {a + 5}",
            f"id = {a} AND v > 4", f"k = {self.symbol(a)} AND ts = {self.time(a)}",
            f"k IN ({self.symbol(a)}, {self.symbol(b)}) AND ts > {self.time(b)}",
            f"k = {self.symbol(a)} AND ts >= {self.time(a)} AND ts < {self.time(b)}",
            f"lower(k) = lower({self.symbol(a)}) AND id / 2 = {a // 2}",
            f"upper(k) = upper({self.symbol(a)}) AND ts <= {self.time(a)}",
            f"n = {a % 5} AND id > {b}", f"n = {a % 5}.00 AND k > 'a'", f"n IS NULL AND id < {b}",
            f"v = {a % 9} AND id <= {b}", "k IS NULL"])

    def conflict(self):
        if not self.unique or self.rng.random() < 0.3:
            return "DO NOTHING"
        return UNIQUE_INDEXES[self.rng.choice(self.unique)] + self.rng.choice([
            " DO NOTHING", " DO UPDATE SET v = excluded.v", " DO UPDATE SET n = 9 WHERE t.v > 2",
            " DO UPDATE SET id = t.id + 100000, k = excluded.k"])

    def new_index(self):
        """A statement, and the unique index that it makes if it succeeds."""
        if self.rng.random() < 0.4:
            return f"CREATE INDEX ON t {self.rng.choice(OTHER_INDEXES)}", None
        index = self.rng.choice(list(UNIQUE_INDEXES))
        return f"CREATE UNIQUE INDEX ON t {index}", index

    def statement(self):
        # No outcome depends on the order in which rows are visited, which differs after updates.
        return self.rng.choice([
            lambda: f"INSERT INTO t VALUES {self.rows(0)}",
            lambda: f"INSERT INTO t VALUES {self.rows(0.01)}",
            lambda: f"INSERT INTO t VALUES {self.rows(0.02)} ON CONFLICT {self.conflict()}",
            lambda: f"INSERT INTO t VALUES {self.rows(0.5)} ON CONFLICT {self.conflict()}",
            lambda: f"UPDATE t SET v = (v + 3) % 9 WHERE {self.condition()}",
            lambda: f"UPDATE t SET id = id, k = k, ts = ts WHERE {self.condition()}",
            lambda: f"UPDATE t SET id = {self.number()} WHERE {self.condition()}",
            lambda: f"DELETE FROM t WHERE {self.condition()}",
            lambda: f"SELECT * FROM t WHERE {self.condition()}",
            lambda: f"SELECT * FROM t WHERE {self.condition()}"])()


def outcome(cursor, sql):
    try:
        cursor.execute(sql)
    except psycopg2.Error as error:
        # A statement that has both faults may report either.
        return DUPLICATE if error.pgcode == "21000" else error.pgcode
    return Counter(cursor.fetchall()) if cursor.description else cursor.statusmessage


def check_seed(oracle, server, seed):
    work = Workload(seed)
    ours = server.connect().cursor()

    def run(sql):
        expected, actual = outcome(oracle, sql), outcome(ours, sql)
        assert expected == actual, f"{sql}\nexpected {expected}\nbut got {actual}"
        return expected

    def add_index():
        sql, unique = work.new_index()
        if run(sql) == "CREATE INDEX" and unique:
            work.unique.append(unique)

    run(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({COLUMNS})")
    add_index()
    for _ in range(8):
        run("BEGIN")
        for _ in range(work.rng.randrange(1, 12)):
            run("SAVEPOINT s")
            if run(work.statement()) == DUPLICATE or work.rng.random() < 0.1:
                run("ROLLBACK TO s")
        run(work.rng.choice(["COMMIT", "COMMIT", "COMMIT", "ROLLBACK"]))
        event = work.rng.randrange(10)
        if event < 3:
            add_index()
        elif event < 6:
            run(work.rng.choice(["CHECKPOINT", "VACUUM t", "REINDEX TABLE t"]))
        elif event == 6:
            server.stop(signal.SIGKILL)
            server.start()
            ours = server.connect().cursor()
    run("SELECT * FROM t")


def race(server, seed):
    """Returns the keys that this session was told it had committed."""
    rng = random.Random(seed)
    cursor = server.connect().cursor()
    won = []
    for turn in range(25):
        cursor.execute("BEGIN")
        taken = []
        for _ in range(rng.randrange(1, 4)):
            first = turn * 150 + rng.randrange(150)
            last = first + rng.choice([0, 1, 20, 90])
            cursor.execute("SAVEPOINT s")
            result = outcome(cursor, (
                f"INSERT INTO raced SELECT i, md5(i::text) FROM generate_series({first}, {last}) i"
                f" {rng.choice(['', 'ON CONFLICT DO NOTHING'])} RETURNING id"))
            assert isinstance(result, Counter) or result in (DUPLICATE, DEADLOCK), result
            if isinstance(result, Counter) and rng.random() < 0.8:
                taken += result.elements()
            else:
                cursor.execute("ROLLBACK TO s")
        commits = rng.random() < 0.7
        cursor.execute("COMMIT" if commits else "ROLLBACK")
        won += taken if commits else []
    return won


def check_race(server, seed, key):
    cursor = server.connect().cursor()
    cursor.execute(f"DROP TABLE IF EXISTS raced; CREATE TABLE raced (id int, h text, UNIQUE {key})")
    with ThreadPoolExecutor(4) as sessions:
        won = Counter(sum(sessions.map(lambda i: race(server, seed * 4 + i), range(4)), []))
    assert max(won.values()) == 1, f"two sessions won {won.most_common(1)}"
    assert outcome(cursor, "SELECT id FROM raced") == won, "the table is not what was won"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the asofdb to test")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=15, help="how many seeds")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    arguments = parser.parse_args()
    with (postgres_server(arguments.postgres_port) as port, PostgresDatabase(port) as postgres,
          AsofServer(arguments.binary, "--threads", "4", "--debug-block-rows", "16") as server):
        oracle = postgres.connect().cursor()
        for seed in range(arguments.seed, arguments.seed + arguments.count):
            try:
                check_seed(oracle, server, seed)
                if seed % 8 == 0:
                    check_race(server, seed, "(h)" if seed % 16 else "(id)")
            except AssertionError as error:
                sys.exit(f"--seed {seed} fails:\n{error}\n{server.log()}")
    print(f"{arguments.count} passed, 0 failed")


if __name__ == "__main__":
    main()

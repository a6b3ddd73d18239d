#!/usr/bin/python3
"""Compares AsofDB with PostgreSQL on random writes, queries and time joins over random trees of
partitions, which come and go meanwhile.

Blocks are tiny, so that each partition has parts, index files and a tail.
"""

import random
import sys
from collections import Counter

import beside_postgres
import psycopg2

COLUMNS = ["id int NOT NULL", "k text NOT NULL", "ts int NOT NULL", "v int"]
SYMBOLS = ["'a'", "'b'", "'c'", "'a rather long symbol'"]
LAST_TIME = 400


class Workload:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.last_id = 0
        self.bounds = {}
        self.leaves = []

    def partition(self, name, parent, bound, may_nest):
        """Some are made apart, with their columns in another order."""
        nests = may_nest and self.rng.random() < 0.3
        key = " PARTITION BY LIST (k)" if nests else ""
        if self.rng.random() < 0.5:
            yield f"CREATE TABLE {name} PARTITION OF {parent} {bound}{key}"
        else:
            columns = self.rng.sample([*COLUMNS, "gone int"], len(COLUMNS) + 1)
            yield f"CREATE TABLE {name} ({', '.join(columns)}){key}; ALTER TABLE {name} DROP gone"
            yield f"ALTER TABLE {parent} ATTACH PARTITION {name} {bound}"
        if nests:
            listed = ", ".join(self.rng.sample(SYMBOLS, 2))
            yield from self.partition(f"{name}_a", name, f"FOR VALUES IN ({listed})", False)
            yield from self.partition(f"{name}_b", name, "DEFAULT", False)
        else:
            self.leaves.append(name)

    def schema(self):
        yield f"CREATE TABLE t ({', '.join(COLUMNS)}, UNIQUE (id, k, ts)) PARTITION BY RANGE (ts)"
        edges = ["MINVALUE", *sorted(self.rng.sample(range(LAST_TIME), 7)), "MAXVALUE"]
        spans = self.rng.sample(list(zip(edges, edges[1:])), 6)
        bounds = ["DEFAULT", *(f"FOR VALUES FROM ({low}) TO ({high})" for low, high in spans)]
        for number, bound in enumerate(bounds):
            self.bounds[f"t{number}"] = bound
            yield from self.partition(f"t{number}", "t", bound, True)
        yield self.rng.choice(["CREATE INDEX ON t (k, ts)", "CREATE INDEX ON t (v)", "SELECT 1"])

    def time(self):
        return self.rng.randrange(LAST_TIME)

    def rows(self):
        first, self.last_id = self.last_id + 1, self.last_id + self.rng.choice([1, 3, 40, 200])
        time = self.rng.choice([f"i * 37 % {LAST_TIME}", f"i % {LAST_TIME}", self.time()])
        return (f"SELECT i, (ARRAY[{', '.join(SYMBOLS)}])[i % 4 + 1], {time}, nullif(i % 9, 0)"
                f" FROM generate_series({first}, {self.last_id}) i")

    def condition(self):
        a, b = sorted([self.time(), self.time()])
        symbol, number = self.rng.choice(SYMBOLS), self.rng.randrange(self.last_id + 1)
        return self.rng.choice([
            f"ts = {a}", f"ts IN ({a}, {b}, {a + 1})", f"ts >= {a} AND ts < {b}", f"ts <= {a}",
            f"ts > {b} AND k = {symbol}", f"k = {symbol} AND ts = {a}", f"id = {number}",
            f"k >= {symbol} AND v = {a % 9}", f"(ts < {a} OR ts > {b}) AND v IS NULL",
            f"id % 7 = {a % 7}"])

    def write(self):
        where, leaf = self.condition(), self.rng.choice(self.leaves)
        some = f"(SELECT id, k, ts, v FROM t WHERE {where})"
        return self.rng.choice([
            lambda: f"INSERT INTO t {self.rows()}",
            lambda: f"INSERT INTO t {self.rows()} RETURNING id, tableoid::regclass::text",
            lambda: f"UPDATE t SET v = (v + 3) % 9 WHERE {where}",
            lambda: f"UPDATE t SET ts = (ts + {self.time()}) % {LAST_TIME} WHERE {where}",
            lambda: f"UPDATE t SET k = {self.rng.choice(SYMBOLS)} WHERE {where} RETURNING *",
            lambda: f"UPDATE {leaf} SET ts = ts + 1 WHERE {where}",
            lambda: f"DELETE FROM {self.rng.choice(['t', leaf])} WHERE {where} AND id % 2 = 0",
            lambda: f"INSERT INTO t {some} UNION ALL {self.rows()}"
                    " ON CONFLICT (id, k, ts) DO UPDATE SET v = t.v + excluded.id % 2",
            lambda: f"MERGE INTO t USING {some} s ON t.id = s.id AND t.ts = s.ts AND t.k = s.k"
                    " WHEN MATCHED AND s.v = 1 THEN DELETE"
                    f" WHEN MATCHED THEN UPDATE SET ts = {LAST_TIME} - t.ts"])()

    def query(self):
        where = self.condition()
        direction = self.rng.choice(["", " DESC"])
        return self.rng.choice([
            f"SELECT tableoid::regclass::text, * FROM t WHERE {where}",
            f"SELECT * FROM t WHERE {where} FOR UPDATE",
            f"SELECT count(*), min(ts), max(ts), sum(v) FROM t WHERE {where}",
            "SELECT count(*), max(ts) FROM t",
            f"SELECT ts FROM t WHERE {where} ORDER BY ts{direction} LIMIT 5",
            f"SELECT DISTINCT ON (k) * FROM t ORDER BY k, ts{direction}, id",
            f"SELECT a.id, b.id FROM (SELECT * FROM t WHERE {where}) a JOIN t b"
            " ON b.id = a.id + 1 AND b.ts >= a.ts"])

    def time_join(self):
        """Ours, and PostgreSQL's. Rows that tie have the same time, so only that is compared."""
        left = self.rng.choice(["t", f"(SELECT * FROM t WHERE {self.condition()})"])
        operator, pick = self.rng.choice([(">=", "max"), (">", "max"), ("<", "min")])
        matches = f"a.k = b.k AND a.ts {operator} b.ts"
        return (f"SELECT a.id, b.ts FROM {left} a ASOF LEFT JOIN t b ON {matches}",
                f"SELECT a.id, (SELECT {pick}(b.ts) FROM t b WHERE {matches}) FROM {left} a")

    def change_of_tree(self):
        name = self.rng.choice(list(self.bounds))
        return self.rng.choice([
            f"ALTER TABLE t DETACH PARTITION {name}",
            f"ALTER TABLE t DETACH PARTITION {name}; ALTER TABLE t ATTACH PARTITION {name} "
            + self.bounds[name],
            f"ALTER TABLE t ATTACH PARTITION {name} {self.bounds[name]}",
            f"TRUNCATE {self.rng.choice(self.leaves)}", "VACUUM t", "VACUUM t", "CHECKPOINT"])


def outcome(cursor, sql):
    try:
        cursor.execute(sql)
    except psycopg2.Error as error:
        return error.pgcode
    return Counter(cursor.fetchall()) if cursor.description else cursor.statusmessage


def check_seed(oracle, ours, seed):
    work = Workload(seed)

    def run(sql, for_oracle=None):
        """Whether it succeeds."""
        expected, actual = outcome(oracle, for_oracle or sql), outcome(ours, sql)
        assert expected == actual, f"{sql}\nexpected {expected}\nbut got {actual}"
        return not (isinstance(expected, str) and expected[0].isdigit())

    assert run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    assert all(run(sql) for sql in work.schema())
    for _ in range(6):
        run("BEGIN")
        for _ in range(work.rng.randrange(1, 7)):
            run("SAVEPOINT s")
            if not run(work.write()) or work.rng.random() < 0.1:
                run("ROLLBACK TO s")
            assert run(work.query())
        assert run(*work.time_join())
        run(work.rng.choice(["COMMIT", "COMMIT", "COMMIT", "ROLLBACK"]))
        run(work.change_of_tree())
        assert run(work.query()) and run(*work.time_join())
    assert run("SELECT tableoid::regclass::text, * FROM t")


def compare(oracle, ours, seeds):
    for seed in seeds:
        try:
            check_seed(oracle, ours, seed)
        except AssertionError as error:
            print(f"--seed {seed} fails:\n{error}")
            return False
    print(f"{len(seeds)} passed, 0 failed")
    return True


if __name__ == "__main__":
    FLAGS = "--threads", "4", "--debug-block-rows", "16"
    sys.exit(beside_postgres.run(__doc__, compare, 12, *FLAGS))

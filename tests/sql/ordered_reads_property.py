#!/usr/bin/python3
"""Asks for first and last rows, and filters on functions of time, on random tables with random
indexes. Each answer must be that with the optimizer off, and PostgreSQL's.

The column `id` counts rows as they are written. PostgreSQL gets it as a last sort key, and so shows
what ties by written order must give. Blocks are tiny, so that a few hundred rows make many parts.
"""

import argparse
import random
import re
import sys
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from postgres_server import postgres_server
from servers import AsofServer, PostgresDatabase

COLUMNS = "id int, k text, g int, ts timestamptz {}, f float8, n numeric, s varchar(40), u uuid"
INDEXES = ["(k, ts)", "(k, ts DESC)", "(g, ts)", "(ts)", "(k)", "(k, g, ts)", "(g, k, ts, id)",
           "(k, f)", "(g, n)", "(s)", "(k, s, ts)", "(u)", "(g, u)", "(k, ts, f)", "(f)", "(s, ts)",
           "(k, ts) WHERE g > 1", "(k, g)", "(lower(k), ts)"]
KEYS = ["a", "b", "ab", "", "a key that is longer than a view", None]
# Just before daylight saving starts or ends in one of the zones.
STARTS = [datetime(2024, 3, 9, 12), datetime(2024, 11, 2, 12), datetime(2024, 1, 29),
          datetime(2010, 11, 6, 12), datetime(2024, 4, 5, 12)]
ZONES = ["UTC", "America/New_York", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kolkata"]
SETTINGS = ["debug_batch_rows = 2048", "debug_batch_rows = 2048", "debug_batch_rows = 3",
            "debug_force_spill = on", "plan_cache_mode = force_generic_plan"]
# Of the time {}. PostgreSQL differs for the buckets in a repeated hour, and lacks time_bucket.
OUR_FUNCTIONS = ["time_bucket('7 hours', {})", "time_bucket('1 day', {}, 'America/St_Johns')",
                 "time_bucket('45 min', {}, 'Australia/Lord_Howe')", "date_trunc('hour', {})",
                 "date_trunc('day', {})", "time_bucket('1 month', {}::date)",
                 "date_trunc('day', {}, 'America/New_York')"]
FUNCTIONS = ["{}::date", "{}::timestamp", "({} AT TIME ZONE 'America/New_York')",
             "({} AT TIME ZONE 'UTC' AT TIME ZONE 'America/New_York')", "extract(epoch FROM {})",
             "({} + interval '1 day')", "({} - interval '90 min')", "({} + interval '1 month')",
             "floor(extract(epoch FROM {}) / 9000) * 9000", "date_part('epoch', {})",
             "date_bin('5 hours', {}, timestamptz '2001-01-01 00:10+00')",
             "date_trunc('hour', {} AT TIME ZONE 'America/St_Johns')",
             "(0 - extract(epoch FROM {}))", "extract(epoch FROM {}) * -2", "extract(hour FROM {})"]
# The tests mean nothing unless the plans take all of these.
STRATEGIES = ["first rows by index", "first rows by bounds", "join by index", "steps"]


class Workload:
    def __init__(self, server, oracle, seed, seen):
        self.rng = rng = random.Random(seed)
        self.server, self.oracle, self.seen = server, oracle, seen
        self.cursor = server.connect().cursor()
        self.start = rng.choice(STARTS)
        self.now = self.written = 0
        self.is_declared = seed % 4 == 3
        self.has_null_times = not self.is_declared and rng.random() < 0.5
        self.zone = f"SET TimeZone = '{rng.choice(ZONES)}'"
        columns = COLUMNS.format("NOT NULL" if self.is_declared else "")
        self.write(f"{self.zone}; DROP TABLE IF EXISTS t, probe; CREATE TABLE t ({columns});"
                   "CREATE TABLE probe (p int, k text, g bigint, ts timestamptz, f float8)")
        if self.is_declared:
            self.cursor.execute("ALTER TABLE t SET (time_column = 'ts', partition_interval = '1d')")
        for index in rng.sample(INDEXES, rng.choice([0, 3, 8])) + ["(k, ts)"] * (seed % 2):
            self.cursor.execute(f"CREATE INDEX ON t {index}")

    def write(self, sql, arguments=None):
        for cursor in (self.cursor, self.oracle):
            cursor.execute(sql, arguments)

    def time(self, step=None):
        step = self.rng.randint(-2, self.now + 2) if step is None else step
        return f"{self.start + timedelta(minutes=15 * step)}+00"

    def row(self, step):
        rng = self.rng
        self.written += 1
        time = None if self.has_null_times and rng.random() < 0.02 else self.time(step)
        if not self.is_declared and rng.random() < 0.004:
            time = rng.choice(["infinity", "-infinity"])
        return (self.written, rng.choices(KEYS, [20, 8, 3, 1, 1, 1])[0],
                rng.choice([0, 1, 1, 2, 2, 2, 5, None]), time,
                rng.choice(["NaN", "-0", "0", "Infinity", None, *map(str, range(-20, 20))]),
                rng.choice(["1.0", "1.00", None, *(str(i / 4) for i in range(-30, 30))]),
                rng.choice(["", "x", None, f"{step:04}", f"a long, shared beginning {step % 50}"]),
                f"{rng.choice([0, 2**127, 2**128 - 9]) + rng.randrange(9):032x}")

    def insert(self, steps):
        rows = [self.row(step) for step in steps]
        self.write(f"INSERT INTO t VALUES {', '.join(['%s'] * len(rows))}", rows)

    def append(self):
        start, self.now = self.now, self.now + self.rng.randint(30, 90)
        self.insert(sorted(self.rng.randint(start, self.now) for _ in range(250)))

    def add_late_rows(self):
        self.insert([self.rng.randint(0, self.now) for _ in range(self.rng.choice([3, 90]))])
        self.insert([self.now, self.rng.choice([-90_000, 90_000]), self.now])

    def change(self):
        self.write(f"UPDATE t SET f = f + 1 WHERE id % 23 = {self.rng.randrange(23)};"
                   f"UPDATE t SET ts = '{self.time()}' WHERE id % 61 = {self.rng.randrange(61)};"
                   f"DELETE FROM t WHERE id % 11 = {self.rng.randrange(11)}"
                   f" OR k = 'a' AND ts > '{self.time(self.now - 9)}'")

    def filter(self):
        rng = self.rng
        conjuncts = [
            f"k = '{rng.choice(KEYS[:-1] + ['absent'])}'", "k = 'a'", "k IN ('b', 'ab', 'absent')",
            "k IS NULL", "k > 'a'", "k LIKE 'a%'", "g = 2", "g IN (1, 5)", "g > 1", "f > 12",
            f"ts {rng.choice(['<', '<=', '>', '>='])} '{self.time()}'", f"ts <= '{self.time()}'",
            "ts IS NOT NULL", "ts IS NULL", "id % 7 = 3", "s = 'x'", "s > '0010'", "n <= 2.5",
            "u >= '80000000-0000-0000-0000-000000000002'", "g IN (SELECT g FROM probe)"]
        return " AND ".join(rng.sample(conjuncts, rng.choice([0, 0, 1, 1, 2]))) or "true"

    def order(self, columns=("ts",) * 6 + ("f", "n", "s", "u", "g", "k")):
        direction = self.rng.choice(["", " DESC", " DESC"])
        first = self.rng.choice(columns) + direction
        first += self.rng.choice(["", "", "", " NULLS FIRST", " NULLS LAST"])
        return first + self.rng.choice(["", "", "", ", f" + direction, ", ts" + direction, ", g"])

    def limit(self):
        return f"LIMIT {self.rng.choice([1, 1, 2, 7, 30])} OFFSET {self.rng.choice([0, 0, 0, 2])}"

    def groups(self):
        return self.rng.choice(["k", "k", "g", "k, g", "g, k", "s"])

    # Each question is SQL in which <ties> stands for PostgreSQL's last sort key, or else our SQL
    # and PostgreSQL's, if it has any.

    def first_rows(self):
        return self.rng.choice([
            f"SELECT id FROM t WHERE {self.filter()} ORDER BY {self.order()}<ties> {self.limit()}",
            f"SELECT id FROM t WHERE k = 'b' ORDER BY k, {self.order()}<ties> {self.limit()}",
            f"SELECT id FROM (SELECT id FROM t WHERE {self.filter()} ORDER BY {self.order()}"
            " FETCH FIRST 3 ROWS WITH TIES) a ORDER BY id",
            f"SELECT id, p FROM t LEFT JOIN (SELECT p, g AS h FROM probe) b ON h = g"
            f" WHERE {self.filter()} ORDER BY {self.order()}, id, p {self.limit()}",
            f"SELECT id FROM (SELECT * FROM t WHERE g = 2 UNION ALL SELECT * FROM t WHERE k = 'b')"
            f" a ORDER BY {self.order()}, id {self.limit()}"])

    def first_of_groups(self):
        groups = self.groups()
        function = self.rng.choice(["row_number", "row_number", "rank"])
        ties = "<ties>" if function == "row_number" else ""
        return self.rng.choice([
            f"SELECT DISTINCT ON ({groups}) id FROM t WHERE {self.filter()}"
            f" ORDER BY {groups}, {self.order()}<ties>",
            f"SELECT id FROM (SELECT DISTINCT ON ({groups}) * FROM t"
            f" ORDER BY {groups}, {self.order()}<ties>) a WHERE {self.filter()} ORDER BY id",
            f"SELECT id, r FROM (SELECT id, {function}() OVER (PARTITION BY {groups}"
            f" ORDER BY {self.order()}{ties}) r FROM t WHERE {self.filter()}) a"
            f" WHERE r <= {self.rng.choice([1, 1, 3])} ORDER BY id"])

    def extremes(self):
        calls = self.rng.sample(["min(ts)::text", "max(ts)::text", "max(f)", "min(f)", "max(n)",
                                 "min(id)", "count(*)", "LAST", "FIRST"], self.rng.randint(1, 3))
        groups = self.rng.choice(["", self.groups()])
        sql = (f"SELECT {', '.join(calls)} FROM t WHERE {self.filter()}"
               + (f" GROUP BY {groups} ORDER BY {groups}" if groups else ""))
        in_order = "(array_agg(id ORDER BY ts {0}, id {0}) FILTER (WHERE ts IS NOT NULL))[1]"
        return (sql.replace("LAST", "last(id, ts)").replace("FIRST", "first(id, ts)"),
                sql.replace("LAST", in_order.format("DESC")).replace("FIRST", in_order.format("")))

    def lateral(self):
        rng = self.rng
        keys = rng.choice(["t.k = p.k", "t.k = p.k", "t.g = p.g", "t.k = p.k AND t.g = p.g",
                           "t.k IS NOT DISTINCT FROM p.k"])
        further = rng.choice(["true", "true", "t.ts <= p.ts", "t.ts < p.ts", "t.ts >= p.ts",
                              "t.f > p.f", "t.ts <= p.ts AND t.f <> p.f",
                              "t.ts <= p.ts AND t.ts > p.ts - interval '3 hours'"])
        return (f"SELECT p.p, id FROM probe p {rng.choice(['', 'LEFT'])} JOIN LATERAL (SELECT id"
                f" FROM t WHERE {keys} AND {further} AND {rng.choice(['true', self.filter()])}"
                f" ORDER BY {self.order()}<ties> {self.limit()}) t ON true ORDER BY p.p, id")

    def asof(self):
        direction = self.rng.choice([">=", ">", "<=", "<"])
        tolerance = self.rng.choice(["", " TOLERANCE interval '1 hour'"])
        return ("SELECT p.p, id FROM probe p ASOF JOIN t ON t.k = p.k"
                f" AND p.ts {direction} t.ts{tolerance} ORDER BY p.p", None)

    def with_function(self, make_sql):
        function = self.rng.choice(FUNCTIONS + OUR_FUNCTIONS)
        sql = make_sql(function)
        return sql if function in FUNCTIONS else (sql.replace("<ties>", ""), None)

    def function_filter(self):
        def make_sql(function):
            constant = function.format(f"timestamptz '{self.time()}'")
            other = function.format(f"timestamptz '{self.time()}'")
            test = self.rng.choice([f"{operator} {constant}" for operator in "< <= = > >=".split()]
                                   + [f"IN ({constant}, {other})"])
            return self.rng.choice([
                f"SELECT count(*), sum(id) FROM t WHERE {function.format('ts')} {test}",
                f"SELECT rows FROM (SELECT {function.format('ts')} AS b, count(*) AS rows FROM t"
                f" GROUP BY 1) a WHERE b {test} ORDER BY b"])
        return self.with_function(make_sql)

    def first_buckets(self):
        def make_sql(function):
            order = self.rng.choice(["", "DESC", "DESC NULLS LAST", "NULLS FIRST"])
            key = function.format("ts")
            return self.rng.choice([
                f"SELECT count(*), sum(id) FROM t WHERE {self.filter()} GROUP BY {key}"
                f" HAVING count(*) > {self.rng.choice([0, 4])}"
                f" ORDER BY {key} {order} {self.limit()}",
                f"SELECT k, sum(id) FROM t GROUP BY {key}, k ORDER BY {key} {order}, k LIMIT 9",
                f"SELECT id FROM t WHERE {self.filter()} ORDER BY {key} {order}<ties> LIMIT 5"])
        return self.with_function(make_sql)

    def answer(self, setting, sql):
        self.cursor.execute(f"RESET ALL; {self.zone}; SET {setting}")
        if "generic" in setting:
            self.cursor.execute(f"DEALLOCATE ALL; PREPARE asked AS {sql}")
            sql = "EXECUTE asked"
        self.cursor.execute(sql)
        return rows_of(self.cursor)

    def note_strategies(self, sql):
        self.cursor.execute(f"EXPLAIN (ANALYZE) {sql}")
        plan = "\n".join(line for line, in self.cursor.fetchall())
        patterns = ["first .* strategy=index", "first .* strategy=bounds",
                    "AsofJoin .* strategy=search", "TopN .* in steps"]
        self.seen.update(name for name, each in zip(STRATEGIES, patterns) if re.search(each, plan))

    def ask(self, count):
        kinds = [self.first_rows, self.first_of_groups, self.extremes, self.lateral, self.lateral,
                 self.asof, self.function_filter, self.first_buckets]
        for turn in range(count):
            question = kinds[turn % len(kinds)]()
            if isinstance(question, str):
                # A join may change the order in which tied rows arrive.
                ties = ", id" if "IN (SELECT" in question else ""
                question = question.replace("<ties>", ties), question.replace("<ties>", ", id")
            sql, oracle_sql = question
            setting = self.rng.choice(SETTINGS)
            expected = self.answer("enable_optimizer = off", sql)
            actual = self.answer(setting, sql)
            assert actual == expected, f"{self.zone}; SET {setting}; {sql}\n{actual}\n{expected}"
            if min(self.seen[name] for name in STRATEGIES) < 3:
                self.note_strategies(sql)
            if oracle_sql:
                self.oracle.execute(oracle_sql)
                expected = rows_of(self.oracle)
                assert actual == expected, f"{self.zone}; {sql}\n{actual}\nPostgreSQL: {expected}"

    def run(self, questions):
        rng = self.rng
        self.append()
        self.append()
        probes = [(p, rng.choice(KEYS + ["a", "absent"]), rng.choice([1, 2, 2, 2**40, None]),
                   rng.choice([self.time()] * 6 + [None]), rng.randrange(20)) for p in range(5)]
        self.write(f"INSERT INTO probe VALUES {', '.join(['%s'] * len(probes))}", probes)
        self.cursor.execute("CHECKPOINT")
        self.ask(questions)
        for step in rng.sample([self.append, self.add_late_rows, self.change], 3):
            step()
        self.cursor.execute(rng.choice(["CHECKPOINT", "CHECKPOINT", "VACUUM", "SELECT"]))
        self.ask(questions)
        self.write("BEGIN")
        self.add_late_rows()
        self.change()
        self.ask(questions)
        self.write("COMMIT")


def rows_of(cursor):
    """Either zero may be the greatest or least of the two."""
    return [tuple("0" if value == "-0" else value for value in row) for row in cursor.fetchall()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the asofdb to test")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=4, help="how many seeds")
    parser.add_argument("--questions", type=int, default=24, help="for each state of a table")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    arguments = parser.parse_args()
    seen = Counter()
    with (postgres_server(arguments.postgres_port) as port, PostgresDatabase(port) as postgres,
          AsofServer(arguments.binary, "--threads", "3", "--debug-block-rows", "16") as server):
        oracle = postgres.connect().cursor()
        for seed in range(arguments.seed, arguments.seed + arguments.count):
            try:
                Workload(server, oracle, seed, seen).run(arguments.questions)
            except Exception as error:
                sys.exit(f"--seed {seed} fails:\n{error}\n{server.log()}")
    if arguments.count > 1 and (missing := [name for name in STRATEGIES if not seen[name]]):
        sys.exit(f"no plan took {missing}")
    print(f"{arguments.count} passed, 0 failed")


if __name__ == "__main__":
    main()

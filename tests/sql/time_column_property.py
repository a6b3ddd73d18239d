#!/usr/bin/python3
"""One random workload on a table that has a time column and on one that has none. Every answer
that depends on ties must be the same."""

import argparse
import random
import signal
import sys
from collections import namedtuple

from servers import AsofServer

# `time` makes a time of the number {}, and `interval` the length of {} of those steps.
Clock = namedtuple("Clock", "type time interval")
CLOCKS = [
    Clock("int", "({})::int", "{}"),
    Clock("timestamptz", "(timestamptz '2024-01-01 00:00+00' + ({}) * interval '1 hour')",
          "{} hours"),
    Clock("date", "(date '1970-02-01' + ({})::int)", "{} days"),
    Clock("timestamp(9)", "('2024-01-01'::timestamp(9) + ({}) * interval '1 second')",
          "{} seconds"),
]
SETTINGS = ["debug_batch_rows = 2048", "debug_batch_rows = 5", "enable_optimizer = off",
            "debug_force_spill = on", "enable_asof_operator = off"]
QUESTIONS = [
    "SELECT v FROM {table} ORDER BY t",
    "SELECT v FROM {table} ORDER BY k DESC LIMIT 9",
    "SELECT v FROM {table} WHERE t >= {time} ORDER BY t DESC LIMIT 7",
    "SELECT DISTINCT ON (k) v FROM {table} WHERE t <= {time} ORDER BY k, t DESC",
    "SELECT k, first(v, t), last(v, t), last(v, u), count(*) FROM {table} GROUP BY k ORDER BY k",
    "SELECT k, string_agg(v::text, ' ' ORDER BY t) FROM {table} GROUP BY k ORDER BY k",
    "SELECT v, lag(v) OVER w, rank() OVER w, sum(v) OVER w FROM {table}"
    " WINDOW w AS (PARTITION BY k ORDER BY t) ORDER BY v",
    "SELECT v FROM (SELECT v, row_number() OVER (PARTITION BY k ORDER BY t DESC) AS n FROM {table})"
    " a WHERE n = 1 ORDER BY v",
    "SELECT q.v FROM probe p ASOF JOIN {table} q USING (k, t) ORDER BY p.n",
    "SELECT q.v FROM probe p ASOF JOIN {table} q ON p.k = q.k AND p.t <= q.t AND q.v % 2 = 0"
    " ORDER BY p.n",
    "SELECT q.v FROM probe p ASOF JOIN {table} q ON p.k = q.k AND p.n >= q.u ORDER BY p.n",
    "SELECT q.v FROM probe p ASOF JOIN {table} q ON p.k = q.k AND p.n::text >= q.u::text"
    " ORDER BY p.n",
    "SELECT q.v FROM probe p ASOF JOIN {table} q ON p.k = q.k AND p.t >= q.t AND q.u <> p.k"
    " ORDER BY p.n",
    "SELECT q.t, q.v FROM probe p LEFT JOIN LATERAL (SELECT * FROM {table} q"
    " WHERE q.k = p.k AND q.t <= p.t ORDER BY q.t DESC, q.v LIMIT 1) q ON true ORDER BY p.n",
    "WITH q AS MATERIALIZED (TABLE {table})"
    " SELECT q.v FROM probe p ASOF JOIN q USING (k, t) ORDER BY p.n",
    "SELECT q.v FROM probe p ASOF JOIN (SELECT * FROM {table} WHERE v % 2 = 0"
    " UNION ALL SELECT * FROM {table} WHERE v % 2 = 1) q USING (k, t) ORDER BY p.n",
    "SELECT a.v, b.v FROM {table} a ASOF JOIN {table} b ON a.k = b.k AND a.t > b.t ORDER BY a.v",
]


class Workload:
    def __init__(self, server, seed):
        self.server = server
        self.rng = random.Random(seed)
        self.clock = CLOCKS[seed % len(CLOCKS)]
        self.now = self.written = 0
        self.cursor = server.connect().cursor()
        columns = f"k int, t {self.clock.type} NOT NULL, u int, v int"
        self.cursor.execute(
            f"DROP TABLE IF EXISTS plain, timed, probe; CREATE TABLE plain ({columns});"
            f"CREATE TABLE timed ({columns}) WITH (time_column = 't', {self.interval()});"
            f"CREATE TABLE probe AS SELECT n, n % 3 AS k, {self.clock.time.format('n * 4')} AS t"
            " FROM generate_series(-3, 40) n")

    def interval(self):
        steps = self.rng.choice([2, 3, 10, 50, 1000])
        return f"partition_interval = '{self.clock.interval.format(steps)}'"

    def some_time(self):
        return self.clock.time.format(self.rng.randint(0, self.now))

    def on_both(self, sql):
        counts = []
        for table in ("plain", "timed"):
            self.cursor.execute(sql.format(table=table))
            counts.append(self.cursor.rowcount)
        if counts[0] != counts[1]:
            raise AssertionError(f"{sql} changes {counts} rows")

    def insert(self, times):
        rows = [(self.rng.randrange(3), time, self.rng.randrange(9), self.written + i)
                for i, time in enumerate(times)]
        self.written += len(rows)
        self.on_both(f"INSERT INTO {{table}} SELECT k, {self.clock.time.format('t')}, u, v"
                     f" FROM (VALUES {str(rows)[1:-1]}) rows (k, t, u, v)")

    def append(self):
        start, self.now = self.now, self.now + self.rng.randint(0, 12)
        self.insert(sorted(self.rng.randint(start, self.now)
                           for _ in range(self.rng.choice([2, 20, 90]))))

    def add_late_rows(self):
        self.insert([self.rng.randint(0, self.now) for _ in range(self.rng.choice([1, 6]))])

    def load_shuffled(self):
        self.now += 70
        self.insert([self.rng.randint(0, self.now) for _ in range(self.rng.choice([150, 1200]))])

    def add_bad_clocks(self):
        self.insert([self.now, 900_000, self.now, -20_000])

    def condition(self):
        return self.rng.choice([f"v % 17 = {self.rng.randrange(17)}", f"t = {self.some_time()}",
                                f"k = 1 AND t < {self.some_time()}"])

    def move_in_time(self):
        self.on_both(f"UPDATE {{table}} SET t = {self.some_time()} WHERE {self.condition()}")

    def update(self):
        self.on_both(f"UPDATE {{table}} SET u = (u + 1) % 9 WHERE {self.condition()}")

    def delete(self):
        self.on_both(f"DELETE FROM {{table}} WHERE {self.condition()}")

    def checkpoint(self):
        self.cursor.execute("CHECKPOINT")

    def vacuum(self):
        self.cursor.execute("VACUUM timed")
        stored = self.ask("SELECT t FROM timed")
        if stored != self.ask("SELECT t FROM plain ORDER BY t"):
            raise AssertionError(f"VACUUM leaves the times {stored}")

    def write_across_a_merge(self):
        self.cursor.execute(f"BEGIN ISOLATION LEVEL "
                            f"{self.rng.choice(['READ COMMITTED', 'REPEATABLE READ'])}")
        for change in (self.add_late_rows, self.move_in_time, self.delete):
            change()
        other = self.server.connect()
        other.cursor().execute(self.rng.choice(["VACUUM", "CHECKPOINT"]))
        other.close()
        self.update()
        self.compare()
        self.cursor.execute("COMMIT")

    def restart(self):
        self.server.stop(self.rng.choice([signal.SIGKILL, signal.SIGTERM]))
        self.server.start()
        self.cursor = self.server.connect().cursor()

    def change_interval(self):
        self.cursor.execute(f"ALTER TABLE timed SET ({self.interval()})")

    def declare_again(self):
        self.cursor.execute("ALTER TABLE timed RESET (time_column)")
        if self.ask("TABLE timed") != self.ask("TABLE plain"):
            raise AssertionError("RESET does not bring back written order")
        self.cursor.execute(f"ALTER TABLE timed SET (time_column = 't', {self.interval()})")

    def ask(self, sql):
        self.cursor.execute(sql)
        return self.cursor.fetchall()

    def compare(self):
        for question in self.rng.sample(QUESTIONS, 3):
            time = self.some_time()
            expected = self.ask("RESET ALL; " + question.format(table="plain", time=time))
            sql = f"SET {self.rng.choice(SETTINGS)}; {question.format(table='timed', time=time)}"
            actual = self.ask(sql)
            self.cursor.execute("RESET ALL")
            if actual != expected:
                raise AssertionError(f"{sql}\nexpected {expected}\nactual   {actual}")

    def run(self):
        writes = [self.append, self.append, self.add_late_rows, self.load_shuffled,
                  self.add_bad_clocks, self.move_in_time, self.update, self.delete]
        others = [self.checkpoint, self.checkpoint, self.checkpoint, self.vacuum, self.restart,
                  self.write_across_a_merge, self.change_interval, self.declare_again]
        self.append()
        for steps in zip(*(self.rng.sample(each, len(each)) for each in (writes, others))):
            for step in steps:
                step()
            self.compare()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=4)
    arguments = parser.parse_args()
    with AsofServer(arguments.binary, "--threads", "3", "--debug-block-rows", "16") as server:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            try:
                Workload(server, seed).run()
            except Exception as error:
                sys.exit(f"--first-seed {seed} fails:\n{error}\n{server.log()}")
    print(f"{arguments.seeds} passed, 0 failed")


if __name__ == "__main__":
    main()

#!/usr/bin/python3
"""Compares AsofDB with PostgreSQL on one random workload that mixes keys, indexes, a time column,
savepoints, merges and restarts. In PostgreSQL, the column n stands for written order."""

import argparse
import random
import signal
import sys

import psycopg2

from postgres_server import postgres_server
from servers import AsofServer, PostgresDatabase

TIME = "(timestamp '2024-01-01' + ({}) * interval '1 hour')"
KEYS = ["(k, t)", "(t, k)", "(k, t) WHERE u < 7", "((k + 1), t)", "(s, k, t)"]
INDEXES = ["(u)", "(s, t)", "(n)", "(t)", "(u, t) WHERE k > 2", "((u * 2))", "(k, u DESC)"]
CLOSEST = ("SELECT q.n FROM probe p LEFT JOIN LATERAL (SELECT n FROM q WHERE {} ORDER BY {}"
           " LIMIT 1) q ON true WHERE {{some}} ORDER BY p.i")
JOINED = "SELECT q.n FROM probe p ASOF LEFT JOIN q ON {} WHERE {{some}} ORDER BY p.i"
# Each is our spelling, and then PostgreSQL's if that differs.
QUESTIONS = [
    ["SELECT * FROM q ORDER BY n"],
    ["SELECT * FROM q WHERE k = {k} AND t = {time} ORDER BY n"],
    ["SELECT * FROM q WHERE k IN ({k}, 1) AND t BETWEEN {time} AND {time} + '9h' ORDER BY n"],
    ["SELECT n FROM q WHERE u = {k} AND k > 2 ORDER BY n"],
    ["SELECT n FROM q WHERE s = 's{k}' AND t < {time} ORDER BY n"],
    ["SELECT count(*), min(t), max(t), min(u), max(n) FROM q"],
    ["SELECT n FROM q WHERE k = {k} AND t <= {time} ORDER BY t DESC, n DESC LIMIT 1"],
    ["SELECT n FROM q ORDER BY t LIMIT 30", "SELECT n FROM q ORDER BY t, n LIMIT 30"],
    ["SELECT k, last(n, t) FROM q GROUP BY k ORDER BY k",
     "SELECT DISTINCT ON (k) k, n FROM q ORDER BY k, t DESC, n DESC"],
    [JOINED.format("p.k = q.k AND p.t >= q.t"),
     CLOSEST.format("k = p.k AND t <= p.t", "t DESC, n DESC")],
    [JOINED.format("p.k = q.k AND p.t > q.t AND q.u > 2"),
     CLOSEST.format("k = p.k AND t < p.t AND u > 2", "t DESC, n DESC")],
    [JOINED.format("p.k = q.u AND p.t <= q.t"),
     CLOSEST.format("u = p.k AND t >= p.t", "t, n DESC")],
]


def outcome(cursor, sql):
    try:
        cursor.execute(sql)
    except psycopg2.Error as error:
        return error.pgcode or str(error)
    return cursor.fetchall() if cursor.description else cursor.rowcount


class Workload:
    def __init__(self, server, postgres, seed):
        self.server = server
        self.rng = random.Random(seed)
        self.ours, self.theirs = server.connect().cursor(), postgres.connect().cursor()
        self.now = self.written = 0
        self.savepoints = None
        self.history = []
        self.both("DROP TABLE IF EXISTS q, probe;"
                  "CREATE TABLE q (k int, t timestamp NOT NULL, u int, s text, n int);"
                  f"CREATE TABLE probe AS SELECT i, i % 8 AS k, {TIME.format('i * 5')} AS t"
                  " FROM generate_series(-1, 40) i")
        self.change_key()
        self.change_index()
        if seed % 4:
            self.declare()

    def both(self, sql, oracle=None):
        self.history.append(sql)
        actual, expected = outcome(self.ours, sql), outcome(self.theirs, oracle or sql)
        if actual != expected:
            raise AssertionError(f"expected {expected}\nactual   {actual}")
        return actual

    def only_ours(self, sql, cursor=None):
        self.history.append(sql)
        (cursor or self.ours).execute(sql)

    def write(self, sql):
        if self.savepoints is None:
            self.both(sql)
        else:
            self.both("SAVEPOINT attempt")
            if isinstance(self.both(sql), str):
                self.both("ROLLBACK TO attempt")

    def some_time(self):
        return TIME.format(self.rng.randint(0, self.now))

    def insert(self):
        is_late = self.rng.random() < 0.5
        start, self.now = 0 if is_late else self.now + 1, self.now + self.rng.randint(2, 20)
        keys = [(t, k) for t in range(start, self.now + 1) for k in range(8)]
        keys = self.rng.sample(keys, min(len(keys), self.rng.choice([1, 2, 10, 70])))
        rows = [(k, t, self.rng.randrange(9), self.written + i)
                for i, (t, k) in enumerate(keys if is_late else sorted(keys))]
        self.written += len(rows)
        conflict = self.rng.choice(["", "ON CONFLICT DO NOTHING",
                                    "ON CONFLICT (k, t) DO UPDATE SET u = excluded.u"])
        self.write(f"INSERT INTO q SELECT k, {TIME.format('t')}, u, 's' || k % 3, n"
                   f" FROM (VALUES {str(rows)[1:-1]}) rows (k, t, u, n) {conflict}")

    def condition(self):
        return self.rng.choice([
            f"n % 7 = {self.rng.randrange(7)}", f"t = {self.some_time()}",
            f"k = {self.rng.randrange(8)} AND t > {self.some_time()}",
            f"n >= {self.written - 5}", f"u = {self.rng.randrange(9)}"])

    def update(self):
        self.write(f"UPDATE q SET u = (u + 1) % 9 WHERE {self.condition()}")

    def change_a_key(self):
        self.write(f"UPDATE q SET t = {self.some_time()}"
                   f" WHERE n = {self.rng.randint(0, self.written)}")

    def delete(self):
        self.write(f"DELETE FROM q WHERE {self.condition()}")

    def lock(self):
        self.write(f"SELECT n FROM q WHERE {self.condition()} ORDER BY n FOR UPDATE")

    def change_key(self):
        self.write("DROP INDEX IF EXISTS key;"
                   f" CREATE UNIQUE INDEX key ON q {self.rng.choice(KEYS)}")

    def change_index(self):
        self.write("DROP INDEX IF EXISTS other;"
                   f" CREATE INDEX other ON q {self.rng.choice(INDEXES)}")

    def change_columns(self):
        self.write(self.rng.choice([
            "ALTER TABLE q ADD extra int DEFAULT 4", "ALTER TABLE q DROP extra",
            "ALTER TABLE q ALTER k TYPE bigint", "ALTER TABLE q ALTER k TYPE int"]))

    def declare(self):
        hours = self.rng.choice([2, 10, 1000])
        self.only_ours(self.rng.choice(
            3 * [f"ALTER TABLE q SET (time_column = 't', partition_interval = '{hours} hours')"]
            + ["ALTER TABLE q RESET (time_column)"]))

    def maintain(self):
        other = self.server.connect()
        self.only_ours("CHECKPOINT" if self.savepoints is not None
                       else self.rng.choice(["CHECKPOINT", "VACUUM q"]), other.cursor())
        other.close()

    def control_transaction(self):
        if self.savepoints is None:
            self.savepoints = 0
            level = self.rng.choice(["READ COMMITTED", "REPEATABLE READ"])
            self.both(f"BEGIN ISOLATION LEVEL {level}")
        elif self.rng.random() < 0.4:
            self.savepoints = None
            self.both(self.rng.choice(["COMMIT", "COMMIT", "COMMIT", "ROLLBACK"]))
        elif self.savepoints and self.rng.random() < 0.6:
            self.savepoints = self.rng.randint(1, self.savepoints)
            self.both(f"ROLLBACK TO s{self.savepoints}")
        else:
            self.savepoints += 1
            self.both(f"SAVEPOINT s{self.savepoints}")

    def restart(self):
        self.history.append("-- restart")
        self.server.stop(self.rng.choice([signal.SIGKILL, signal.SIGTERM]))
        self.server.start()
        self.ours = self.server.connect().cursor()
        self.theirs.execute("ROLLBACK")
        self.savepoints = None

    def ask(self):
        values = {"k": self.rng.randrange(8), "time": self.some_time(),
                  "some": self.rng.choice(["true", f"p.i = {self.rng.randrange(40)}"])}
        self.both(*(sql.format(**values) for sql in self.rng.choice(QUESTIONS)))

    def run(self, steps):
        weights = {self.insert: 20, self.update: 8, self.change_a_key: 6, self.delete: 4,
                   self.lock: 2, self.change_key: 2, self.change_index: 2, self.change_columns: 2,
                   self.declare: 2, self.maintain: 8, self.control_transaction: 12,
                   self.restart: 1}
        for step in self.rng.choices(list(weights), list(weights.values()), k=steps):
            step()
            self.ask()
        self.both("COMMIT")
        self.both(*QUESTIONS[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=4)
    arguments = parser.parse_args()
    with (postgres_server(arguments.postgres_port) as port, PostgresDatabase(port) as postgres,
          AsofServer(arguments.binary, "--threads", "3", "--debug-block-rows", "16") as server):
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            workload = Workload(server, postgres, seed)
            try:
                workload.run(80)
            except Exception as error:
                history = "\n".join(workload.history)
                sys.exit(f"{history}\n--first-seed {seed} fails:\n{error}\n{server.log()}")
    print(f"{arguments.seeds} passed, 0 failed")


if __name__ == "__main__":
    main()

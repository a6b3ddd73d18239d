#!/usr/bin/python3
"""A random workload under incremental views. After each step every view must equal its query, but
for its history, which must be what it was when the rows expired."""

import argparse
import contextlib
import random
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg2
from psycopg2.errors import DeadlockDetected

from servers import AsofServer

ASOF = "SELECT a.t, a.k, a.v, b.v AS bid FROM trades a ASOF {} JOIN quotes b ON {}"
# The first column of each is its time, `t`.
VIEWS = {
    "bars": "SELECT time_bucket('5 hours', t) AS t, k, first(v, t) AS open, max(v) AS high,"
            " last(v, t) AS close, count(*) FROM trades GROUP BY 1, 2",
    "days": "SELECT date_trunc('day', t) AS t, max(high) AS high, sum(count) AS count FROM bars"
            " GROUP BY 1",
    "weeks": "SELECT date_trunc('week', t) AS t, sum(count) FROM days GROUP BY 1",
    "spreads": "SELECT date_bin('7 hours', t, '2000-01-01') AS t, count(DISTINCT k),"
               " percentile_cont(0.5) WITHIN GROUP (ORDER BY v) FROM trades WHERE v % 5 <> 0"
               " GROUP BY 1 HAVING count(*) > 1",
    "sectors": "SELECT date_trunc('day', t, 'Asia/Kolkata') AS t, sector, sum(v)"
               " FROM trades JOIN names USING (k) GROUP BY 1, 2",
    "back": ASOF.format("LEFT", "a.k = b.k AND a.t >= b.t"),
    "ahead": ASOF.format("", "a.k = b.k AND a.t < b.t"),
    "near": ASOF.format("LEFT", "a.k = b.k AND a.t <-> b.t AND b.v % 3 <> 0"),
    "fresh": ASOF.format("LEFT", "a.k = b.k AND a.t >= b.t TOLERANCE interval '6 hours'"),
    "turnover": "SELECT time_bucket('12 hours', t) AS t, sum(v * bid::bigint) FROM back GROUP BY 1",
    "markouts": "SELECT time_bucket('1 day', a.t) AS t, sum(b.v - a.v) FROM trades a"
                " ASOF JOIN quotes b ON a.k = b.k AND a.t <= b.t GROUP BY 1",
}
# The longest bucket of those that read the tables themselves.
BUCKET_HOURS = {"bars": 5, "spreads": 7, "sectors": 24, "back": 1, "near": 1, "fresh": 1}
SETTINGS = ["debug_batch_rows = 2048", "debug_batch_rows = 5", "enable_optimizer = off",
            "debug_force_spill = on"]
DAYS_BACK = 400


class Session:
    def __init__(self, server):
        self.connection = server.connect()

    def ask(self, sql):
        cursor = self.connection.cursor()
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None

    def close(self):
        self.connection.close()


class Workload:
    def __init__(self, server, files, seed):
        self.server = server
        self.files = files
        self.rng = random.Random(seed)
        # A declared time column can expire, and any other can be NULL.
        self.expires = seed % 2 == 0
        self.now = 60
        self.written = 0
        self.histories = {}  # by view: the condition for its history, and its rows there
        self.main = Session(server)
        self.old = None
        self.start = self.main.ask(
            f"SELECT date_trunc('day', now()) - interval '{DAYS_BACK} days'")[0][0]
        options = "WITH (time_column = 't', partition_interval = '1 day')" * self.expires
        self.main.ask("DROP TABLE IF EXISTS trades, quotes, names CASCADE;"
                      f"CREATE TABLE trades (k int, t timestamptz, v int) {options};"
                      f"CREATE TABLE quotes (k int, t timestamptz, v int) {options};"
                      "CREATE TABLE names AS SELECT k, k % 2 AS sector"
                      " FROM generate_series(0, 3) k")
        for table in ("trades", "quotes"):
            self.main.ask(self.insert(table, [self.rng.randint(0, self.now) for _ in range(40)]))
        for name, query in VIEWS.items():
            self.main.ask(f"CREATE MATERIALIZED VIEW {name} WITH (incremental) AS {query}"
                          + self.rng.choice(["", "", " WITH NO DATA"]))

    def time(self, hour):
        return "NULL" if hour is None else f"timestamptz '{self.start}' + interval '{hour} hours'"

    def some_hour(self):
        if not self.expires and self.rng.random() < 0.15:
            return None
        return self.rng.randint(self.rng.choice([0, self.now - 40]), self.now)

    def insert(self, table, hours):
        rows = []
        for hour in hours:
            self.written += 1
            key = self.rng.choice([0, 0, 0, 1, 1, 2, 3, "NULL"])
            rows.append(f"({key}, {self.time(hour)}, {self.written})")
        return f"INSERT INTO {table} VALUES {', '.join(rows)}"

    def some_write(self):
        table = self.rng.choice(["trades", "quotes"])
        where = self.rng.choice([f"v % 23 = {self.rng.randrange(23)}",
                                 f"v = {self.rng.randint(1, self.written)}",
                                 f"t = {self.time(self.some_hour())}"])
        kind = self.rng.randrange(9)
        if kind < 2:
            first, self.now = self.now, self.now + self.rng.randint(1, 25)
            return self.insert(table, sorted(self.rng.randint(first, self.now) for _ in range(20)))
        if kind < 4:
            return self.insert(table, [self.some_hour() for _ in range(self.rng.choice([1, 3]))])
        return [f"UPDATE {table} SET t = {self.time(self.some_hour())} WHERE {where}",
                f"UPDATE {table} SET k = (k + 1) % 4 WHERE {where}",
                f"UPDATE {table} SET v = v + 1 WHERE {where}",
                f"DELETE FROM {table} WHERE {where}",
                f"UPDATE names SET sector = sector + 1 WHERE k = {self.rng.randrange(4)}"][kind - 4]

    def some_store(self):
        view = self.rng.choice(list(VIEWS))
        return self.rng.choice([f"REFRESH MATERIALIZED VIEW {view}",
                                f"CALL refresh_continuous_aggregate('{view}', NULL, NULL)"])

    def write(self):
        self.main.ask(self.some_write())

    def store(self):
        self.main.ask(self.rng.choice(["CHECKPOINT", "VACUUM", self.some_store()]))

    def checkpoint(self):
        self.main.ask("CHECKPOINT")

    def truncate(self):
        self.end_old_snapshot()
        table = self.rng.choice(["trades", "quotes"])
        self.main.ask(f"TRUNCATE {table}")
        self.compare(self.main, self.histories)
        self.main.ask(self.insert(table, [self.some_hour() for _ in range(40)]))

    def transaction(self):
        self.main.ask(f"BEGIN; {self.some_write()}; {self.some_write()}; SAVEPOINT s;"
                      f"{self.some_write()}; {self.some_store()}")
        self.compare(self.main, self.histories)
        self.main.ask(self.rng.choice(["ROLLBACK TO s", "RELEASE s"]) + f"; {self.some_write()}")
        self.compare(self.main, self.histories)
        self.main.ask(self.rng.choice(["COMMIT", "COMMIT", "ROLLBACK"]))

    def commit_after_a_store(self):
        """What was written before a view was stored, but committed afterwards."""
        with contextlib.closing(Session(self.server)) as slow:
            slow.ask(f"BEGIN; {self.some_write()}; {self.some_write()}")
            self.checkpoint()
            slow.ask("COMMIT")

    def run_script(self, statements):
        with contextlib.suppress(psycopg2.OperationalError, psycopg2.InterfaceError):
            with contextlib.closing(Session(self.server)) as session:
                for sql in statements:
                    with contextlib.suppress(DeadlockDetected):
                        session.ask(sql)

    def write_concurrently(self, crashes=False):
        scripts = [[self.some_write() for _ in range(5)], [self.some_write() for _ in range(5)],
                   [self.some_store() for _ in range(4)] + ["CHECKPOINT"]]
        with ThreadPoolExecutor(len(scripts)) as pool:
            running = [pool.submit(self.run_script, script) for script in scripts]
            self.compare(self.main, self.histories, self.rng.sample(list(VIEWS), 3))
            if crashes:
                self.end_old_snapshot()
                self.server.stop(signal.SIGKILL)
            for each in running:
                each.result()
        if crashes:
            self.server.start()
            self.main = Session(self.server)

    def crash(self):
        self.write_concurrently(crashes=True)

    def restore_a_backup(self):
        self.end_old_snapshot()
        self.write()
        self.main.ask("CALL backup('backup')")
        self.server.stop()
        shutil.rmtree(self.server.folder / "data")
        shutil.move(self.files / "backup", self.server.folder / "data")
        self.server.start()
        self.main = Session(self.server)

    def begin_old_snapshot(self):
        self.end_old_snapshot()
        session = Session(self.server)
        session.ask("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        self.old = session, dict(self.histories)

    def end_old_snapshot(self):
        if self.old:
            self.compare(*self.old)
            self.old[0].close()
        self.old = None

    def expire(self):
        if not self.expires:
            return self.write()
        self.write()
        before = {name: self.rows_of(self.main, name) for name in VIEWS}
        table = self.rng.choice(["trades", "quotes"])
        day = self.now // 48
        if self.rng.random() < 0.5:
            self.main.ask(f"SELECT drop_chunks('{table}', {self.time(24 * day)})")
        else:
            self.main.ask(f"ALTER TABLE {table} SET (retention = '{DAYS_BACK - day} days')")
            self.checkpoint()
            self.main.ask(f"ALTER TABLE {table} RESET (retention)")
        if self.main.ask(f"SELECT FROM {table} WHERE t < {self.time(24 * day)}"):
            raise AssertionError(f"{table} has rows that should have expired")
        for name, rows in before.items():
            require_equal(f"{name} after an expiry", rows, self.rows_of(self.main, name))
        self.note_histories(day)

    def note_histories(self, day):
        for name, horizon in self.main.ask("SELECT view_name, horizon FROM asofdb_incremental_views"
                                           " WHERE horizon IS NOT NULL"):
            kept = self.main.ask(f"SELECT t, view_horizon FROM {name}_history"
                                 " WHERE t < view_horizon")
            is_history = " OR ".join([f"t < '{horizon}'"] + [
                f"t >= '{first}' AND t < '{end}'" for first, end in kept])
            self.histories[name] = is_history, self.rows_of(self.main, name, is_history)
            # A day more, since retention counts from now, and midnight may have passed.
            latest = self.time(24 * (day + 1) + BUCKET_HOURS.get(name, 0))
            if name in BUCKET_HOURS and self.main.ask(f"SELECT WHERE '{horizon}' > {latest}"):
                raise AssertionError(f"the horizon of {name} is as late as {horizon}")

    @staticmethod
    def rows_of(session, name, where="true"):
        return sorted(session.ask(f"SELECT * FROM {name} WHERE {where}"), key=str)

    def compare(self, session, histories, names=VIEWS):
        session.ask(f"RESET ALL; SET {self.rng.choice(SETTINGS)}")
        for name in names:
            is_history, history = histories.get(name, ("false", None))
            where = self.rng.choice([f"({is_history}) IS NOT TRUE"] * 3 + [
                f"NOT ({is_history}) AND t >= {self.time(self.rng.randint(0, self.now))}"])
            # In one statement, and so in one snapshot.
            rows = session.ask(f"SELECT true, * FROM ({VIEWS[name]}) q WHERE {where}"
                               f" UNION ALL SELECT false, * FROM {name} WHERE {where}")
            require_equal(f"{name} WHERE {where}", *(
                sorted((row[1:] for row in rows if row[0] == side), key=str) for side in "tf"))
            if history is not None:
                require_equal(f"the history of {name}", history,
                              self.rows_of(session, name, is_history))
        session.ask("RESET ALL")

    def run(self, rounds):
        steps = [self.write] * 5 + [
            self.store, self.checkpoint, self.checkpoint, self.truncate, self.transaction,
            self.commit_after_a_store, self.write_concurrently, self.crash,
            self.begin_old_snapshot, self.expire, self.expire, self.restore_a_backup]
        for _ in range(rounds):
            for step in self.rng.sample(steps, len(steps)):
                try:
                    step()
                    self.compare(self.main, self.histories)
                    if self.old:
                        self.compare(*self.old, self.rng.sample(list(VIEWS), 3))
                except Exception as error:
                    raise AssertionError(f"at {step.__name__}: {error}") from error
        self.end_old_snapshot()


def require_equal(what, expected, actual):
    if expected != actual:
        raise AssertionError(f"{what}\nlacks {[row for row in expected if row not in actual]}"
                             f"\nhas   {[row for row in actual if row not in expected]}"
                             f"\nin {len(actual)} rows, where {len(expected)} are expected")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as files, AsofServer(
            arguments.binary, "--threads", "3", "--debug-block-rows", "16",
            "--file-dir", files) as server:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            try:
                Workload(server, Path(files), seed).run(arguments.rounds)
            except Exception as error:
                sys.exit(f"--first-seed {seed} fails:\n{error}\n{server.log()}")
    print(f"{arguments.seeds} passed, 0 failed")


if __name__ == "__main__":
    main()

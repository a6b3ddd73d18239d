#!/usr/bin/python3
"""Checks that no role reads a row or column that PostgreSQL would hide.

Each seed gives two tables random policies and column privileges. Roles then run random queries and
writes, whose rows or errors must be PostgreSQL's. Every `secret` is a marker that fails as an
integer, and no output of AsofDB's (rows, errors, COPY, plans or statistics) may hold the marker of
a row that PostgreSQL does not let the role read.
"""

import argparse
import io
import os
import random
import re
import sys
from collections import Counter
from pathlib import Path

import psycopg2

from postgres_server import postgres_server
from servers import AsofServer, PostgresDatabase

# Roles belong to the whole of a server, which other tests may be using.
OWNER, GROUP, ANN, BOB = ROLES = [f"{name}_{os.getpid()}" for name in ("own", "grp", "ann", "bob")]
TABLES = ["a", "b"]
COLUMNS = ["id", "k", "ts", "v", "secret"]
VIEWS = ["_invoked", "_of_ann", "_stored"]
ROWS = 40
MARKER = re.compile(r"secret-[ab]-\d+")
COUNTED_SCAN = re.compile(r"  \w*Scan [ab] .*actual rows")
SETTINGS = ["enable_optimizer = on", "enable_optimizer = on", "enable_optimizer = off",
            "debug_batch_rows = 3", "debug_force_spill = on", "debug_asof_strategy = seek",
            "debug_asof_strategy = sort", "plan_cache_mode = force_generic_plan"]
CONDITIONS = [
    "k = {n}", "k <> {n}", "v > {n}", "v IS NULL OR id % 2 = 0", "ts < {n} * 10", "true",
    "k = current_setting('app.tenant')::int", "k = (SELECT current_setting('app.tenant')::int)",
    f"current_user = '{ANN}' OR v < {{n}}", "k IN (SELECT k FROM allowed WHERE who = current_user)",
    "NOT EXISTS (SELECT FROM allowed WHERE allowed.k = {t}.v)",
    "v < (SELECT count(*) FROM allowed WHERE allowed.k <= {t}.k)"]
# A hidden row that reached one of the last three would fail it.
FILTERS = ["{x}.k = {n}", "{x}.ts > {n} * 8", "{x}.v IS NOT NULL", "{x}.secret LIKE '%{n}'",
           "{x}.id IN (SELECT k * 3 FROM allowed)",
           "CASE WHEN {x}.id IN ({hidden}) THEN {x}.secret::int > 0 ELSE true END",
           "CASE WHEN {x}.id IN ({hidden}) THEN 1 / ({x}.id - {x}.id) ELSE 1 END = 1",
           "(SELECT count(*) FROM allowed WHERE CASE WHEN {x}.id IN ({hidden}) "
           "THEN {x}.secret::int ELSE 1 END > allowed.k) >= 0"]
STATISTICS = ["SELECT * FROM pg_stats WHERE tablename IN ('a', 'b')",
              "SELECT * FROM asofdb_blocks WHERE table_name IN ('a', 'b')"]


class Scenario:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.hidden = {}

    def condition(self, table):
        return self.rng.choice(CONDITIONS).format(n=self.rng.randrange(4), t=table)

    def policy(self, table, number):
        rng = self.rng
        command = rng.choice(["ALL", "ALL", "SELECT", "INSERT", "UPDATE", "DELETE"])
        kind = rng.choice(["PERMISSIVE"] * 3 + ["RESTRICTIVE"])
        sql = f"CREATE POLICY p{number} ON {table} AS {kind} FOR {command}"
        sql += f" TO {rng.choice(['PUBLIC', 'PUBLIC', GROUP, ANN, f'{BOB}, {OWNER}'])}"
        if command != "INSERT":
            sql += f" USING ({self.condition(table)})"
        if command == "INSERT" or command in ("ALL", "UPDATE") and rng.random() < 0.4:
            sql += f" WITH CHECK ({self.condition(table)})"
        return sql

    def table(self, name):
        rng = self.rng
        rows = ", ".join(f"({i}, {rng.randrange(4)}, {i + rng.randrange(2) * ROWS}, "
                         f"{rng.choice([0, 1, 2, 3, 4, 'NULL'])}, 'secret-{name}-{i}')"
                         for i in range(ROWS))
        yield (f"CREATE TABLE {name} (id int PRIMARY KEY, k int, ts int, v int CHECK (v < 9), "
               "secret text UNIQUE)")
        yield f"INSERT INTO {name} VALUES {rows}"
        yield f"ALTER TABLE {name} OWNER TO {OWNER}, ENABLE ROW LEVEL SECURITY"
        if rng.random() < 0.3:
            yield f"ALTER TABLE {name} FORCE ROW LEVEL SECURITY"
        for number in range(rng.randrange(1, 7)):
            yield self.policy(name, number)
        yield f"GRANT ALL ON {name} TO {GROUP}"
        yield f"GRANT DELETE, SELECT (id) ON {name} TO {BOB}"
        for privilege in "SELECT", "INSERT", "UPDATE":
            columns = ", ".join(rng.sample(COLUMNS, rng.randrange(4, 6)))
            yield f"GRANT {privilege} ({columns}) ON {name} TO {BOB}"
        yield f"CREATE VIEW {name}_invoked WITH (security_invoker) AS TABLE {name}"
        yield f"CREATE VIEW {name}_of_ann AS TABLE {name}"
        yield f"ALTER VIEW {name}_of_ann OWNER TO {ANN}"
        yield f"CREATE MATERIALIZED VIEW {name}_stored AS TABLE {name} WITH NO DATA"
        yield f"ALTER MATERIALIZED VIEW {name}_stored OWNER TO {rng.choice([ANN, OWNER])}"
        yield f"REFRESH MATERIALIZED VIEW {name}_stored"
        yield f"GRANT SELECT ON {', '.join(name + view for view in VIEWS)} TO PUBLIC"

    def setup(self):
        yield "CREATE TABLE allowed (who name, k int)"
        yield f"INSERT INTO allowed VALUES ('{ANN}', 0), ('{ANN}', 2), ('{BOB}', 1), ('{OWNER}', 2)"
        yield "GRANT SELECT ON allowed TO PUBLIC"
        yield f"SET app.tenant = {self.rng.randrange(4)}"
        for name in TABLES:
            yield from self.table(name)

    def source(self):
        return self.rng.choice(TABLES) + self.rng.choice(["", "", "", *VIEWS])

    def filter(self, alias, source):
        return self.rng.choice(FILTERS).format(x=alias, n=self.rng.randrange(4),
                                               hidden=self.hidden[source])

    def risky_number(self, alias, source):
        """The row's id, but an error for a hidden row."""
        return f"{alias}.id / ({alias}.id NOT IN ({self.hidden[source]}))::int"

    def query(self):
        """Its SQL for AsofDB and for PostgreSQL."""
        rng = self.rng
        x, y = self.source(), self.source()
        on_x, on_y = self.filter("x", x), self.filter("y", y)
        shown = rng.choice(["x.id, y.id", "x.id, y.secret", "x.secret, y.v"])
        join = rng.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN"])
        if rng.random() < 0.25:
            left = rng.choice(["INNER", "LEFT"])
            symbol, order = rng.choice([(">=", "DESC"), ("<", "ASC")])
            condition = f"x.k = y.k AND x.ts {symbol} y.ts"
            where = f"WHERE {on_x} AND {on_y}"
            listed = ", ".join(column for column in COLUMNS if f"y.{column}" in shown + where)
            return (f"SELECT {shown} FROM {x} x ASOF {left} JOIN {y} y ON {condition} {where}",
                    f"SELECT {shown} FROM {x} x {left} JOIN LATERAL (SELECT {listed} FROM {y} y "
                    f"WHERE {condition} ORDER BY y.ts {order} LIMIT 1) y ON true {where}")
        sql = rng.choice([
            f"SELECT x.id, x.secret FROM {x} x WHERE {on_x}",
            f"SELECT count(*), min(x.secret), max(x.ts) FROM {x} x",
            f"SELECT x.id FROM {x} x WHERE {on_x} ORDER BY x.ts DESC LIMIT 3",
            f"SELECT x.id FROM {x.removesuffix('_stored')} x WHERE x.k > 0 FOR UPDATE",
            f"SELECT DISTINCT ON (x.k) x.secret FROM {x} x ORDER BY x.k, x.ts DESC",
            f"SELECT {shown} FROM {x} x {join} {y} y ON x.v = y.k AND {on_y} WHERE {on_x}",
            f"SELECT x.id FROM {x} x WHERE x.id NOT IN (SELECT y.ts FROM {y} y WHERE {on_y})",
            f"SELECT x.id, (SELECT max(y.secret) FROM {y} y WHERE y.k = x.v AND {on_y}) FROM {x} x",
            f"SELECT {shown} FROM {x} x {join} {y} y ON y.ts BETWEEN x.ts - 9 AND x.ts AND {on_y}",
            f"SELECT x.id, w.* FROM {x} x, LATERAL (SELECT count(*), min(y.secret) FROM {y} y "
            f"WHERE y.k = x.k AND y.ts BETWEEN x.ts - 20 AND x.ts AND {on_y}) w WHERE {on_x}",
            f"SELECT x.id, w.* FROM {x} x, LATERAL (SELECT y.secret FROM {y} y WHERE y.k = x.k "
            f"AND y.ts <= x.ts AND {on_y} ORDER BY y.ts DESC LIMIT 1) w",
            f"SELECT x.k, sum({self.risky_number('y', y)}) FROM {x} x JOIN {y} y ON x.k = y.k "
            f"WHERE {on_x} GROUP BY x.k",
            f"SELECT x.id, y.id FROM {x} x JOIN {y} y ON x.id = {self.risky_number('y', y)}",
            f"SELECT x.id FROM {x} x ORDER BY {self.risky_number('x', x)} DESC LIMIT 2",
            f"SELECT x.id FROM (SELECT x.id, row_number() OVER (PARTITION BY x.k ORDER BY x.ts) "
            f"FROM {x} x WHERE {on_x}) x WHERE row_number = 1",
            f"WITH c AS (SELECT x.id, x.k FROM {x} x) SELECT x.id FROM c x JOIN c y USING (k) "
            f"WHERE 1 / (x.id NOT IN ({self.hidden[x]}))::int = y.k",
            f"SELECT x.id FROM {x} x WHERE {on_x} UNION ALL SELECT y.id FROM {y} y WHERE {on_y}"])
        return sql, sql

    def write(self):
        """Each has one way to fail for a row, since the servers may meet rows in any order."""
        rng = self.rng
        t = rng.choice(TABLES)
        n, key = rng.randrange(4), rng.randrange(ROWS + 10)
        where, returning = self.filter(t, t), rng.choice(["", "", "RETURNING id, secret"])
        row = f"({key}, {n}, {key}, {rng.randrange(5)})"
        action = rng.choice([f"UPDATE SET k = {n}", "DELETE"])
        return rng.choice([
            f"INSERT INTO {t} VALUES {row} {returning}",
            f"INSERT INTO {t} VALUES {row} ON CONFLICT (id) "
            f"DO UPDATE SET v = {rng.choice([n, 9, 'excluded.v', f'{t}.k'])} {returning}",
            f"UPDATE {t} SET k = {n} {returning}",
            f"UPDATE {t} SET v = k WHERE {where} {returning}",
            f"UPDATE {t} SET v = 9 WHERE id = {key}",
            f"UPDATE {t} SET v = allowed.k FROM allowed WHERE who = '{BOB}' AND {where}",
            f"DELETE FROM {t} {returning}",
            f"DELETE FROM {t} WHERE {where} {returning}",
            f"MERGE INTO {t} USING (VALUES ({key})) s (id) ON {t}.id = s.id "
            f"WHEN MATCHED THEN {action} WHEN NOT MATCHED THEN INSERT VALUES {row}"])


def attempt(cursor, sql):
    """What to compare, and all the text that the client got."""
    try:
        if sql.startswith("COPY"):
            cursor.copy_expert(sql, lines := io.StringIO())
            return sorted(lines.getvalue().splitlines()), lines.getvalue()
        cursor.execute(sql)
        rows = sorted(map(repr, cursor.fetchall())) if cursor.description else []
        return (cursor.rowcount, rows), "\n".join(rows)
    except psycopg2.Error as error:
        return error.pgcode, error.pgerror


def attempt_and_undo(cursor, sql, role):
    cursor.execute("BEGIN")
    outcome, text = attempt(cursor, sql)
    if not isinstance(outcome, str):
        cursor.execute("RESET ROLE")
        outcome = outcome, attempt(cursor, "TABLE a UNION ALL TABLE b")[0]
    cursor.execute(f"ROLLBACK; SET ROLE {role}")
    return outcome, text


def learn_what_is_hidden(oracle, scenario):
    """Returns the markers that the role may read."""
    readable = set()
    for source in (table + ending for table in TABLES for ending in ("", *VIEWS)):
        readable.update(MARKER.findall(attempt(oracle, f"SELECT secret FROM {source}")[1]))
        shown = re.findall(r"'(\d+)'", attempt(oracle, f"SELECT id FROM {source}")[1])
        hidden = [str(number) for number in range(-1, ROWS) if str(number) not in shown]
        scenario.hidden[source] = ", ".join(hidden)
    return readable


def check_role(oracle, cursor, scenario, role, tally):
    for each in oracle, cursor:
        each.execute(f"SET ROLE {role}")
    readable = learn_what_is_hidden(oracle, scenario)

    def check(sql, got, expected=None):
        leaked = set(MARKER.findall(got[1])) - readable
        assert not leaked, f"{role} learns {leaked} from\n{sql}\n{got[1]}"
        if expected:
            assert got[0] == expected[0], f"as {role}\n{sql}\ngives {got}\nand not {expected}"
            tally[got[0] if isinstance(got[0], str) else "answered"] += 1

    table = scenario.rng.choice(TABLES)
    for sql in "EXECUTE kept", f"COPY {table} TO STDOUT", f"COPY {table} (id, v) TO STDOUT":
        check(sql, attempt(cursor, sql), attempt(oracle, sql))
    for sql in STATISTICS if role != OWNER else []:
        assert attempt(cursor, sql)[0] == (0, []), f"{role} sees rows in {sql}"
    for _ in range(8):
        sql, oracle_sql = scenario.query()
        check(sql, attempt(cursor, sql), attempt(oracle, oracle_sql))
        plan = attempt(cursor, f"EXPLAIN (ANALYZE, RULES) {sql}")
        check(sql, plan)
        assert role == OWNER or not COUNTED_SCAN.search(plan[1]), f"{sql}\ncounts {plan[1]}"
        sql = scenario.write()
        check(sql, attempt_and_undo(cursor, sql, role), attempt_and_undo(oracle, sql, role))


def check_seed(oracle, cursor, seed, tally):
    scenario = Scenario(seed)
    for sql in [*scenario.setup(), "PREPARE kept AS SELECT a.id FROM a JOIN b USING (id)"]:
        oracle.execute(sql)
        cursor.execute(sql)
    if seed % 2:
        cursor.execute("CHECKPOINT")
    cursor.execute(f"SET {scenario.rng.choice(SETTINGS)}")
    for role in ANN, BOB, OWNER:
        check_role(oracle, cursor, scenario, role, tally)
    for each in oracle, cursor:
        each.execute("DISCARD ALL")
        each.execute("DROP TABLE a, b, allowed CASCADE")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the asofdb to test")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=12, help="how many seeds")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    arguments = parser.parse_args()
    tally = Counter()
    with (postgres_server(arguments.postgres_port) as port, PostgresDatabase(port) as postgres,
          AsofServer(arguments.binary, "--debug-block-rows", "8") as server):
        oracle, cursor = postgres.connect().cursor(), server.connect().cursor()
        for each in oracle, cursor:
            each.execute("".join(f"CREATE ROLE {role};" for role in ROLES))
            each.execute(f"GRANT {GROUP} TO {ANN}")
        try:
            for seed in range(arguments.seed, arguments.seed + arguments.count):
                check_seed(oracle, cursor, seed, tally)
        except AssertionError as error:
            sys.exit(f"--seed {seed} fails:\n{error}\n{server.log()[-2000:]}")
        finally:
            roles = ", ".join(ROLES)
            oracle.execute(f"ROLLBACK; RESET ROLE; DROP OWNED BY {roles} CASCADE")
            oracle.execute(f"DROP ROLE {roles}")
    print(f"{tally.total()} passed: {dict(tally)}")


if __name__ == "__main__":
    main()

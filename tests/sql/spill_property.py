#!/usr/bin/python3
"""Compares random windows, joins and aggregates, forced to spill, with PostgreSQL.

Batches are tiny, so a few rows make many runs, pages and chunks. A difference is printed with its
seed.
"""

import random
import sys

import psycopg2

import beside_postgres

# Most rows share one p, and one k is frequent.
TABLES = """
CREATE TABLE a AS SELECT i AS id, CASE WHEN i % 10 < 7 THEN 0 ELSE nullif(i % 4, 1) END AS p,
  CASE WHEN i % 3 = 0 THEN 7 ELSE nullif(i * 37 % 41, 17) END AS k,
  nullif(i * 7919 % 100 - 30, i % 70) AS v, nullif(i * 13 % 151 - 75, 3) AS far,
  CASE WHEN i % 11 > 0 THEN 'a rather long shared prefix ' || i * 31 % 17 END AS s,
  (i * 13 % 50 / 4.0)::float8 AS f, (i * 7 % 23 * 0.5)::numeric AS n,
  timestamp '2024-01-25' + i * 29 % 97 * interval '19 hours' AS ts
FROM generate_series(1, 150) i;
CREATE TABLE b AS SELECT i AS id, nullif(i % 5, 3) AS p,
  CASE WHEN i % 2 = 0 THEN 7 ELSE nullif(i * 5 % 53, 20) END AS k, nullif(i * 11 % 90 - 20, 2) AS v,
  CASE WHEN i % 7 > 0 THEN 'a rather long shared prefix ' || i % 24 END AS s
FROM generate_series(1, 60) i"""

BOUNDS = ["UNBOUNDED PRECEDING", "{} PRECEDING", "CURRENT ROW", "{} FOLLOWING",
          "UNBOUNDED FOLLOWING"]
RANGE_OFFSETS = {"k": ["0", "3", "25"], "f": ["0.25", "6"], "n": ["1.5", "8"],
                 "ts": ["'1 day'", "'1 month'"], "p": ["1"]}
EXCLUSIONS = ["", "", "", "EXCLUDE CURRENT ROW", "EXCLUDE GROUP", "EXCLUDE TIES"]
# Results of the first kind do not depend on the order of peers, given a frame of whole groups.
PEER_CALLS = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()", "count(*)", "sum(v)",
              "max(s)", "avg(n)", "min(v) FILTER (WHERE id % 9 = 0)", "sum(f)"]
ROW_CALLS = ["row_number()", "ntile(7)", "ntile(id % 5 + 1)", "lag(s)", "lead(v, 40, -1)",
             "lag(s, far, 'none')", "lead(id, far, v)", "lag(5, far)", "first_value(s)",
             "last_value(v)", "nth_value(id, 30)", "nth_value(s, abs(far) + 1)",
             "string_agg(id::text, ',')", "array_agg(v) FILTER (WHERE id % 7 = 0)"]


def random_bounds(rng, offsets):
    start = rng.randrange(4)
    end = rng.randrange(max(start, 1), 5)
    return [BOUNDS[i].format(rng.choice(offsets)) for i in (start, end)]


def by_definition(call, partition, order, bounds, exclusion):
    """An aggregate over a RANGE frame on ts, as a subquery. An offset in months can move a frame
    back, and PostgreSQL's own frames then miss rows (see docs/compatibility.md)."""
    descends = order.endswith("DESC")
    tests = [f"r.{column} IS NOT DISTINCT FROM a.{column}" for column in partition.split()[2:]]
    for bound, comparison in zip(bounds, ["<=", ">="] if descends else [">=", "<="]):
        offset, side = bound.rsplit(" ", 1)
        sign = "-" if (side == "PRECEDING") != descends else "+"
        if offset != "UNBOUNDED":
            shift = "" if offset == "CURRENT" else f"{sign} interval {offset}"
            tests.append(f"r.ts {comparison} a.ts {shift}")
    tests.append({"": "true", "EXCLUDE CURRENT ROW": "r.id <> a.id",
                  "EXCLUDE GROUP": "r.ts <> a.ts",
                  "EXCLUDE TIES": "(r.ts <> a.ts OR r.id = a.id)"}[exclusion])
    return f"(SELECT {call} FROM a r WHERE {' AND '.join(tests)})"


def random_window(rng):
    key = rng.choice(list(RANGE_OFFSETS))
    order = key + rng.choice(["", " DESC", " NULLS FIRST"])
    is_total_order = rng.random() < 0.5
    partition = rng.choice(["", "PARTITION BY p", "PARTITION BY k"])
    ours, theirs = [], []
    for call in rng.sample(PEER_CALLS + (ROW_CALLS * 2 if is_total_order else []), 4):
        unit = rng.choice(["ROWS" if is_total_order else "RANGE", "GROUPS"])
        offsets = RANGE_OFFSETS[key] if unit == "RANGE" else ["0", "1", "3", "20", "90"]
        bounds, exclusion = random_bounds(rng, offsets), rng.choice(EXCLUSIONS)
        ours.append(f"{call} OVER (w {unit} BETWEEN {bounds[0]} AND {bounds[1]} {exclusion})")
        may_move_back = "month" in ours[-1] and not call.endswith("()")
        theirs.append(by_definition(call, partition, order, bounds, exclusion)
                      if may_move_back else ours[-1])
    window = f"WINDOW w AS ({partition} ORDER BY {order}{', id' if is_total_order else ''})"
    return tuple(f"SELECT id, {', '.join(calls)} FROM a {window}" for calls in (ours, theirs))


EQUALITIES = ["a.k = b.k", "a.k = b.k", "a.s = b.s", "a.p IS NOT DISTINCT FROM b.p"]
OTHER_CONDITIONS = ["a.v > b.v + 40", "a.id + b.id = 77", "a.id % 3 = 0", "b.id % 4 = 0",
                    "a.v BETWEEN b.v AND b.v + 1"]
MARK_TESTS = ["a.k NOT IN (SELECT k", "a.v IN (SELECT v", "a.s NOT IN (SELECT s",
              "a.v NOT IN (SELECT id", "(a.k, a.v) NOT IN (SELECT k, v",
              "(a.p, a.s, a.k) IN (SELECT p, s, k", "a.v < ALL (SELECT v", "EXISTS (SELECT 1",
              "NOT EXISTS (SELECT 1"]


def random_condition(rng):
    return " AND ".join(rng.sample(EQUALITIES, rng.choice([0, 1]))
                        + rng.sample(OTHER_CONDITIONS, rng.choice([0, 1, 1, 2]))) or "b.id < 9"


def random_join(rng):
    kind = rng.choice(["INNER", "LEFT", "RIGHT", "FULL"])
    condition = random_condition(rng)
    ours = f"SELECT a.id, b.id, b.s FROM a {kind} JOIN b ON {condition}"
    if kind != "FULL":
        return ours
    # PostgreSQL has no full join without an equality.
    return ours, (f"{ours.replace('FULL', 'LEFT')} UNION ALL SELECT NULL, b.id, b.s FROM b "
                  f"WHERE NOT EXISTS (SELECT FROM a WHERE {condition})")


def random_subquery(rng):
    condition = rng.choice([random_condition(rng), random_condition(rng), "b.id % 6 < 5"])
    test = f"{rng.choice(MARK_TESTS)} FROM b WHERE {condition})"
    negation = rng.choice(["", "NOT"])
    return rng.choice([
        f"SELECT id, {test} FROM a", f"SELECT id, s FROM a WHERE {test}",
        f"SELECT id, (SELECT s FROM b WHERE {condition}) FROM a",
        # With the smaller table outside, the join is flipped.
        f"SELECT id FROM b WHERE {negation} EXISTS (SELECT FROM a WHERE {condition})",
        # The subquery must not disturb the order.
        f"SELECT array_agg(id) FROM (SELECT * FROM a ORDER BY f, id OFFSET 0) a WHERE {test}"])


AGGREGATES = ["percentile_cont(0.37) WITHIN GROUP (ORDER BY f {})",
              "percentile_cont(ARRAY[1, NULL, 0, 0.5]) WITHIN GROUP (ORDER BY v {})",
              "percentile_disc(0.8) WITHIN GROUP (ORDER BY s {})",
              "percentile_disc(ARRAY[0.1, 1]) WITHIN GROUP (ORDER BY n {})",
              "mode() WITHIN GROUP (ORDER BY v {})", "mode() WITHIN GROUP (ORDER BY s {})",
              "array_agg(v ORDER BY f {}, id)", "string_agg(s, ',' ORDER BY id {})",
              "jsonb_agg(n ORDER BY ts {}, id)", "array_agg(DISTINCT k ORDER BY k {})",
              "string_agg(DISTINCT s, '')", "count(v ORDER BY k {})", "count(DISTINCT v)", "sum(v)"]


def random_aggregate(rng):
    calls = [call.format(rng.choice(["", "DESC"])) + rng.choice(["", "", " FILTER (WHERE v > 45)"])
             for call in rng.sample(AGGREGATES, 3)]
    keys, grouping = rng.choice([("0", "()"), ("p", "p"), ("k", "k"), ("n", "n"),
                                 ("p, s", "ROLLUP (p, s)")])
    return f"SELECT {keys}, {', '.join(calls)} FROM a GROUP BY {grouping}"


def outcome(cursor, sql):
    try:
        cursor.execute(sql)
    except psycopg2.DatabaseError as error:
        return [error.pgcode]
    return sorted(map(repr, cursor.fetchall()))


def compare(postgres, asofdb, seeds):
    postgres.execute(TABLES)
    asofdb.execute(TABLES + "; SET debug_force_spill = on")
    kinds = [random_window, random_window, random_join, random_subquery, random_aggregate]
    agrees = True
    for seed in seeds:
        rng = random.Random(seed)
        query = kinds[seed % len(kinds)](rng)
        ours, theirs = (query, query) if isinstance(query, str) else query
        settings = (f"SET debug_batch_rows = {rng.choice([3, 16, 64, 2048])}; "
                    f"SET enable_optimizer = {rng.choice(['on', 'on', 'off'])}; ")
        actual, expected = outcome(asofdb, settings + ours), outcome(postgres, theirs)
        if actual != expected:
            agrees = False
            print(f"seed {seed}: {settings}{ours}\n"
                  f"  only AsofDB:     {sorted(set(actual) - set(expected))[:2]}\n"
                  f"  only PostgreSQL: {sorted(set(expected) - set(actual))[:2]}")
    return agrees


if __name__ == "__main__":
    sys.exit(beside_postgres.run(__doc__, compare, 300, "--threads", "3"))

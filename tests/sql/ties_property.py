#!/usr/bin/python3
"""Random relations full of tied times, behind ASOF joins and `first` and `last`, against a model
that keeps each relation as a list in written order."""

import argparse
import itertools
import random
import sys
from collections import namedtuple

from servers import AsofServer

Row = namedtuple("Row", "k t v")
# `sql` is a query with the columns k, t and v.
Relation = namedtuple("Relation", "sql rows")

KEYS, TIMES = range(3), range(4)
VENUES = [(1, 2), (0, 3), (1, 1), (0, 1)]  # (k, w), with no row for the last key
SETTINGS = ["debug_batch_rows = 2048", "debug_batch_rows = 2", "enable_optimizer = off",
            "debug_force_spill = on; SET debug_batch_rows = 3", "enable_asof_operator = off",
            *(f"debug_asof_strategy = {strategy}; SET debug_batch_rows = 1"
              for strategy in ("sweep", "sort", "seek"))]
names = (f"x{number}" for number in itertools.count())


def last_occurrences(rows):
    return list(dict.fromkeys(reversed(rows)))[::-1]


def union_all(rng, a, b):
    return Relation(f"({a.sql}) UNION ALL ({b.sql})", a.rows + b.rows)


def union(rng, a, b):
    return Relation(f"({a.sql}) UNION ({b.sql})", last_occurrences(a.rows + b.rows))


def intersect(rng, a, b):
    return Relation(f"({a.sql}) INTERSECT ({b.sql})",
                    [row for row in last_occurrences(b.rows) if row in a.rows])


def join(rng, a, b):
    source, keeps_unmatched = rng.choice([
        ("{} JOIN venue USING (k)", False), ("venue JOIN {} USING (k)", False),
        ("{} LEFT JOIN venue USING (k)", True), ("venue RIGHT JOIN {} USING (k)", True),
        ("{}, LATERAL (SELECT w FROM venue WHERE venue.k = a.k) listed", False)])
    rows = [row._replace(v=row.v * 4 + w) for row in a.rows
            for w in [w for k, w in VENUES if k == row.k] or [0] * keeps_unmatched]
    source = source.format(f"({a.sql}) a")
    return Relation(f"SELECT a.k, t, v * 4 + coalesce(w, 0) AS v FROM {source}", rows)


def asof_join(rng, a, b):
    rows = [row._replace(v=row.v + (match(b.rows, row.k, row.t, ">=") or 0)) for row in a.rows]
    return Relation(f"SELECT k, t, a.v + coalesce(b.v, 0) AS v FROM ({a.sql}) a"
                    f" ASOF JOIN ({b.sql}) b USING (k, t)", rows)


def window(rng, a, b):
    over = rng.choice(["", "PARTITION BY k ORDER BY t", "ORDER BY v DESC", "PARTITION BY v % 2"])
    return Relation(f"SELECT k, t, v + 0 * count(*) OVER ({over}) AS v FROM ({a.sql}) a", a.rows)


def order_by(rng, a, b):
    limit = rng.choice([None, 12])
    return Relation(f"SELECT * FROM ({a.sql}) a ORDER BY v % 3 DESC LIMIT {limit or 'ALL'}",
                    sorted(a.rows, key=lambda row: -(row.v % 3))[:limit])


def subquery_filter(rng, a, b):
    test = rng.choice(["k IN (SELECT k FROM venue)", "EXISTS (SELECT FROM venue WHERE k = a.k)",
                       "(SELECT count(*) FROM venue WHERE k = a.k) > 0"])
    listed = {k for k, _ in VENUES}
    return Relation(f"SELECT * FROM ({a.sql}) a WHERE {test}",
                    [row for row in a.rows if row.k in listed])


def group_by(rng, a, b):
    groups = [row._replace(v=row.v % 3) for row in a.rows]
    return Relation(f"SELECT k, t, v % 3 + 3 * count(*) AS v FROM ({a.sql}) a GROUP BY k, t, v % 3",
                    [row._replace(v=row.v + 3 * groups.count(row))
                     for row in last_occurrences(groups)])


def set_function(rng, a, b):
    sql = rng.choice(["SELECT k, t, v + unnest(ARRAY[5, 0]) AS v FROM ({}) a",
                      "SELECT k, t, u AS v FROM ({}) a, unnest(ARRAY[v + 5, v]) u"])
    return Relation(sql.format(a.sql),
                    [row._replace(v=row.v + step) for row in a.rows for step in (5, 0)])


def common_table(rng, a, b):
    name, how = next(names), rng.choice(["", "MATERIALIZED"])
    if rng.random() < 0.5:
        return Relation(f"WITH {name} AS {how} ({a.sql}) TABLE {name}", a.rows)
    return Relation(f"WITH {name} AS {how} ({a.sql}) SELECT k, t, v + 1 AS v FROM {name}"
                    f" UNION ALL SELECT * FROM {name} WHERE v % 2 = 0",
                    [row._replace(v=row.v + 1) for row in a.rows]
                    + [row for row in a.rows if row.v % 2 == 0])


OPERATORS = [union_all, union, intersect, join, join, asof_join, window, order_by, subquery_filter,
             group_by, set_function, common_table]


def random_relation(rng, leaves, depth):
    if depth == 0:
        return rng.choice(leaves)
    return rng.choice(OPERATORS)(rng, random_relation(rng, leaves, depth - 1),
                                 random_relation(rng, leaves, rng.randrange(depth)))


def match(rows, k, t, comparison):
    sign = 1 if comparison == ">=" else -1
    candidates = [row for row in rows if row.k == k and sign * row.t <= sign * t]
    return max(reversed(candidates), key=lambda row: sign * row.t).v if candidates else None


def first_and_last(rows, k):
    group = sorted((row for row in rows if row.k == k), key=lambda row: row.t)
    return (group[0].v, group[-1].v) if group else (None, None)


def questions(rng, relation):
    sql, rows = relation
    comparison = rng.choice([">=", "<="])
    matches = [(k, t, match(rows, k, t, comparison)) for k in KEYS for t in TIMES]
    condition = f"p.k = r.k AND p.t {comparison} r.t"
    yield f"SELECT p.k, p.t, v FROM probe p ASOF JOIN ({sql}) r ON {condition}", matches
    yield (f"SELECT k, t, (SELECT v FROM (SELECT o.k, o.t) p ASOF JOIN (SELECT * FROM ({sql}) r"
           f" WHERE r.k = o.k) r ON {condition}) FROM probe o"), matches
    ends = [(k, *first_and_last(rows, k)) for k in KEYS]
    present = [row for row in ends if row[1] is not None]
    yield f"SELECT k, first(v, t), last(v, t) FROM ({sql}) r GROUP BY k", present
    yield (f"SELECT DISTINCT k, first(v, t) OVER w, last(v, t) OVER w FROM ({sql}) r"
           " WINDOW w AS (PARTITION BY k)"), present
    yield (f"SELECT o.k, f, l FROM probe o, LATERAL (SELECT first(v, t) AS f, last(v, t) AS l"
           f" FROM ({sql}) r WHERE r.k + 0 * o.t = o.k) ends WHERE o.t = 0"), ends


def random_rows(rng, count):
    return [Row(rng.choice(KEYS), rng.choice(TIMES), rng.randrange(9)) for _ in range(count)]


def values_list(rows):
    return "VALUES " + ", ".join(str(tuple(row)) for row in rows)


def nearly_sorted(rng, rows):
    """In time order, but for a late row and a bad clock."""
    rows = sorted(rows, key=lambda row: row.t)
    for time in (TIMES[0], rng.choice([-50, 50])):
        place = rng.randrange(len(rows))
        rows[place] = rows[place]._replace(t=time)
    return rows


def correct(cursor, rng, name, rows):
    """Updates some rows, which keep their places."""
    key, old = rng.choice(KEYS), rng.randrange(9)
    column, new = rng.choice([("v", old), ("v", rng.randrange(9)), ("t", rng.choice(TIMES))])
    cursor.execute(f"UPDATE {name} SET {column} = {new} WHERE k = {key} AND v = {old}")
    return [row._replace(**{column: new}) if (row.k, row.v) == (key, old) else row for row in rows]


def make_table(cursor, rng, name):
    rows = random_rows(rng, 40)
    if rng.random() < 0.6:
        rows = nearly_sorted(rng, rows)
    cursor.execute(f"CREATE TABLE {name} (k int, t int, v int8);"
                   f" INSERT INTO {name} {values_list(rows[:30])}")
    cursor.execute("CHECKPOINT")
    cursor.execute(f"INSERT INTO {name} {values_list(rows[30:])}")
    for _ in range(rng.choice([0, 2, 6])):
        rows = correct(cursor, rng, name, rows)
        if rng.random() < 0.2:
            cursor.execute(rng.choice(["CHECKPOINT", f"VACUUM {name}"]))
    return Relation(f"TABLE {name}", rows)


def make_leaves(cursor, rng):
    cursor.execute("RESET ALL; DROP TABLE IF EXISTS a, b")
    rows = random_rows(rng, 15)
    return [*(make_table(cursor, rng, name) for name in "ab"),
            Relation(f"SELECT * FROM ({values_list(rows)}) listed (k, t, v)", rows)]


def check_seed(cursor, seed):
    rng = random.Random(seed)
    leaves = make_leaves(cursor, rng)
    for depth in (0, 0, 1, 2, 3):
        for sql, rows in questions(rng, random_relation(rng, leaves, depth)):
            text = f"RESET ALL; SET {rng.choice(SETTINGS)}; {sql}"
            try:
                cursor.execute(text)
            except Exception as error:
                raise AssertionError(f"{text}\n{error}") from error
            actual = sorted(cursor.fetchall(), key=str)
            expected = sorted((tuple(None if value is None else str(value) for value in row)
                               for row in rows), key=str)
            if actual != expected:
                raise AssertionError(f"{text}\nexpected {expected}\nactual   {actual}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=25)
    arguments = parser.parse_args()
    with AsofServer(arguments.binary, "--threads", "4", "--debug-block-rows", "16") as server:
        cursor = server.connect().cursor()
        cursor.execute(f"CREATE TABLE venue (k, w) AS VALUES {str(VENUES)[1:-1]}")
        probes = ", ".join(map(str, itertools.product(KEYS, TIMES)))
        cursor.execute(f"CREATE TABLE probe (k, t) AS VALUES {probes}")
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            try:
                check_seed(cursor, seed)
            except AssertionError as error:
                sys.exit(f"--first-seed {seed} fails:\n{error}\n{server.log()}")
    print(f"{arguments.seeds} passed, 0 failed")


if __name__ == "__main__":
    main()

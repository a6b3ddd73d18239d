#!/usr/bin/python3
"""Checks random queries whose conjuncts can fail against nested loops.

A row that any conjunct, correlation, guard or view rejects must raise no error, and a row that
nothing rejects must raise the error of a conjunct that fails on it.
"""

import argparse
import itertools
import random
import sys
from collections import namedtuple

import psycopg2

from servers import AsofServer

Row = namedtuple("Row", "id k x s")
# `test` takes the row of each table that `tables` names.
Conjunct = namedtuple("Conjunct", "sql tables test")
# `rows` raises Failure if the query must, unless `may_stop_early` lets it answer all the same.
Query = namedtuple("Query", "sql rows may_stop_early", defaults=[False])

INT_MAX = 2**31 - 1
DATA_ERRORS = {"22012", "22P02", "22003"}
SETTINGS = ["enable_optimizer = on", "enable_optimizer = on", "debug_force_spill = on",
            "debug_batch_rows = 3", "enable_optimizer = off"]


class Failure(Exception):
    pass


def quotient(row):
    if row.x == 0:
        raise Failure
    return 12 // row.x


def number(row):
    if not row.s.isdigit():
        raise Failure
    return int(row.s)


def successor(row):
    if row.x == INT_MAX:
        raise Failure
    return row.x + 1


FALLIBLE = [("12 / {}.x", quotient), ("{}.s::int", number), ("({}.x + 1)", successor)]
SAFE = [("{}.k", lambda row: row.k), ("{}.id", lambda row: row.id)]
GUARDS = [("{}.x <> 0", lambda row: row.x != 0), ("{}.s < 'a'", lambda row: row.s < "a"),
          ("{}.x < 9", lambda row: row.x < 9), ("{}.k > 0", lambda row: row.k > 0),
          ("{}.k = 2", lambda row: row.k == 2)]
OPERATORS = {"=": int.__eq__, "<=": int.__le__, ">": int.__gt__}


def random_rows(rng):
    """Bad values go mostly with key 0, so that a join on the key often rejects them."""
    rows = []
    for id_ in range(rng.choice([3, 6, 12])):
        k = rng.randrange(0 if rng.random() < 0.5 else 1, 4)
        is_bad = [rng.random() < (0.6 if k == 0 else 0.05) for _ in range(2)]
        rows.append(Row(id_, k, rng.choice([0, INT_MAX]) if is_bad[0] else rng.randint(1, 6),
                        "bad" if is_bad[1] else str(rng.randint(1, 6))))
    return rows


def on_one(rng, table):
    if rng.random() < 0.4:
        sql, test = rng.choice(GUARDS)
        return Conjunct(sql.format(table), table, test)
    (sql, value), bound = rng.choice(FALLIBLE), rng.randint(2, 4)
    symbol = rng.choice(list(OPERATORS))
    return Conjunct(f"{sql.format(table)} {symbol} {bound}", table,
                    lambda row: OPERATORS[symbol](value(row), bound))


def on_two(rng, tables, operands, symbols):
    (first_sql, first), (second_sql, second) = rng.choice(operands), rng.choice(operands)
    symbol = rng.choice(symbols)
    return Conjunct(f"{first_sql.format(tables[0])} {symbol} {second_sql.format(tables[1])}",
                    tables, lambda p, q: OPERATORS[symbol](first(p), second(q)))


def random_conjuncts(rng, tables, has_fallible_keys=True):
    conjuncts = [on_one(rng, rng.choice(tables)) for _ in range(rng.randint(2, 3))]
    for pair in itertools.pairwise(tables):
        conjuncts.append(on_two(rng, pair, SAFE[:1], ["=", "=", "<="]))
        if rng.random() < 0.4:
            symbols = ["=", "=", ">"] if has_fallible_keys else [">"]
            conjuncts.append(on_two(rng, pair, FALLIBLE + SAFE, symbols))
    # Two tests of one operand may contradict each other, and so reject a row without computing it.
    operands = [sql.format(table) for sql, _ in FALLIBLE for table in tables]
    if any(spell(conjuncts).count(operand) > 1 for operand in operands):
        return random_conjuncts(rng, tables, has_fallible_keys)
    rng.shuffle(conjuncts)
    return conjuncts


def spell(conjuncts):
    return " AND ".join(conjunct.sql for conjunct in conjuncts) or "true"


def passes(conjuncts, **rows):
    has_failed = False
    for conjunct in conjuncts:
        try:
            if not conjunct.test(*(rows[table] for table in conjunct.tables)):
                return False
        except Failure:
            has_failed = True
    if has_failed:
        raise Failure
    return True


def matches(conjuncts, a, data):
    return [b for b in data["b"] if passes(conjuncts, a=a, b=b)]


def inner_join(rng, data):
    tables = rng.choice(["a", "ab", "ab", "abc"])
    conjuncts = random_conjuncts(rng, tables, has_fallible_keys=len(tables) < 3)
    rest, source = list(conjuncts), "a"
    for count, table in enumerate(tables[1:], 2):
        early = [c for c in rest if set(c.tables) <= set(tables[:count]) and rng.random() < 0.6]
        rest = [c for c in rest if c not in early]
        source += f" JOIN {table} ON {spell(early)}"
    ids = ", ".join(f"{table}.id" for table in tables)
    return Query(f"SELECT {ids} FROM {source} WHERE {spell(rest)}", lambda: [
        tuple(row.id for row in rows) for rows in itertools.product(*map(data.get, tables))
        if passes(conjuncts, **dict(zip(tables, rows)))])


def left_join(rng, data):
    conjuncts = random_conjuncts(rng, "ab")
    return Query(f"SELECT a.id, b.id FROM a LEFT JOIN b ON {spell(conjuncts)}", lambda: [
        (a.id, b and b.id) for a in data["a"] for b in matches(conjuncts, a, data) or [None]])


def within_expression(rng, data):
    conjuncts = random_conjuncts(rng, "a")
    sql = rng.choice(["SELECT count(*) FILTER (WHERE {}) FROM a",
                      "SELECT count(CASE WHEN {} THEN 1 END) FROM a",
                      "SELECT count(*) FROM (SELECT FROM a GROUP BY id, k, x, s HAVING {}) g"])
    return Query(sql.format(spell(conjuncts)),
                 lambda: [(sum(passes(conjuncts, a=a) for a in data["a"]),)])


def correlated_subquery(rng, data):
    conjuncts = random_conjuncts(rng, "ab")
    where, (value_sql, value) = spell(conjuncts), rng.choice(FALLIBLE + SAFE)
    subquery, result = rng.choice([
        (f"(SELECT count(*) FROM b WHERE {where})", len),
        (f"(SELECT max({value_sql.format('b')}) FROM b WHERE {where})",
         lambda rows: max(map(value, rows), default=None)),
        (f"(SELECT {value_sql.format('b')} FROM b WHERE {where} ORDER BY b.id DESC LIMIT 1)",
         lambda rows: [None, *map(value, rows)][-1]),
        (f"(EXISTS (SELECT FROM b WHERE {where}))::int", lambda rows: int(bool(rows)))])
    guard_sql, guard = rng.choice(GUARDS)
    guard_sql = guard_sql.format("a")
    sql = rng.choice([
        f"SELECT a.id, {subquery} FROM a WHERE {guard_sql}",
        f"SELECT a.id, v FROM a, LATERAL (SELECT {subquery} AS v) l WHERE {guard_sql}",
        f"SELECT * FROM (SELECT a.id, CASE WHEN {guard_sql} THEN {subquery} ELSE -1 END AS v FROM a"
        " OFFSET 0) g WHERE v IS DISTINCT FROM -1"])
    return Query(sql, lambda: [(a.id, result(matches(conjuncts, a, data)))
                               for a in data["a"] if guard(a)],
                 may_stop_early="EXISTS" in subquery or "LIMIT" in subquery)


VIEWS = [
    ("SELECT * FROM a WHERE k > 0", lambda a, others: a.k > 0),
    ("SELECT * FROM a WHERE NOT EXISTS (SELECT FROM c WHERE c.id = a.k AND c.id < 2)",
     lambda a, others: not any(c.id == a.k and c.id < 2 for c in others)),
    ("SELECT a.* FROM a JOIN c ON c.id = a.k AND c.id > 0",
     lambda a, others: any(c.id == a.k and c.id > 0 for c in others)),
    ("SELECT * FROM a GROUP BY id, k, x, s HAVING max(k) > 0", lambda a, others: a.k > 0),
]


def through_view(rng, data):
    """Any other query, reading `a` through a view that hides some of its rows."""
    index = rng.randrange(len(VIEWS))
    visible = [a for a in data["a"] if VIEWS[index][1](a, data["c"])]
    query = rng.choice(SHAPES)(rng, {**data, "a": visible})
    return query._replace(sql=query.sql.replace("FROM a", f"FROM v{index} a"))


SHAPES = [inner_join, inner_join, left_join, within_expression, correlated_subquery,
          correlated_subquery]


def check_query(cursor, setting, query):
    """Returns whether the query had an answer."""
    try:
        expected = sorted((tuple(None if value is None else str(value) for value in row)
                           for row in query.rows()), key=str)
    except Failure:
        expected = "an error"
    try:
        cursor.execute(f"RESET ALL; SET {setting}; {query.sql}")
        actual = sorted(cursor.fetchall(), key=str)
    except psycopg2.Error as error:
        actual = "an error" if error.pgcode in DATA_ERRORS else str(error)
    stopped_early = query.may_stop_early and expected == "an error" and isinstance(actual, list)
    if actual != expected and not stopped_early:
        raise AssertionError(f"SET {setting}; {query.sql}\nexpected {expected}\nactual {actual}")
    return expected != "an error"


def check_seed(cursor, seed):
    rng = random.Random(seed)
    data = {table: random_rows(rng) for table in "abc"}
    cursor.execute("RESET ALL; DROP TABLE IF EXISTS a, b, c CASCADE")
    for table, rows in data.items():
        values = ", ".join(str(tuple(row)) for row in rows)
        cursor.execute(f"CREATE TABLE {table} (id int, k int, x int, s text);"
                       f" INSERT INTO {table} VALUES {values}")
    for index, (sql, _) in enumerate(VIEWS):
        cursor.execute(f"CREATE VIEW v{index} WITH (security_barrier = {rng.random() < 0.5})"
                       f" AS {sql}")
    if rng.random() < 0.5:
        cursor.execute("CHECKPOINT")
    return [check_query(cursor, rng.choice(SETTINGS),
                        rng.choice(SHAPES + [through_view] * 3)(rng, data)) for _ in range(20)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=30)
    arguments = parser.parse_args()
    answered = []
    with AsofServer(arguments.binary, "--debug-block-rows", "8") as server:
        cursor = server.connect().cursor()
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            try:
                answered += check_seed(cursor, seed)
            except AssertionError as error:
                sys.exit(f"--first-seed {seed} fails:\n{error}\n{server.log()}")
    print(f"{len(answered)} passed, of which {answered.count(False)} must raise an error")


if __name__ == "__main__":
    main()

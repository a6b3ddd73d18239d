#!/usr/bin/python3
"""Compares ASOF joins with PostgreSQL's LATERAL on tables that are stored by key, and on tables
with so many keys that many workers divide the carry into stripes."""

import random
import sys

import beside_postgres
from beside_postgres import sorted_rows

KEY_TYPES = {"int": "{}", "bigint": "{} * 1000000007::bigint", "text": "'key ' || {}"}
# For each comparison, the order in which the best match comes first.
ORDERS = {">=": "r.t DESC", ">": "r.t DESC", "<=": "r.t", "<": "r.t",
          "<->": "abs(r.t - l.t), r.t"}
LAYOUTS = {
    "by key": lambda rng: lambda key, time: (key, time),
    "by key, descending": lambda rng: lambda key, time: (-key, time),
    "by key in batches": lambda rng: lambda key, time: (time // 1000, key, time),
    "by key, late": lambda rng: lambda key, time: (key, time + rng.randrange(40)),
    "by key alone": lambda rng: lambda key, time: (key, rng.random()),
    "by time": lambda rng: lambda key, time: time}


def table_statements(rng, name, key_type, key_count, layout):
    pairs = [(int(key_count * rng.random() ** 3) + rng.randrange(2), rng.randrange(3000))
             for _ in range(rng.choice([400, 2500]))]
    order = LAYOUTS[layout](rng)
    pairs.sort(key=lambda pair: order(*pair))
    values = ", ".join(f"({n}, {'NULL::int' if key == 3 else key}, {time})"
                       for n, (key, time) in enumerate(pairs))
    yield f"CREATE TABLE {name} (n int, k {key_type}, b int, t int, note text)"
    yield (f"INSERT INTO {name} SELECT n, {KEY_TYPES[key_type].format('k')}, k % 2, t,"
           f" nullif(repeat('note', n % 5), '') FROM (VALUES {values}) v (n, k, t) ORDER BY n")
    yield "CHECKPOINT"
    if rng.random() < 0.4:
        yield f"UPDATE {name} SET note = 'corrected' WHERE n % 101 = 0"
        yield f"UPDATE {name} SET t = t + 7 WHERE n % 331 = 0"
        yield f"DELETE FROM {name} WHERE n % 13 = 0"
        yield f"INSERT INTO {name} SELECT n + 10000, k, b, t, 'late' FROM {name} WHERE n % 499 = 1"
        yield rng.choice(["CHECKPOINT", "VACUUM", "SELECT 1"])


def random_queries(rng):
    """The join, and the same question in standard SQL."""
    comparison = rng.choice(list(ORDERS))
    on = rng.choice(["l.k = r.k", "l.k = r.k", "l.k = r.k AND l.b = r.b",
                     "l.k = r.k AND r.n % 4 > 0"])
    tolerance = rng.choice([None, None, 30])
    kind = rng.choice(["LEFT", "LEFT", "INNER"])
    select = "SELECT l.n, l.note, r.n, r.t, r.note FROM l"
    where = "WHERE " + rng.choice(["true", "true", "l.n % 3 = 0", "l.t BETWEEN 500 AND 2000"])
    bounds = [*([] if comparison == "<->" else [f"l.t {comparison} r.t"]),
              *([f"abs(l.t - r.t) <= {tolerance}"] if tolerance else [])]
    return (f"{select} ASOF {kind} JOIN r ON {on} AND l.t {comparison} r.t"
            f"{f' TOLERANCE {tolerance}' if tolerance else ''} {where}",
            f"{select} {kind} JOIN LATERAL (SELECT * FROM r WHERE {' AND '.join([on, *bounds])}"
            f" ORDER BY {ORDERS[comparison]}, r.n DESC LIMIT 1) r ON true {where}")


def compare(postgres, asofdb, seeds):
    by_key = 0
    for seed in seeds:
        rng = random.Random(seed)
        key_type, key_count = rng.choice(list(KEY_TYPES)), rng.choice([8, 60, 1000])
        layouts = rng.choices(list(LAYOUTS), k=2) if key_count < 1000 else ["by time"] * 2
        statements = ["DROP TABLE IF EXISTS l, r"]
        for name, layout in zip("lr", layouts):
            statements += table_statements(rng, name, key_type, key_count, layout)
        for statement in statements:
            postgres.execute(statement)
            asofdb.execute(statement)
        postgres.execute("CREATE INDEX ON r (k, t); ANALYZE r")
        for _ in range(4):
            sql, standard = random_queries(rng)
            expected = sorted_rows(postgres, standard)
            for batch_rows in (2048, 16, 3):
                asofdb.execute(f"SET debug_batch_rows = {batch_rows}")
                if (actual := sorted_rows(asofdb, sql)) != expected:
                    print(f"--seed {seed}, {layouts}, batches of {batch_rows}: {sql}\n"
                          f"{[pair for pair in zip(expected, actual) if pair[0] != pair[1]][:3]}")
                    return False
            by_key += "by key" in str(sorted_rows(asofdb, f"EXPLAIN ANALYZE {sql}"))
    print(f"{by_key} joins were sliced by key")
    return by_key > 0


if __name__ == "__main__":
    sys.exit(beside_postgres.run(__doc__, compare, 16, "--threads", "16", "--debug-block-rows",
                                 "128"))

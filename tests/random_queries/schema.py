"""Small tables with NULLs and duplicates.

Values are such that answers do not depend on the plan: floats are multiples of 1/4, so their sums
are exact, and numerics have one scale, so equal ones print alike.
"""

import random

LITERALS = {
    "int": ["0", "1", "1", "2", "2", "3", "4", "(-1)", "7"],
    "numeric": ["0.00", "1.00", "1.50", "2.00", "(-0.75)", "10.25"],
    "float": [f"{x}::float8" for x in ("0", "0.5", "1", "2", "(-1.25)", "3.75")],
    "text": [f"'{x}'::text" for x in ("", "a", "a", "b", "ab", "B", "abc", "b a")],
    "bool": ["true", "false"],
    "date": [f"date '{x}'" for x in ("2023-12-31", "2024-01-01", "2024-01-02", "2024-02-29")],
    "timestamp": [f"timestamp '2024-01-0{x}'" for x in ("1", "1 09:30", "1 09:30:01.5", "2 23:59")],
    "timestamptz": [f"timestamptz '2024-01-01 {x}'" for x in ("00:00Z", "01:30Z", "09:30+01")],
    "time": [f"time '{x}'" for x in ("00:00", "00:01:30", "09:30")],
    "interval": [f"interval '{x} minutes'" for x in (0, 1, 2, -1, 90)],
    "uuid": [f"md5('{x}')::uuid" for x in (0, 1, 2, 7)],
    "bytea": [f"'{x}'::bytea" for x in ("", "a", "\\x00ff")],
    "jsonb": [f"'{x}'::jsonb" for x in ('{"n": 1}', '{"n": 2}', '{"n": null}', "[1]", "3")],
    "array": [f"'{{{x}}}'::int[]" for x in ("", "1", "1,2", "2,NULL,1")],
}
SQL_TYPES = {kind: kind for kind in LITERALS} | {
    "numeric": "numeric(8,2)", "float": "float8", "array": "int[]"}
COMMON_KINDS = ["int", "numeric", "float", "text", "bool", "date", "timestamp"]
# Integers come up most, since joins on them find matches.
KINDS = 2 * ["int", "int", "int", "text", *COMMON_KINDS] + [*LITERALS]

# Name, kind and declaration.
COLUMNS = [
    ("id", "int", "int NOT NULL"), ("k", "int", "int"), ("n", "int", "bigint"),
    ("p", "numeric", "numeric(8,2)"), ("f", "float", "float8"), ("s", "text", "text"),
    ("b", "bool", "bool"), ("d", "date", "date"), ("ts", "timestamp", "timestamp"),
    ("tz", "timestamptz", "timestamptz"), ("t", "time", "time"), ("iv", "interval", "interval"),
    ("u", "uuid", "uuid"), ("y", "bytea", "bytea"), ("j", "jsonb", "jsonb"),
    ("a", "array", "int[]"),
]
# The fewest and the most rows. Only t0 has a primary key.
TABLE_SIZES = {"t0": (3, 8), "t1": (4, 10), "t2": (2, 7), "t3": (0, 2)}
TABLES = ["t0", "t0", "t1", "t1", "t1", "t2", "t2", "t3"]


def table_rows(rng, table):
    rows = []
    for index in range(rng.randint(*TABLE_SIZES[table])):
        if table != "t0" and rows and rng.random() < 0.15:
            rows.append(rng.choice(rows))
            continue
        values = ["NULL" if rng.random() < 0.2 else rng.choice(LITERALS[kind])
                  for _, kind, _ in COLUMNS[1:]]
        rows.append(f"({index if table == 't0' else rng.randint(0, 5)}, {', '.join(values)})")
    return rows


def setup_statements(seed):
    rng = random.Random(seed)
    columns = ", ".join(f"{name} {declaration}" for name, _, declaration in COLUMNS)
    for table in TABLE_SIZES:
        yield f"DROP TABLE IF EXISTS {table}"
        yield f"CREATE TABLE {table} ({columns}{', PRIMARY KEY (id)' if table == 't0' else ''})"
        if rows := table_rows(rng, table):
            yield f"INSERT INTO {table} VALUES {', '.join(rows)}"

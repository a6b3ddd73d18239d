"""A large table with a history, which small tables cannot stand in for.

Its blocks have every encoding, deleted rows, and columns that were added, dropped or retyped. A
tail of recent rows lies beside them. Most batches use only some of a dictionary's entries.

Each value is made from a small integer, under the rules of schema.py. How those integers are spread
over the rows decides the encoding.
"""

import random
from dataclasses import dataclass

BLOCK_ROWS = 65536
# Fewer would all stay in the tail when a column's new type rewrites the table.
LEAST_ROWS = 9000
ENCODINGS = {"plain", "constant", "truncated", "run_length", "bit_packed", "dictionary", "decimal",
             "lz4", "zstd"}
RELATIONS = ["big", "big", "big", "parsed", "paired", "matched"]

# The integer of row i. {noise} is a pseudo-random function of i.
SAME, RUNS, RISING = "2", "i / 100 % 3000", "i / 8 % 20000"
FEW, HUNDREDS, MANY = "{noise} % 9 - 1", "{noise} % 200", "{noise} % 20000"
SPREADS = [SAME, RUNS, RISING, FEW, HUNDREDS, MANY]
UNIQUE = "i"  # too wide for the columns that queries do arithmetic on
# Which rows are not NULL: all, most, few, long runs, or none.
PRESENCES = ["true", "true", "{noise} % 10 > 0", "{noise} % 10 = 0", "i / 700 % 2 = 0", "false"]


@dataclass(frozen=True)
class LargeColumn:
    name: str
    kind: str
    declaration: str
    value: str  # of the integer {n}
    # If set, the spread of the first block, so that every encoding occurs whatever the seed.
    first_spread: str = None


WORD = "(ARRAY['', 'a', 'b', 'ab', 'B', 'abc', 'b a', 'a word that is not inline'])[({n} & 7) + 1]"
COLUMNS = [
    LargeColumn("k", "int", "int", "{n}"),
    LargeColumn("n", "int", "int", "{n}", RUNS),  # becomes bigint
    LargeColumn("short", "int", "smallint", "{n} % 100", HUNDREDS),
    LargeColumn("p", "numeric", "numeric(8,2)", "{n} * 0.25"),
    LargeColumn("wide", "numeric", "numeric(30,2)", "{n} * 0.25"),
    LargeColumn("free", "numeric", "numeric", "{n} * 0.25"),
    LargeColumn("f", "float", "float8", "{n} / 4::float8", MANY),
    LargeColumn("fine", "float", "float8", "{n} / 262144::float8"),
    LargeColumn("single", "float", "float4", "{n} % 8 / 4::float8"),
    LargeColumn("s", "text", "text", WORD),
    LargeColumn("v", "text", "varchar(40)", "'a' || {n}"),
    LargeColumn("c", "text", "char(6)", "{n}::text"),
    LargeColumn("note", "text", "text", "md5({n}::text)", UNIQUE),
    LargeColumn("raw", "text", "text",
                "CASE i % 50 WHEN 7 THEN 'deleted' WHEN 8 THEN 'skipped' ELSE {n} || '.25' END",
                RUNS),
    LargeColumn("b", "bool", "bool", "{n} % 2 = 0", SAME),
    LargeColumn("d", "date", "date", "date '2024-01-01' + {n}"),
    LargeColumn("ts", "timestamp", "timestamp", "timestamp '2024-01-01' + {n} * interval '30 min'"),
    LargeColumn("tz", "timestamptz", "timestamptz", "to_timestamp(1704067200 + {n} * 5400)"),
    LargeColumn("t", "time", "time", "time '00:00' + {n} * interval '90 s'"),
    LargeColumn("iv", "interval", "interval", "{n} * interval '1 min'", MANY),
    LargeColumn("u", "uuid", "uuid", "md5({n}::text)::uuid"),
    LargeColumn("y", "bytea", "bytea", "decode(repeat(md5({n}::text), 2), 'hex')", UNIQUE),
    LargeColumn("j", "jsonb", "jsonb", "jsonb_set('{{\"n\": 0}}', '{{n}}', to_jsonb({n}))"),
    LargeColumn("a", "array", "int[]", "string_to_array({n} || ',2', ',')::int[]"),
]
# Older blocks do not hold these, and `added` has a default there.
ADDED_COLUMNS = [
    LargeColumn("added", "text", "text DEFAULT 'a default that is not inline'", WORD),
    LargeColumn("empty", "numeric", "numeric(8,2)", "{n} * 0.25"),
]
DROPPED_COLUMN = LargeColumn("dropped", "text", "text", WORD)
KINDS_BY_NAME = {"id": "int"} | {column.name: column.kind for column in COLUMNS + ADDED_COLUMNS}

# What `parsed` has in place of a column. Its casts fail for entries of deleted and skipped rows.
CASTS = {"p": "raw::numeric(12,2)", "wide": "raw::numeric(30,2)", "free": "raw::numeric",
         "k": "raw::numeric::int", "f": "raw::float8", "j": "j::text::jsonb",
         "a": "a::text::int[]", "d": "date '2024-01-01' + raw::numeric::int"}
# A later operator then applies these, which cannot fail and so may run on unused entries too.
SAFE_STEPS = {"p": "p::numeric(14,2)", "wide": "- wide", "f": "abs(f)", "a": "a[1:2]"}


def names_of(kind):
    return [name for name, of in KINDS_BY_NAME.items() if of == kind]


def noise(rng):
    return f"(i::bigint * (i + {rng.randrange(10**6)}) * {rng.randrange(1, 10**4)} % 1000003)::int"


def value(rng, column, is_first_block):
    spread, presence = rng.choice(SPREADS), rng.choice(PRESENCES)
    if is_first_block and column.first_spread:
        spread, presence = column.first_spread, "true"
    number = (f"(CASE WHEN {presence.format(noise=noise(rng))} "
              f"THEN {spread.format(noise=noise(rng))} END)")
    return column.value.format(n=number)


def insert(rng, columns, first, last):
    names = ", ".join(column.name for column in columns)
    values = ", ".join(value(rng, column, first == 1) for column in columns)
    return f"INSERT INTO big (id, {names}) SELECT i, {values} " \
           f"FROM generate_series({first}, {last}) i"


def history(rng, rows):
    columns = [DROPPED_COLUMN, *COLUMNS]
    declarations = ", ".join(f"{column.name} {column.declaration}" for column in columns)
    yield f"CREATE TABLE big (id int NOT NULL, {declarations})"
    for first in range(1, rows + 1, BLOCK_ROWS):
        yield insert(rng, columns, first, min(first + BLOCK_ROWS - 1, rows))
    yield "ALTER TABLE big ALTER n TYPE bigint"
    yield "CHECKPOINT"
    yield f"ALTER TABLE big DROP {DROPPED_COLUMN.name}"
    for column in ADDED_COLUMNS:
        yield f"ALTER TABLE big ADD {column.name} {column.declaration}"
    yield insert(rng, COLUMNS + ADDED_COLUMNS, rows + 1, rows + 500)
    # Less than a quarter of a block goes, or it would be rewritten without those rows.
    start = rng.randrange(rows)
    yield f"DELETE FROM big WHERE raw = 'deleted' OR id BETWEEN {start} AND {start + 700}"
    yield f"UPDATE big SET k = short, s = NULL, empty = p WHERE id % 40 = {rng.randrange(40)}"


def derived_relations(rng, for_postgres):
    """Views for AsofDB, to be optimized with each query, and their rows for PostgreSQL."""
    casts, steps = (", ".join(f"{changed.get(name, name)} AS {name}" for name in KINDS_BY_NAME)
                    for changed in (CASTS, SAFE_STEPS))
    mixed = ", ".join(f"{rng.choice('lr')}.{name}" for name in KINDS_BY_NAME)
    # No two rows have one id, so each of these joins finds at most one match.
    key, time = rng.choice(["k", "s", "v", "free", "u"]), rng.choice(["id", "n"])
    nearest = f"r.{key} = l.{key} AND r.id < l.{time}"
    asof_join = f"ASOF LEFT JOIN big r ON {nearest}"
    if for_postgres:
        yield f"CREATE INDEX ON big ({key}, id); ANALYZE big"
        asof_join = (f"LEFT JOIN LATERAL (SELECT * FROM big r WHERE {nearest} "
                     "ORDER BY r.id DESC LIMIT 1) r ON true")
    queries = {
        "parsed": f"SELECT {steps} FROM (SELECT {casts} FROM big "
                  "WHERE raw IS DISTINCT FROM 'skipped' OFFSET 0) fenced",
        "paired": f"SELECT {mixed} FROM big l LEFT JOIN big r ON r.id = l.id + l.short",
        "matched": f"SELECT {mixed} FROM big l {asof_join}",
    }
    for name, query in queries.items():
        yield (f"CREATE MATERIALIZED VIEW {name} AS {query}; ANALYZE {name}" if for_postgres
               else f"CREATE VIEW {name} AS {query}")


def setup_statements(seed, rows, for_postgres):
    rng = random.Random(seed)
    yield "DROP TABLE IF EXISTS big CASCADE"
    yield from (sql for sql in history(rng, rows) if not (for_postgres and sql == "CHECKPOINT"))
    yield from derived_relations(rng, for_postgres)


def check_storage(cursor):
    """Fails unless AsofDB holds the table in the forms that it is meant to test."""
    cursor.execute("SELECT DISTINCT encoding FROM asofdb_blocks "
                   "WHERE table_name = 'big' AND deleted_rows > 0")
    if missing := ENCODINGS - {encoding for encoding, in cursor}:
        raise RuntimeError(f"no block with deleted rows has the encodings {sorted(missing)}")
    cursor.execute("SELECT count(*) > (SELECT sum(row_count - deleted_rows) FROM asofdb_blocks "
                   "WHERE table_name = 'big' AND column_name = 'id') FROM big")
    if cursor.fetchone() != ("t",):
        raise RuntimeError("the table has no tail")

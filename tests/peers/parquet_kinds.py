"""Random columns of every Arrow type that Parquet holds, and what AsofDB should make of them."""

import dataclasses
import math
import uuid
from decimal import Decimal
from typing import Callable

import duckdb
import numpy
import polars
import pyarrow as arrow
import pyarrow.parquet

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclasses.dataclass(frozen=True)
class Kind:
    type: arrow.DataType
    sql_type: str
    # Takes a Random. Returns a value for pyarrow.array, and that value as to_jsonb gives it.
    draw: Callable
    # The peers that have no such type.
    lacking: frozenset = frozenset()

    def draw_or_null(self, random):
        return (None, None) if random.random() < 0.15 else self.draw(random)


def lacking(*peers):
    return frozenset(peers)


def twice(draw):
    return lambda random: (draw(random),) * 2


def integers(arrow_type, sql_type):
    limits = numpy.iinfo(str(arrow_type))
    return Kind(arrow_type, sql_type, twice(lambda random: random.choice(
        [limits.min, limits.max, random.randint(limits.min, limits.max), random.randrange(9)])))


@dataclasses.dataclass
class Digits:
    """Equals any digits that stand for this float. PostgreSQL's are not always NumPy's."""

    value: numpy.floating

    def __eq__(self, number):
        return isinstance(number, int | Decimal) and type(self.value)(str(number)) == self.value


def floats(stored, read, sql_type, without=lacking()):
    def draw(random):
        value = random.choice([numpy.frombuffer(random.randbytes(8), stored)[0], stored(0.1),
                               stored(random.choice(["nan", "inf", "-inf", "0"]))])
        if math.isfinite(value):
            return value, Digits(read(value))
        return value, "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return Kind(arrow.from_numpy_dtype(stored), sql_type, draw, without)


def decimals(precision, scale):
    def draw(random):
        limit = 10**random.randint(1, precision) - 1
        return Decimal(f"{random.choice([limit, -limit, random.randint(-limit, limit)])}e-{scale}")
    if precision > 38:
        return Kind(arrow.decimal256(precision, scale), "numeric", twice(draw),
                    lacking("polars", "duckdb"))
    return Kind(arrow.decimal128(precision, scale), "numeric", twice(draw))


def draw_text(random):
    return "".join(random.choices('ab"\\ é€𝄞\n', k=random.choice([0, 1, 2, 12, 13, 20])))


def draw_bytes(random, size):
    value = random.randbytes(size)
    return value, "\\x" + value.hex()


def draw_uuid(random):
    value = random.randbytes(16)
    return value, str(uuid.UUID(bytes=value))


def draw_date(random):
    days = random.randint(-700_000, 2_900_000)
    return days, str(numpy.datetime64(days, "D"))


def clock_text(count, unit):
    seconds, fraction = divmod(abs(count), PER_SECOND[unit])
    digits = str(PER_SECOND[unit] + fraction)[1:].rstrip("0")
    return (f"{'-' * (count < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
            f"{'.' * bool(digits)}{digits}")


def times(arrow_type):
    def draw(random):
        count = random.randrange(86400 * PER_SECOND[arrow_type.unit])
        return count, clock_text(count, arrow_type.unit)
    return Kind(arrow_type, "time without time zone", draw)


def timestamps(unit, zone=None, without=lacking()):
    def draw(random):
        count = random.randint(-9 * 10**9 * PER_SECOND[unit], 9 * 10**9 * PER_SECOND[unit])
        days, time = divmod(count, 86400 * PER_SECOND[unit])
        offset = "+00:00" if zone else ""
        return count, f"{numpy.datetime64(days, 'D')}T{clock_text(time, unit)}{offset}"
    sql_type = f"timestamp with{'' if zone else 'out'} time zone"
    return Kind(arrow.timestamp(unit, zone), sql_type, draw, without)


def durations(unit):
    def draw(random):
        count = random.randint(-10**7 * PER_SECOND[unit], 10**7 * PER_SECOND[unit])
        return count, clock_text(count, unit)
    return Kind(arrow.duration(unit), "interval", draw, lacking("duckdb"))


def unzipped(pairs):
    return [value for value, _ in pairs], [expected for _, expected in pairs]


def lists(element):
    is_array = not arrow.types.is_nested(element.type)
    return Kind(
        arrow.list_(element.type), element.sql_type + "[]" if is_array else "jsonb",
        lambda random: unzipped([element.draw_or_null(random) for _ in range(random.randrange(4))]),
        element.lacking)


def structs(**fields):
    def draw(random):
        values, expected = unzipped([kind.draw_or_null(random) for kind in fields.values()])
        return dict(zip(fields, values)), dict(zip(fields, expected))
    return Kind(arrow.struct({name: kind.type for name, kind in fields.items()}), "jsonb", draw,
                frozenset().union(*(kind.lacking for kind in fields.values())))


def maps(key, value):
    def draw(random):
        keys = list(dict.fromkeys(key.draw(random)[0] for _ in range(random.randrange(4))))
        values, expected = unzipped([value.draw_or_null(random) for _ in keys])
        return list(zip(keys, values)), dict(zip(map(str, keys), expected))
    return Kind(arrow.map_(key.type, value.type), "jsonb", draw, value.lacking | {"polars"})


INTEGER = integers(arrow.int32(), "integer")
TEXT = Kind(arrow.string(), "text", twice(draw_text))
LEAVES = [
    Kind(arrow.bool_(), "boolean", twice(lambda random: random.random() < 0.5)),
    integers(arrow.int8(), "smallint"), integers(arrow.uint8(), "smallint"),
    integers(arrow.int16(), "smallint"), integers(arrow.uint16(), "integer"),
    INTEGER, integers(arrow.uint32(), "bigint"),
    integers(arrow.int64(), "bigint"), integers(arrow.uint64(), "numeric"),
    floats(numpy.float16, numpy.float32, "real", lacking("duckdb")),
    floats(numpy.float32, numpy.float32, "real"),
    floats(numpy.float64, numpy.float64, "double precision"),
    decimals(4, 2), decimals(18, 0), decimals(38, 10), decimals(76, 30),
    TEXT, Kind(arrow.binary(), "bytea", lambda random: draw_bytes(random, random.randrange(20))),
    Kind(arrow.binary(3), "bytea", lambda random: draw_bytes(random, 3), lacking("duckdb")),
    Kind(arrow.date32(), "date", draw_date), times(arrow.time32("ms")), times(arrow.time64("us")),
    timestamps("s"), timestamps("ms", "UTC"), timestamps("us"), timestamps("us", "Asia/Tokyo"),
    timestamps("ns"), timestamps("ns", "UTC", lacking("duckdb")),
    *map(durations, PER_SECOND),
]
UUID = Kind(arrow.uuid(), "uuid", draw_uuid, lacking("polars"))


def nested(random, depth):
    """A random list, struct or map, with up to `depth` more of them below it."""
    def part():
        goes_on = depth > 0 and random.random() < 0.7
        return nested(random, depth - 1) if goes_on else random.choice(LEAVES)
    shape = random.choice([lists, structs, maps])
    if shape is structs:
        return structs(**{name: part() for name in random.sample(["a", "bb", "é", "Z z"], 2)})
    return lists(part()) if shape is lists else maps(random.choice([INTEGER, TEXT]), part())


def all_kinds(random, peer):
    kinds = [*LEAVES, UUID, *map(lists, LEAVES), *(nested(random, 3) for _ in range(25))]
    return {f"c{i}": kind for i, kind in enumerate(kinds) if peer not in kind.lacking}


def draw_table(random, kinds, rows):
    """An Arrow table, and its columns as to_jsonb gives them."""
    columns, expected = {}, {}
    for name, kind in kinds.items():
        values, expected[name] = unzipped([kind.draw_or_null(random) for _ in range(rows)])
        columns[name] = arrow.array(values, kind.type)
    return arrow.table(columns), expected


def write_with_duckdb(table, path, options="FORMAT parquet"):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("source", table)
        connection.execute(f"COPY source TO '{path}' ({options})")


def read_with_duckdb(path):
    with duckdb.connect(config={"threads": 1}) as connection:
        return connection.read_parquet(str(path)).to_arrow_table()


READERS = {
    "pyarrow": pyarrow.parquet.read_table,
    "polars": lambda path: polars.read_parquet(path).to_arrow(),
    "duckdb": read_with_duckdb,
}

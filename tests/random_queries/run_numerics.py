#!/usr/bin/python3
"""Compares AsofDB with PostgreSQL on random numbers: every digit of a result, or its SQLSTATE.

The values crowd around the lengths at which a numeric changes its representation.
"""

import argparse
import random
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "sql"))

from postgres_server import postgres_server  # noqa: E402
from run_random import ask, difference  # noqa: E402
from servers import AsofServer, PostgresDatabase  # noqa: E402

SEEDS_PER_TABLE = 50
ROWS = 12
LENGTHS = [1, 1, 2, 3, 5, 9, 17, 18, 19, 20, 23, 24, 25, 36, 37, 38, 39, 40, 77, 150]
DECLARED = [(15, 2), (18, 0), (18, 6), (19, 4), (30, -5), (38, 0), (38, 10), (38, 38), (50, 18),
            (78, 0), (5, 45)]
PLAIN_COLUMNS = ["p", "q"]
COLUMNS = PLAIN_COLUMNS * 3 + [f"d{i}" for i in range(len(DECLARED))]
AGGREGATES = ["sum", "sum", "avg", "min", "max", "var_pop", "var_samp", "stddev_samp"]


def digits(rng, length):
    style = rng.randrange(6)
    if style == 0:
        return "9" * length
    if style == 1:
        return rng.choice("15") + "0" * (length - 1)
    return "".join(rng.choices("0123456789", k=length))


def decimal(rng, length, scale):
    return f"{rng.choice(['', '-'])}{digits(rng, length)}e{-scale}"


def plain_value(rng):
    if rng.random() < 0.05:
        return rng.choice(["NaN", "Infinity", "-Infinity", "0", "0.000"])
    return decimal(rng, rng.choice(LENGTHS), rng.choice([0, 0, 2, 2, -3, *LENGTHS]))


def declared_value(rng, precision, scale):
    if rng.random() < 0.02:
        return "NaN"
    return decimal(rng, min(rng.choice([precision, *LENGTHS]), precision), scale)


def table_statements(rng):
    columns = [f"{name} numeric" for name in PLAIN_COLUMNS]
    columns += [f"d{i} numeric{modifier}" for i, modifier in enumerate(DECLARED)]
    rows = []
    for row in range(ROWS):
        values = [plain_value(rng) for _ in PLAIN_COLUMNS]
        values += [declared_value(rng, *modifier) for modifier in DECLARED]
        literals = ["NULL" if rng.random() < 0.05 else f"'{value}'" for value in values]
        rows.append(f"({row}, {', '.join(literals)})")
    return (f"DROP TABLE IF EXISTS n; CREATE TABLE n (id int, {', '.join(columns)}); "
            f"INSERT INTO n VALUES {', '.join(rows)}")


def expression(rng, depth=2):
    if depth == 0:
        return rng.choice(COLUMNS) if rng.random() < 0.85 else f"'{plain_value(rng)}'::numeric"
    a, b = (expression(rng, rng.randrange(depth)) for _ in range(2))
    places = rng.choice([-40, -3, 0, 1, 2, 17, 20, 39, 60])
    return rng.choice([
        f"({a} + {b})", f"({a} - {b})", f"({a} * {b})", f"({a} * {b})", f"({a} / nullif({b}, 0))",
        f"({a} % nullif({b}, 0))", f"div({a}, nullif({b}, 0))", f"(-{a})", f"abs({a})",
        f"round({a}, {places})", f"trunc({a}, {places})", f"ceil({a})", f"floor({a})",
        f"trim_scale({a})", f"gcd({a}, {b})", f"lcm({a}, {b})", f"sqrt(abs({a}))",
        f"({a})::numeric(1000, {places})", f"({a} * id)",
        f"CASE WHEN {a} < {b} THEN {a} ELSE {b} END"])


def transcendental(rng):
    a, b = (f"nullif(abs({expression(rng, 0)}), 0)" for _ in range(2))
    return rng.choice([f"ln({a})", f"log({a})", f"log(nullif({a}, 1), {b})", f"exp({a} % 900)",
                       f"exp(-{a} - 1)", f"power({a}, id - 4)", f"power({a}, {b} % 7)"])


def conversion(rng):
    a, b = expression(rng, 1), expression(rng, 0)
    return rng.choice([f"({a})::float8", f"({a})::float8::numeric", f"({a} % 1e18)::bigint",
                       f"({a})::numeric{rng.choice(DECLARED)}", f"to_jsonb({a})",
                       f"ARRAY[{a}, {b}]", f"scale({a})", f"{a} = {b}", f"{a} >= {b}",
                       f"to_char({a}, '9.999EEEE')"])


def picture(rng):
    whole = rng.choice(["9", "999", "0999", "9,999", "990", "9" * 17, "9" * 45])
    fraction = rng.choice(["", ".", ".9", ".99", ".00", "D909", "." + "9" * 18, "V99"])
    before, after = rng.choice([("", ""), ("", ""), ("S", ""), ("", "S"), ("", "MI"), ("MI", ""),
                                ("", "PR"), ("SG", "")])
    return "'" + rng.choice(["", "FM"]) + before + whole + fraction + after + rng.choice(
        ["", '" kg"']) + "'"


def formatted(rng):
    number = rng.choice([*PLAIN_COLUMNS, "d0", "d2"])
    form = picture(rng)
    return rng.choice([f"to_char({number}, {form})", f"to_char({number}::float8, {form})",
                       f"to_char(d0::float4, {form})",
                       f"to_number(to_char(abs(d0) % 9 * 111 + 1, {form}), {form})"])


def in_degrees(rng):
    angle = f"(id * {rng.choice([15, -45, 90, rng.uniform(-99, 99)])})::float8"
    ratio = f"(id - 6)::float8 / {rng.choice([6, 8, rng.uniform(6, 20)])}"
    return (f"sind({angle}), cosd({angle}), tand({angle}), cotd({angle}), asind({ratio}), "
            f"acosd({ratio}), atand({ratio}), atan2d({ratio}, {angle})")


def range_window(rng):
    def bound():
        offset = rng.choice(["Infinity", "0", plain_value(rng).lstrip("-")])
        return f"'{offset}' {rng.choice(['PRECEDING', 'FOLLOWING'])}"
    key = rng.choice(COLUMNS) + rng.choice(["", "", "::float8"]) + rng.choice(["", " DESC"])
    return f"count(*) OVER (ORDER BY {key} RANGE BETWEEN {bound()} AND {bound()})"


def query(rng):
    value = expression(rng)
    aggregate = rng.choice(AGGREGATES)
    # Of equal values with different scales, either may be the least or the greatest.
    total = f"{aggregate}(trim_scale({value}))" if aggregate in ("min", "max") else (
        f"{aggregate}({value})")
    output = rng.choice([
        value, value, value, transcendental(rng), conversion(rng), formatted(rng), formatted(rng),
        in_degrees(rng), range_window(rng), f"dense_rank() OVER (ORDER BY {value})",
        f"{total} OVER (ORDER BY id)"])
    return rng.choice([f"SELECT id, {output} FROM n"] * 5 + [
        f"SELECT id % 3, {total}, count(DISTINCT {value}) FROM n GROUP BY 1"])


def compare(postgres, asofdb, sql):
    """The description of a difference, or None."""
    expected, actual = ask(postgres, sql, False), ask(asofdb, sql, False)
    if expected.error:
        is_same = actual.error and actual.error.split()[0] == expected.error.split()[0]
        return None if is_same else f"expected {expected.error}, got {actual.error or 'rows'}"
    found = difference(expected, actual)
    return found and found[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the asofdb to test")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many seeds")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    arguments = parser.parse_args()
    differences = 0
    with (postgres_server(arguments.postgres_port) as port, PostgresDatabase(port) as postgres,
          AsofServer(arguments.binary) as server):
        connections = postgres.connect(), server.connect()
        for seed in range(arguments.seed, arguments.seed + arguments.count):
            if seed == arguments.seed or seed % SEEDS_PER_TABLE == 0:
                statements = table_statements(random.Random(f"table {seed // SEEDS_PER_TABLE}"))
                for connection in connections:
                    connection.cursor().execute(statements)
            sql = query(random.Random(seed))
            if found := compare(*connections, sql):
                print(f"--seed {seed} --count 1\n{sql}\n{found}\n", flush=True)
                differences += 1
    print(f"{arguments.count} compared, {differences} differ")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())

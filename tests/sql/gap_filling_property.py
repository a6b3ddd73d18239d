#!/usr/bin/python3
"""Random gap filling against its plain spelling: the groups of time_bucket, joined to a grid from
generate_series. The values of locf and interpolate are worked out here, in exact fractions."""

import argparse
import math
import random
import sys
from collections import namedtuple
from fractions import Fraction

from servers import AsofServer

# `at` makes the nth time of a lattice, which holds every bucket's start or a time in each bucket.
# `number` gives a time as an integer. `reach` is more steps than any bucket takes.
Axis = namedtuple("Axis", "type at number widths zones reach")
STEPS = 120
SETTINGS = ["debug_batch_rows = 2048", "debug_batch_rows = 1", "debug_batch_rows = 3",
            "enable_optimizer = off", "debug_force_spill = on; SET debug_batch_rows = 2"]


def integers(name):
    return Axis(name, f"({{}} - 50)::{name}", "{}", [f"{n}::{name}" for n in (1, 3, 7)], [None], 8)


def times(name, first, step, widths, zones, reach):
    return Axis(name, f"('{first}'::{name} + {{}} * interval '{step}')::{name}",
                "epoch_ns({}::timestamptz(9))", [f"interval '{width}'" for width in widths], zones,
                reach)


AXES = [
    integers("smallint"), integers("integer"), integers("bigint"),
    times("date", "2023-12-20", "1 day", ["1 day", "3 days", "1 week", "1 month"], [None], 32),
    times("timestamp", "1999-12-31 23:00", "1 minute", ["1 minute", "7 minutes"], [None], 8),
    times("timestamp", "2023-01-01", "7 days", ["1 month", "5 months", "1 year"], [None], 54),
    times("timestamp(9)", "2024-05-05 00:00:00.999999950", "1 ns", ["1 ns", "7 ns"], [None], 8),
    *(times(name, first, "5 minutes", ["20 minutes", "45 minutes", "1 hour", "2 hours"],
            [None, zone], 50)
      for name in ("timestamptz", "timestamptz(9)")
      for first, zone in [("2024-03-30 20:00+00", "Europe/Berlin"),
                          ("2024-11-03 01:00+00", "America/New_York"),
                          ("2024-04-06 10:00+00", "Australia/Lord_Howe"),
                          ("2024-10-05 10:00+00", "Australia/Lord_Howe")]),
    *(times("timestamptz", first, "3 hours", ["1 day", "2 days", "36 hours", "1 week"], [zone], 66)
      for first, zone in [("2011-12-24 00:00+00", "Pacific/Apia"),
                          ("2018-10-28 00:00+00", "America/Sao_Paulo"),
                          ("2024-10-27 00:00+00", "America/Havana")]),
    times("timestamptz(9)", "2023-01-01", "7 days", ["1 month", "3 months"], ["Asia/Beirut"], 16),
]


def literal(value):
    return "NULL" if value is None else repr(value)


def rounded(fraction):
    return int(math.copysign(math.floor(abs(fraction) + Fraction(1, 2)), fraction))


def on_line(left, right, time):
    if left is None or right is None or None in (left[1], right[1]):
        return None
    if not left[0] <= time <= right[0]:
        return None
    return left[1] + Fraction((right[1] - left[1]) * (time - left[0]), right[0] - left[0])


def filled_series(grid, groups, seed, prev, following):
    """`groups` gives each real bucket's count and value. `prev` and `following` are points."""
    points = sorted((bucket, value) for bucket, (_, value) in groups.items())
    for bucket in sorted({*grid, *groups}):
        count, value = groups.get(bucket, (None, None))
        earlier = [point for point in points if point[0] <= bucket]
        later = [point for point in points if point[0] > bucket]
        carried = [seed] + [each for _, each in earlier]
        known = [seed] + [each for _, each in earlier if each is not None]
        if bucket in groups:
            line = value
        else:
            line = on_line(earlier[-1] if earlier else prev,
                           later[0] if later else following, bucket)
        yield (bucket, count, value, carried[-1], known[-1],
               None if line is None else rounded(line), None if line is None else float(line))


class Trial:
    def __init__(self, cursor, seed):
        self.cursor = cursor
        self.rng = rng = random.Random(seed)
        self.axis = axis = AXES[seed % len(AXES)]
        zone = rng.choice(axis.zones)
        self.arguments = f"{rng.choice(axis.widths)}, {{}}" + (f", '{zone}'" if zone else "")
        self.first, self.last = sorted(rng.sample(range(STEPS), 2))
        self.key = rng.choice(["k", "k", "upper(k)", None])
        self.having = rng.choice(["", "", "HAVING count(*) <> 2"])
        self.choose_bounds()

    def at(self, step):
        return self.axis.at.format(f"({step})")

    def bucket(self, time):
        return f"time_bucket({self.arguments.format(time)})"

    def fetch(self, sql):
        self.cursor.execute(sql)
        return self.cursor.fetchall()

    def number(self, time):
        return int(self.fetch(f"SELECT {self.axis.number.format(time)}")[0][0])

    def choose_bounds(self):
        rng, start, finish = self.rng, self.at(self.first), self.at(self.last)
        self.given, tests = "", ["true"]
        self.excludes_start = self.includes_finish = False
        if rng.random() < 0.3:
            self.given += f", start => {start}"
        else:
            self.excludes_start = rng.random() < 0.5
            tests += [f"{start} {'<' if self.excludes_start else '<='} t", f"t > {self.at(-3)}"]
        if rng.random() < 0.3:
            self.given += f", finish => {finish}"
        else:
            self.includes_finish = rng.random() < 0.5
            tests.append(f"t {'<=' if self.includes_finish else '<'} {finish}")
        self.where = " AND ".join(tests)

    def load(self):
        rng = self.rng
        rows = [f"({literal(rng.choice(['a', 'b', 'a rather long name', None]))},"
                f" {self.at(rng.randrange(STEPS))},"
                f" {literal(None if rng.random() < 0.4 else rng.randint(-20, 20))})"
                for _ in range(rng.choice([1, 4, 30, 90]))]
        self.cursor.execute(
            f"RESET ALL; DROP TABLE IF EXISTS r;"
            f" CREATE TABLE r (k text, t {self.axis.type}, v int);"
            f" INSERT INTO r VALUES {', '.join(rows)}")

    def grid(self):
        start = self.at(self.first)
        if self.excludes_start:
            is_integer = self.axis.type == "date" or self.axis.number == "{}"
            tick = "interval '1 ns'" if "(9)" in self.axis.type else "interval '1 microsecond'"
            start = f"({start} + 1)::{self.axis.type}" if is_integer else f"{start} + {tick}"
        rows = self.fetch(f"""
            SELECT DISTINCT {self.axis.number.format('b')}
            FROM generate_series({self.first}, {self.last + self.axis.reach}) n,
                 LATERAL (SELECT {self.bucket(self.at('n'))} AS b) buckets
            WHERE b >= {self.bucket(start)}
              AND b {'<=' if self.includes_finish else '<'} {self.at(self.last)}""")
        return [int(bucket) for bucket, in rows]

    def expected(self, seed, prev, following):
        series = {} if self.key else {None: {}}
        for key, bucket, count, value in self.fetch(
                f"SELECT {self.key or 'NULL::text'}, {self.axis.number.format(self.bucket('t'))},"
                f" count(*), max(v) FROM r WHERE {self.where} GROUP BY 1, 2 {self.having}"):
            series.setdefault(key, {})[int(bucket)] = int(count), value and int(value)
        points = [point and (self.number(self.at(point[0])), point[1])
                  for point in (prev, following)]
        grid = self.grid()
        return [(key, *row) for key in sorted(series, key=lambda key: (key is None, key))
                for row in filled_series(grid, series[key], seed, *points)]

    def query(self, seed, prev, following):
        seeds = "".join(f", {name} => (SELECT ({self.at(point[0])}, {point[1]}))"
                        for name, point in (("prev", prev), ("next", following)) if point)
        return f"""
            SELECT key, {self.axis.number.format('b')}, n, v, carried, known, whole, line FROM (
              SELECT time_bucket_gapfill({self.arguments.format('t')}{self.given}) AS b,
                     {self.key or 'NULL::text'} AS key, count(*) AS n, max(v) AS v,
                     locf(max(v), {literal(seed)}) AS carried,
                     locf(max(v), (SELECT {literal(seed)}::int), true) AS known,
                     interpolate(max(v){seeds}) AS whole,
                     interpolate(max(v)::float8{seeds}) AS line
              FROM r WHERE {self.where} GROUP BY 1{', 2' if self.key else ''} {self.having}) filled
            ORDER BY key, b"""

    def run(self):
        self.load()
        rng = self.rng
        seeds = [rng.choice([None, 77]), rng.choice([None, (rng.randint(-40, 10), -9)]),
                 rng.choice([None, (rng.randint(STEPS - 10, STEPS + 40), 31)])]
        expected, sql = self.expected(*seeds), self.query(*seeds)
        for setting in rng.sample(SETTINGS, 2):
            self.cursor.execute(f"RESET ALL; SET {setting}")
            rows = [(key, *(cell and int(cell) for cell in whole), line and float(line))
                    for key, *whole, line in self.fetch(sql)]
            if len(rows) != len(expected):
                raise AssertionError(f"{setting}: {sql}\n{len(rows)} rows, not {len(expected)}")
            for row, wanted in zip(rows, expected):
                is_close = row[-1] == wanted[-1] or (
                    None not in (row[-1], wanted[-1])
                    and math.isclose(row[-1], wanted[-1], rel_tol=1e-14, abs_tol=1e-15))
                if row[:-1] != wanted[:-1] or not is_close:
                    raise AssertionError(f"{setting}: {sql}\ngives {row}, not {wanted}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=4 * len(AXES))
    arguments = parser.parse_args()
    with AsofServer(arguments.binary, "--threads", "3") as server:
        cursor = server.connect().cursor()
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            try:
                Trial(cursor, seed).run()
            except Exception as error:
                sys.exit(f"--first-seed {seed} fails:\n{error}\n{server.log()}")
    print(f"{arguments.seeds} passed, 0 failed")


if __name__ == "__main__":
    main()

#!/usr/bin/python3
"""The functions for time series, as aggregates and over random frames, against their definitions
in plain Python. Then the approximate ones against their stated errors."""

import argparse
import bisect
import io
import math
import random
import statistics
import sys
from collections import namedtuple
from fractions import Fraction

from servers import AsofServer

Row = namedtuple("Row", "n k t u v w")
# `time` makes a time of the column t, whose steps last `seconds`. `half_life` is three of them.
Clock = namedtuple("Clock", "time half_life seconds")
CLOCKS = [
    Clock("'2025-03-09'::timestamptz + t * interval '1 hour'", "'3 hours'", 3600),
    Clock("'2025-01-01'::timestamp(9) + t * interval '1 ns'", "'3 ns'", 1e-9),
    Clock("t", "3", 1),
    Clock("date '2025-01-01' + t", "'72 hours'", 86400),
]
SETTINGS = ["debug_batch_rows = 2048", "debug_batch_rows = 2", "debug_force_spill = on",
            "enable_optimizer = off"]
# Each has the rows of the table, in their written order.
SOURCES = ["s", "(SELECT s.* FROM s JOIN (VALUES (2), (1), (0)) j (k) USING (k)) s",
           "(SELECT *, count(*) OVER (ORDER BY w, n DESC) FROM s) s"]
ORDERS = {"at": lambda row: (row.t is None, row.t or 0),
          "at DESC": lambda row: (row.t is not None, -(row.t or 0)),
          "u": lambda row: row.u}


def values(rows):
    return [row.v for row in rows if row.v is not None]


def in_time_order(rows):
    return sorted((row for row in rows if None not in (row.v, row.t)), key=lambda row: row.t)


def ema(series, alphas):
    average = series[0] if series else None
    for value, alpha in zip(series[1:], alphas):
        average += alpha * (value - average)
    return average


def ema_by_time(rows):
    rows = in_time_order(rows)
    return ema(values(rows), [1 - 2 ** ((a.t - b.t) / 3) for a, b in zip(rows, rows[1:])])


def weighted_avg(rows):
    rows = [row for row in rows if row.v is not None]
    weight = sum(row.w for row in rows)
    return sum(row.v * row.w for row in rows) / weight if weight else None


def time_weighted_avg(rows):
    rows = in_time_order(rows)
    if not rows or rows[0].t == rows[-1].t:
        return statistics.fmean(values(rows)) if rows else None
    return sum(a.v * (b.t - a.t) for a, b in zip(rows, rows[1:])) / (rows[-1].t - rows[0].t)


def counter_increase(rows):
    counts = values(in_time_order(rows))
    return sum(b - a if b >= a else b for a, b in zip(counts, counts[1:])) if counts else None


def counter_rate(rows, seconds):
    rows = in_time_order(rows)
    steps = rows[-1].t - rows[0].t if rows else 0
    return counter_increase(rows) / (steps * seconds) if steps else None


def quantile(numbers, fraction):
    if not numbers:
        return None
    numbers = sorted(numbers)
    position = fraction * (len(numbers) - 1)
    low, high = numbers[math.floor(position)], numbers[math.ceil(position)]
    return low + (high - low) * (position % 1)


def standardized_sum(numbers, power):
    mean = statistics.fmean(numbers)
    deviation = math.sqrt(math.fsum((x - mean) ** 2 for x in numbers) / (len(numbers) - 1))
    return math.fsum(((x - mean) / deviation) ** power for x in numbers)


def skewness(numbers):
    n = len(numbers)
    if n < 3 or len(set(numbers)) == 1:
        return None
    return n / ((n - 1) * (n - 2)) * standardized_sum(numbers, 3)


def kurtosis(numbers):
    n = len(numbers)
    if n < 4 or len(set(numbers)) == 1:
        return None
    return ((n * (n + 1) / (n - 1) * standardized_sum(numbers, 4) - 3 * (n - 1) ** 2)
            / ((n - 2) * (n - 3)))


def histogram(numbers):
    buckets = [bisect.bisect_right([0, 4, 8, 12], number) for number in numbers]
    return [buckets.count(i) for i in range(5)] if numbers else None


def aggregates(clock):
    return {
        "ema(v, 0.25)": lambda rows: ema(values(rows), [0.25] * len(rows)),
        f"ema(v, at, {clock.half_life})": ema_by_time,
        "weighted_avg(v, w)": weighted_avg,
        "time_weighted_avg(v, at)": time_weighted_avg,
        "counter_increase(v, at)": counter_increase,
        "counter_rate(v, at)": lambda rows: counter_rate(rows, clock.seconds),
        "median(v)": lambda rows: quantile(values(rows), 0.5),
        "quantile_cont(v, 0.9)": lambda rows: quantile(values(rows), 0.9),
        "approx_percentile(v, 0.3)": lambda rows: quantile(values(rows), 0.3),
        "approx_count_distinct(v)": lambda rows: len(set(values(rows))),
        "skewness(v)": lambda rows: skewness(values(rows)),
        "kurtosis(v)": lambda rows: kurtosis(values(rows)),
        "histogram(v, 0, 12, 3)": lambda rows: histogram(values(rows)),
    }


def nth(items, index, default=None):
    return items[index] if 0 <= index < len(items) else default


def neighbour(partition, place, distance):
    if distance == 0:
        return partition[place].v
    side = partition[place + 1:] if distance > 0 else reversed(partition[:place])
    return nth(values(side), abs(distance) - 1, -99)


# From the partition, the row's place in it, and its frame.
WINDOW_FUNCTIONS = {
    "lag(v, 2, -99) IGNORE NULLS": lambda rows, i, frame: neighbour(rows, i, -2),
    "lead(v, w - 1, -99 IGNORE NULLS)": lambda rows, i, frame: neighbour(rows, i, rows[i].w - 1),
    "first_value(v) IGNORE NULLS": lambda rows, i, frame: nth(values(frame), 0),
    "last_value(v) IGNORE NULLS": lambda rows, i, frame: nth(values(frame)[::-1], 0),
    "nth_value(v, 3) IGNORE NULLS": lambda rows, i, frame: nth(values(frame), 2),
    "first_value(v) RESPECT NULLS": lambda rows, i, frame: frame[0].v if frame else None,
    "quantile_cont(v, w / 4.0)": lambda rows, i, frame: quantile(values(frame), rows[i].w / 4),
}


class Frame(namedtuple("Frame", "order unit start end exclusion")):
    @classmethod
    def random(cls, rng):
        start, end = sorted(rng.choices([-40, -9, -1, 0, 0, 2, 25], k=2))
        return cls(rng.choice([*ORDERS, "at"]), rng.choice(["ROWS", "ROWS", "GROUPS"]),
                   -math.inf if rng.random() < 0.4 else start,
                   math.inf if rng.random() < 0.3 else end,
                   rng.choice(["NO OTHERS"] * 4 + ["CURRENT ROW", "GROUP", "TIES"]))

    def sql(self):
        def bound(distance):
            size = "UNBOUNDED" if math.isinf(distance) else abs(distance)
            return f"{size} {'PRECEDING' if distance < 0 else 'FOLLOWING'}"
        return (f"PARTITION BY k ORDER BY {self.order} {self.unit} BETWEEN {bound(self.start)}"
                f" AND {bound(self.end)} EXCLUDE {self.exclusion}")

    def frames(self, partition):
        keys = [ORDERS[self.order](row) for row in partition]
        groups = [sorted(set(keys)).index(key) for key in keys]
        steps = groups if self.unit == "GROUPS" else range(len(keys))

        def is_excluded(own, other):
            is_peer = keys[own] == keys[other]
            return {"NO OTHERS": False, "CURRENT ROW": own == other, "GROUP": is_peer,
                    "TIES": is_peer and own != other}[self.exclusion]
        return [[row for j, row in enumerate(partition)
                 if self.start <= steps[j] - steps[i] <= self.end and not is_excluded(i, j)]
                for i in range(len(partition))]


def is_close(actual, expected):
    if isinstance(actual, float) and expected is not None:
        return math.isclose(actual, expected, rel_tol=1e-9, abs_tol=1e-9)
    return actual == expected


def fetch_numbers(cursor):
    def parse(text):
        if text is None:
            return None
        return [int(item) for item in text[1:-1].split(",")] if text[0] == "{" else float(text)
    return [tuple(map(parse, row)) for row in cursor.fetchall()]


def load(cursor, table, rows):
    lines = ("\t".join(r"\N" if item is None else repr(item) for item in row) for row in rows)
    cursor.copy_expert(f"COPY {table} FROM STDIN", io.StringIO("\n".join(lines)))


class Trial:
    def __init__(self, cursor, seed):
        self.cursor = cursor
        self.rng = rng = random.Random(seed)
        self.clock = CLOCKS[seed % len(CLOCKS)]
        has_time_column = seed % 3 == 0
        nulls = rng.choice([0, 0.2, 0.7])
        self.rows = [
            Row(n, rng.choice([0, 0, 0, 0, 1, 2]),
                None if rng.random() < 0.05 and not has_time_column else rng.randrange(50),
                rng.randrange(30), None if rng.random() < nulls else rng.randrange(-8, 60) / 4,
                rng.randrange(5)) for n in range(110)]
        if seed % 2 == 1:  # as ticks arrive, which spares running windows their sort
            times = sorted(row.t or 0 for row in self.rows)
            self.rows = [row._replace(t=t) for row, t in zip(self.rows, times)]
        cursor.execute("RESET ALL; DROP TABLE IF EXISTS s, raw;"
                       "CREATE TABLE raw (n int, k int, t int, u int, v float8, w int)")
        load(cursor, "raw", self.rows)
        cursor.execute(f"CREATE TABLE s AS SELECT *, {self.clock.time} AS at FROM raw")
        if has_time_column:
            cursor.execute("ALTER TABLE s ALTER at SET NOT NULL")
            cursor.execute("ALTER TABLE s SET (time_column = 'at', partition_interval ="
                           f" {10 if self.clock.time == 't' else repr('1 day')})")
            cursor.execute("VACUUM s")

    def partitions(self, order):
        return [sorted((row for row in self.rows if row.k == k), key=order)
                for k in sorted({row.k for row in self.rows})]

    def check(self, calls, rest, expected):
        for setting in SETTINGS:
            self.cursor.execute(f"RESET ALL; SET {setting}; SELECT {', '.join(calls)} {rest}")
            rows = fetch_numbers(self.cursor)
            for i, (row, wanted) in enumerate(zip(rows, expected, strict=True)):
                for call, actual, value in zip(calls, row, wanted, strict=True):
                    if not is_close(actual, value):
                        raise AssertionError(f"SET {setting}; SELECT {call} {rest}\n"
                                             f"gives {actual} in row {i}, not {value}")

    def choose_filter(self):
        if self.rng.random() < 0.7:
            return "", lambda rows: rows
        return " FILTER (WHERE n % 3 > 0)", lambda rows: [row for row in rows if row.n % 3 > 0]

    def check_groups(self):
        clause, passed = self.choose_filter()
        functions = aggregates(self.clock)
        by_alpha = functions.pop("ema(v, 0.25)")
        functions["ema(v, 0.25 ORDER BY u)"] = lambda rows: by_alpha(sorted(rows, key=ORDERS["u"]))
        expected = [[function(passed(rows)) for function in functions.values()]
                    for rows in self.partitions(lambda row: row.n)]
        self.check([call + clause for call in functions],
                   f"FROM {self.rng.choice(SOURCES)} GROUP BY k ORDER BY k", expected)

    def check_running(self):
        functions = {call: function for call, function in aggregates(self.clock).items()
                     if call.startswith(("ema", "time", "counter"))}
        for unit in ("ROWS", "GROUPS"):
            self.check_window(Frame("at", unit, -math.inf, 0, "NO OTHERS"), functions, {})

    def check_frames(self):
        self.check_window(Frame.random(self.rng), aggregates(self.clock), WINDOW_FUNCTIONS)

    def check_window(self, frame, functions, others):
        clause, passed = self.choose_filter()
        expected = {}
        for partition in self.partitions(ORDERS[frame.order]):
            for i, rows in enumerate(frame.frames(partition)):
                expected[partition[i].n] = (
                    [function(passed(rows)) for function in functions.values()]
                    + [function(partition, i, rows) for function in others.values()])
        calls = [call + clause for call in functions] + list(others)
        self.check([f"{call} OVER f" for call in calls],
                   f"FROM {self.rng.choice(SOURCES)} WINDOW f AS ({frame.sql()}) ORDER BY n",
                   [expected[row.n] for row in self.rows])


def check_long_frames(cursor, rng):
    """Long enough for SlidingRanks' tree, with values that differ only in their last bits."""
    numbers = [rng.choice([-1, 1]) * (1 + rng.randrange(5000) * 2 ** -52) for _ in range(9000)]
    cursor.execute("RESET ALL; CREATE TABLE long (n int, v float8)")
    load(cursor, "long", enumerate(numbers))
    for width in (600, 5000):
        frame, expected = [], []
        for n, number in enumerate(numbers):
            bisect.insort(frame, number)
            if n > width:
                frame.pop(bisect.bisect_left(frame, numbers[n - width - 1]))
            expected.append((quantile(frame[(len(frame) - 1) // 2:len(frame) // 2 + 1], 0.5),
                             frame[-(n % 2)]))
        for spills in ("off", "on"):
            cursor.execute(f"SET debug_force_spill = {spills};"
                           "SELECT median(v) OVER w, quantile_cont(v, n % 2) OVER w FROM long"
                           f" WINDOW w AS (ORDER BY n ROWS {width} PRECEDING) ORDER BY n")
            if fetch_numbers(cursor) != expected:
                raise AssertionError(f"quantiles of {width} rows are wrong, spilling {spills}")


def check_approximations(cursor, rng):
    skewed = {
        "lognormal": lambda: rng.lognormvariate(0, 4),
        "Pareto": lambda: rng.paretovariate(0.7),
        "Zipf": lambda: float(int(rng.paretovariate(0.25))),
        "close together": lambda: 1.7e9 + rng.expovariate(1),
        "of any size": lambda: rng.choice([-1, 1]) * 10 ** rng.uniform(-200, 200),
    }
    fractions = [0, 0.001, 0.1, 0.5, 0.9, 0.99, 0.999, 1]
    for name, draw in skewed.items():
        numbers = sorted(draw() for _ in range(20_001))
        cursor.execute("RESET ALL; DROP TABLE IF EXISTS skewed; CREATE TABLE skewed (v float8)")
        load(cursor, "skewed", ([number] for number in rng.sample(numbers, len(numbers))))
        calls = ", ".join(f"approx_percentile(v, {fraction})" for fraction in fractions)
        cursor.execute(f"SELECT approx_count_distinct(v), {calls} FROM skewed")
        distinct, *percentiles = fetch_numbers(cursor)[0]
        if abs(distinct / len(set(numbers)) - 1) > 0.03:
            raise AssertionError(f"{distinct} distinct values, {name}, not {len(set(numbers))}")
        for fraction, actual in zip(fractions, percentiles):
            exact = numbers[int(Fraction(str(fraction)) * 20_000)]
            if abs(actual - exact) > min(abs(exact) / 128, (numbers[-1] - numbers[0]) / 500):
                raise AssertionError(f"percentile {fraction}, {name}, is {actual}, not {exact}")
    cursor.execute("SELECT approx_count_distinct(n), approx_count_distinct('key ' || n), count(*)"
                   " FROM generate_series(1, 300000) n GROUP BY floor(ln(n) * 2)")
    errors = [estimate / row[2] - 1 for row in fetch_numbers(cursor) for estimate in row[:2]]
    if max(map(abs, errors)) > 0.03:
        raise AssertionError(f"distinct counts of consecutive keys are off by {errors}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=8)
    arguments = parser.parse_args()
    with AsofServer(arguments.binary, "--threads", "3") as server:
        cursor = server.connect().cursor()
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            try:
                trial = Trial(cursor, seed)
                trial.check_groups()
                trial.check_running()
                for _ in range(3):
                    trial.check_frames()
            except Exception as error:
                sys.exit(f"--first-seed {seed} fails:\n{error}\n{server.log()}")
        check_long_frames(cursor, random.Random(arguments.first_seed))
        check_approximations(cursor, random.Random(arguments.first_seed))
    print(f"{arguments.seeds} passed, 0 failed")


if __name__ == "__main__":
    main()

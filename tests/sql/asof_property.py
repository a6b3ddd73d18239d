#!/usr/bin/python3
"""Compares ASOF joins over random tables with a nested loop, under every strategy and setting."""

import argparse
import itertools
import math
import random
import sys
from collections import Counter, namedtuple
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from fractions import Fraction

from servers import AsofServer

Row = namedtuple("Row", "id a b t note")


@dataclass
class TimeType:
    """The model's times are numbers; `text` spells one, and `tolerance` a distance."""
    name: str
    text: callable
    extremes: tuple = ()
    tolerance: callable = None
    has_nearest: bool = True


def or_infinity(text):
    return lambda n: {math.inf: "infinity", -math.inf: "-infinity"}.get(n) or text(n)


def halves(n):
    return str(n / 2)


def seconds(n):
    return f"interval '{n} seconds'"


def moment(n):
    return str(datetime(2000, 1, 1) + timedelta(seconds=n))


INFINITIES = (-math.inf, math.inf)
TIME_TYPES = [
    TimeType("smallint", str, (-2**15, 2**15 - 1), str),
    TimeType("integer", str, (-2**31, 2**31 - 1), str),
    TimeType("bigint", str, (-2**63, 2**63 - 1), str),
    TimeType("float8", or_infinity(halves), INFINITIES, halves),
    TimeType("numeric(12,1)", halves, (-10**11, 10**11), halves),
    TimeType("numeric", or_infinity(halves), INFINITIES, halves),
    TimeType("date", or_infinity(lambda n: str(date(2000, 1, 1) + timedelta(n))), INFINITIES, str),
    TimeType("timestamp", or_infinity(moment), INFINITIES, seconds),
    TimeType("timestamptz", or_infinity(moment), INFINITIES, seconds),
    TimeType("interval", lambda n: f"{n} seconds", (), seconds, has_nearest=False),
    TimeType("text", lambda n: f"a time as long text {n + 5000:05}", has_nearest=False),
]
KEY_TYPES = {"integer": str, "bigint": lambda n: str(n * 10**15), "text": lambda n: "key" * n,
             "float8": halves, "uuid": lambda n: f"{n:032x}"}
COMPARISONS = {">=": lambda a, b: a >= b, ">": lambda a, b: a > b, "<=": lambda a, b: a <= b,
               "<": lambda a, b: a < b, "<->": lambda a, b: True}
SETTINGS = [
    "enable_asof_operator = off",
    "enable_optimizer = off",
    *(f"debug_asof_strategy = {strategy}; SET debug_force_spill = {spill}"
      for strategy in ("auto", "sweep", "sort", "seek") for spill in ("off", "on")),
]


def literal(value, text=str):
    return "NULL" if value is None else f"'{text(value)}'"


def disturb(rng, values, span):
    """Makes some of the (key, time) pairs arrive late or early, and gives some a bad clock."""
    for _ in range(rng.choice([0, 0, 1, 3, 12]) if values else 0):
        key, time = values.pop(rng.randrange(len(values)))
        place = rng.choice([len(values), rng.randint(0, len(values))])
        values.insert(place, (key, rng.choice([time, time, -4 * span, 4 * span])))


def random_rows(rng, time_type):
    count = rng.choice([0, 1, 5, 40, 150, 150])
    keys, span = rng.choice([1, 3, 40]), rng.choice([3, 40, 1000])
    null_rate, extreme_rate = rng.choice([0, 0, 0.15]), rng.choice([0, 0, 0.05])

    def time():
        is_extreme = time_type.extremes and rng.random() < extreme_rate
        return rng.choice(time_type.extremes) if is_extreme else rng.randint(-span, span)

    def maybe(value, rate):
        return None if rng.random() < rate else value

    values = [(int(keys * rng.random() ** 3), time()) for _ in range(count)]
    values.sort(key=rng.choice([
        lambda v: v[1], lambda v: v[1], lambda v: v[1] + rng.random() * span / 5,
        lambda v: v[1], lambda v: v, lambda v: rng.random()]))
    disturb(rng, values, span)
    return [Row(id, maybe(key, null_rate), maybe(rng.randrange(2), null_rate), maybe(t, null_rate),
                maybe(f"note {id}" * rng.choice([1, 3]), 0.1))
            for id, (key, t) in enumerate(values)]


def fill_table(cursor, rng, name, time_type, key_type):
    """Returns the rows that the table ends up with, in its order."""
    rows = random_rows(rng, time_type)
    cursor.execute(
        f"CREATE TABLE {name} (id int, a {key_type}, b int, t {time_type.name}, note text)")
    step = rng.choice([20, 1000])
    for begin in range(0, len(rows), step):
        cursor.execute(f"INSERT INTO {name} VALUES " + ", ".join(
            f"({r.id}, {literal(r.a, KEY_TYPES[key_type])}, {literal(r.b)},"
            f" {literal(r.t, time_type.text)}, {literal(r.note)})"
            for r in rows[begin:begin + step]))
    return rows


def change_table(cursor, rng, name, rows, time_type):
    """An updated row keeps its place in written order."""
    if rng.random() < 0.3:
        cursor.execute(f"DELETE FROM {name} WHERE id % 3 = 1")
        rows = [row for row in rows if row.id % 3 != 1]
    for _ in range(rng.choice([0, 1, 2, 3]) if rows else 0):
        counts = Counter((row.a, row.t) for row in rows)
        tied = [row for row in rows if counts[row.a, row.t] > 1] or rows
        ids = {row.id for row in rng.choices(rng.choice([tied, rows]), k=rng.choice([1, 5, 50]))}
        time = rng.choice(rows).t
        column, value, text = rng.choice([("note", "updated", str)] * 2
                                         + [("t", time, time_type.text)])
        cursor.execute(f"UPDATE {name} SET {column} = {literal(value, text)}"
                       f" WHERE id IN ({', '.join(map(str, ids))})")
        rows = [row._replace(**{column: value}) if row.id in ids else row for row in rows]
    return rows


def distance(left, right):
    if left == right:
        return 0
    return math.inf if math.isinf(left) or math.isinf(right) else abs(Fraction(left - right))


class Join:
    """A random ASOF join, as SQL and as a nested loop."""

    def __init__(self, rng, time_type, left, right):
        self.op = rng.choice([op for op in COMPARISONS if op != "<->" or time_type.has_nearest])
        self.is_inner = rng.random() < 0.3
        self.tolerance = rng.choice([None, None, 0, 4, 50]) if time_type.tolerance else None
        keys = [
            (f"{left}.a = {right}.a", lambda a, b: a.a is not None and a.a == b.a),
            (f"{left}.a IS NOT DISTINCT FROM {right}.a", lambda a, b: a.a == b.a),
            (f"{right}.b = {left}.b", lambda a, b: a.b is not None and a.b == b.b),
        ]
        others = [
            (f"{left}.id % 5 <> 0", lambda a, b: a.id % 5 != 0),
            (f"{right}.id % 4 <> 0", lambda a, b: b.id % 4 != 0),
            (f"({left}.id + {right}.id) % 3 <> 0", lambda a, b: (a.id + b.id) % 3 != 0),
        ]
        self.tests = [keys[i] for i in rng.choice([[0], [0], [0], [1], [0, 2], [1, 2], []])]
        self.tests += [test for test in others if rng.random() < 0.12]
        self.kind = "ASOF INNER JOIN" if self.is_inner else "ASOF JOIN"
        conditions = [*(sql for sql, _ in self.tests), f"{left}.t {self.op} {right}.t"]
        self.on = "ON " + " AND ".join(conditions)
        if self.tolerance is not None:
            self.on += f" TOLERANCE {time_type.tolerance(self.tolerance)}"

    def match(self, left, candidates):
        """The position of the left row's match among the candidates, or None."""
        def rank(position):
            time = candidates[position].t
            is_later = time > left.t
            return distance(left.t, time), is_later, time if is_later else -time, -position

        return min((position for position, right in enumerate(candidates)
                    if self.accepts(left, right)), key=rank, default=None)

    def accepts(self, left, right):
        return (left.t is not None and right.t is not None
                and all(test(left, right) for _, test in self.tests)
                and COMPARISONS[self.op](left.t, right.t)
                and (self.tolerance is None or distance(left.t, right.t) <= self.tolerance))

    def run(self, lefts, rights):
        """Both sides are lists of tuples of rows, joined on the first row of each."""
        candidates = [right[0] for right in rights]
        matches = [(left, self.match(left[0], candidates)) for left in lefts]
        return [(left, None if position is None else rights[position])
                for left, position in matches if position is not None or not self.is_inner]


def random_query(rng, time_type, tables):
    """SQL that yields ids of l, r and s and a note, and the rows expected."""
    l, r, s = ([(row,) for row in tables[name]] for name in "lrs")  # noqa: E741
    first = Join(rng, time_type, "l", "r")
    shape = rng.choice(["plain", "plain", "chained", "nested"])
    if shape == "nested":
        inner = Join(rng, time_type, "r", "s")
        source = f"l {first.kind} (r {inner.kind} s {inner.on}) {first.on}"
        right = [(a[0], b and b[0]) for a, b in inner.run(r, s)]
        rows = [(a[0], *(b or (None, None))) for a, b in first.run(l, right)]
    else:
        # Behind a LIMIT, the join cannot read a table by slices.
        left, right = (rng.choice([name, name, f"(SELECT * FROM {name} LIMIT 999) {name}"])
                       for name in "lr")
        source = f"{left} {first.kind} {right} {first.on}"
        rows = [(a[0], b and b[0], None) for a, b in first.run(l, r)]
    if shape == "chained":
        second = Join(rng, time_type, "l", "s")
        source += f" {second.kind} s {second.on}"
        rows = [(a[0], a[1], b and b[0]) for a, b in second.run(rows, s)]
    where, keep = rng.choice([
        *[("true", lambda a, b: True)] * 3,
        ("l.b = 1", lambda a, b: a.b == 1),
        (f"l.t < '{time_type.text(2)}'", lambda a, b: a.t is not None and a.t < 2),
        (f"l.t >= '{time_type.text(2)}'", lambda a, b: a.t is not None and a.t >= 2),
        ("r.id % 2 = 0", lambda a, b: b is not None and b.id % 2 == 0),
    ])
    third = "NULL::int" if shape == "plain" else "s.id"
    return (f"SELECT l.id l, r.id r, {third} s, r.note FROM {source} WHERE {where}",
            [(a.id, b and b.id, c and c.id, b and b.note) for a, b, c in rows if keep(a, b)])


def as_text(rows):
    return [tuple(None if value is None else str(value) for value in row) for row in rows]


def check_query(cursor, rng, sql, rows, is_ordered):
    # An aggregate leaves the join free to go through time in either direction.
    checksum = sum((a + 1) * (b or 0) * ((c or 0) + 1) + len(note or "") for a, b, c, note in rows)
    summed = ("SELECT count(*), coalesce(sum((l + 1) * coalesce(r, 0) * (coalesce(s, 0) + 1)"
              f" + length(coalesce(note, ''))), 0) FROM ({sql}) joined")
    for setting in SETTINGS:
        settings = (f"RESET ALL; SET asof_require_equality = off; SET {setting};"
                    f" SET debug_batch_rows = {rng.choice([1, 1, 3, 2048])}; ")
        text, expected = rng.choice([(sql, rows), (sql, rows), (summed, [(len(rows), checksum)])])
        try:
            cursor.execute(settings + text)
        except Exception as error:
            raise AssertionError(f"{settings}{text}\n{error}") from error
        actual, expected = cursor.fetchall(), as_text(expected)
        if not is_ordered or "operator = off" in setting:
            actual, expected = sorted(actual, key=str), sorted(expected, key=str)
        if actual != expected:
            wrong = [pair for pair in itertools.zip_longest(expected, actual) if pair[0] != pair[1]]
            raise AssertionError(f"{settings}{text}\n(expected, actual): {wrong[:5]}")


def check_seed(cursor, seed):
    rng = random.Random(seed)
    time_type, key_type = rng.choice(TIME_TYPES), rng.choice(list(KEY_TYPES))
    cursor.execute("RESET ALL; DROP TABLE IF EXISTS l, r, s")
    tables = {name: fill_table(cursor, rng, name, time_type, key_type) for name in "lrs"}
    if rng.random() < 0.7:
        cursor.execute("CHECKPOINT")
    ending = rng.choice(["COMMIT", "COMMIT", "CHECKPOINT", "VACUUM", "uncommitted"])
    cursor.execute("BEGIN")
    tables = {name: change_table(cursor, rng, name, rows, time_type)
              for name, rows in tables.items()}
    if ending != "uncommitted":
        cursor.execute("COMMIT")
    if ending in ("CHECKPOINT", "VACUUM"):
        cursor.execute(ending)
    times = [row.t for row in tables["l"]]
    is_left_ordered = None not in times and times == sorted(times)
    for _ in range(3):
        sql, rows = random_query(rng, time_type, tables)
        check_query(cursor, rng, sql, rows, is_left_ordered)
    if ending == "uncommitted":
        cursor.execute("ROLLBACK")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=60)
    arguments = parser.parse_args()
    for threads, block_rows in (("1", "64"), ("4", "16")):
        flags = ["--threads", threads, "--debug-block-rows", block_rows]
        with AsofServer(arguments.binary, *flags) as server:
            cursor = server.connect().cursor()
            for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
                try:
                    check_seed(cursor, seed)
                except AssertionError as error:
                    sys.exit(f"--first-seed {seed} fails with {threads} threads:\n{error}\n"
                             + server.log())
    print(f"{arguments.seeds * 2} passed, 0 failed")


if __name__ == "__main__":
    main()

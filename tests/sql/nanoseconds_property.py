#!/usr/bin/python3
"""Compares functions, comparisons and joins of nanosecond times with a model in Python's integers.

A time is its nanoseconds from 1970. Microsecond times take part over their whole range."""

import argparse
import math
import operator
import random
import re
import sys
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from asof_property import SETTINGS, Join, Row, TimeType, as_text
from servers import AsofServer

SECOND = 10**9
DAY = 86400 * SECOND
EPOCH = datetime(1970, 1, 1)
ZONE = "America/New_York"
OPERATORS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le,
             ">": operator.gt, ">=": operator.ge}


def clock(time):
    return EPOCH + timedelta(seconds=time // SECOND)


def count(moment, fraction=0):
    return (moment - EPOCH) // timedelta(seconds=1) * SECOND + fraction


def spelled(time):
    if math.isinf(time):
        return "infinity" if time > 0 else "-infinity"
    return clock(time).isoformat(" ") + f".{time % SECOND:09}".rstrip("0").rstrip(".")


def in_year(year):
    return count(datetime(year, 1, 1))


def local(time):
    shown = clock(time).replace(tzinfo=timezone.utc).astimezone(ZoneInfo(ZONE))
    return count(shown.replace(tzinfo=None), time % SECOND)


def month_start(time, later=0):
    months = clock(time).year * 12 + clock(time).month - 1 + later
    return count(datetime(months // 12, months % 12 + 1, 1))


def plus_month(time):
    last_day = month_start(time, 2) - DAY
    return min(month_start(time, 1) + time // DAY * DAY - month_start(time), last_day) + time % DAY


def bucket(time, width, origin):
    return time - (time - origin) % width


def decimal(number, places):
    return f"{'-' * (number < 0)}{abs(number) // 10**places}.{abs(number) % 10**places:0{places}}"


MONDAY = count(datetime(2000, 1, 3))
# Of the timestamps a and b, and the interval w, which is n nanoseconds.
FUNCTIONS = {
    "a": lambda a, b, n: spelled(a),
    "to_timestamp_ns(epoch_ns(a)) AT TIME ZONE 'UTC'": lambda a, b, n: spelled(a),
    "epoch_us(a)": lambda a, b, n: a // 1000,
    "epoch_ms(a)": lambda a, b, n: a // 10**6,
    "a::timestamp": lambda a, b, n: spelled(bucket(a + 500, 1000, 0)),
    "a::timestamp(8)": lambda a, b, n: spelled(bucket(a + 5, 10, 0)),
    "a::date": lambda a, b, n: clock(a).date(),
    "a + w": lambda a, b, n: spelled(a + n),
    "a - w": lambda a, b, n: spelled(a - n),
    "a + interval '1 month'": lambda a, b, n: spelled(plus_month(a)),
    "a::timestamp + w": lambda a, b, n: spelled(bucket(a + 500, 1000, 0) + n),
    "b + (a - b)": lambda a, b, n: spelled(a),
    "b + (a - b)::text::interval(9)": lambda a, b, n: spelled(a),
    "extract(epoch FROM a - b)": lambda a, b, n: decimal(a - b, 9),
    "extract(epoch FROM age(a + w, a)) % 1": lambda a, b, n: decimal(n % SECOND, 9),
    "extract(epoch FROM a)": lambda a, b, n: decimal(a, 9),
    "extract(second FROM a)": lambda a, b, n: decimal(a % (60 * SECOND), 9),
    "extract(microsecond FROM a)": lambda a, b, n: decimal(a % (60 * SECOND), 3),
    "extract(nanosecond FROM a)": lambda a, b, n: a % (60 * SECOND),
    "extract(year FROM a)": lambda a, b, n: clock(a).year,
    "epoch_ns(w * 3)": lambda a, b, n: n * 3,
    "epoch_ns(w * 6 / 3)": lambda a, b, n: n * 2,
    "epoch_ns(justify_hours(w))": lambda a, b, n: n,
    "date_trunc('microsecond', a)": lambda a, b, n: spelled(bucket(a, 1000, 0)),
    "date_trunc('hour', a)": lambda a, b, n: spelled(bucket(a, 3600 * SECOND, 0)),
    "date_trunc('month', a)": lambda a, b, n: spelled(month_start(a)),
    "date_bin(w, a, b)": lambda a, b, n: spelled(bucket(a, n, b)),
    "time_bucket(w, a)": lambda a, b, n: spelled(bucket(a, n, MONDAY)),
    "time_bucket('1 month', a)": lambda a, b, n: spelled(month_start(a)),
    "time_bucket('1 day', a, w)": lambda a, b, n: spelled(bucket(a, DAY, n)),
    f"a AT TIME ZONE 'UTC' AT TIME ZONE '{ZONE}'": lambda a, b, n: spelled(local(a)),
    f"time_bucket('1 day', a AT TIME ZONE 'UTC', '{ZONE}') AT TIME ZONE '{ZONE}'":
        lambda a, b, n: spelled(bucket(local(a), DAY, 0)),
    f"time_bucket('250 ns', a AT TIME ZONE 'UTC', '{ZONE}') AT TIME ZONE 'UTC'":
        lambda a, b, n: spelled(bucket(a, 250, 0)),
    "to_char(a, 'FF9')": lambda a, b, n: f"{a % SECOND:09}",
    "greatest(a, b)": lambda a, b, n: spelled(max(a, b)),
}


def expect(cursor, sql, rows):
    cursor.execute(sql)
    actual, expected = cursor.fetchall(), as_text(rows)
    if actual != expected:
        wrong = [pair for pair in zip(expected, actual) if pair[0] != pair[1]]
        raise AssertionError(f"{sql}\n{len(actual)} rows of {len(expected)}; "
                             f"(expected, actual): {wrong[:5]}")


def check_functions(cursor, rng):
    def time():
        first, last = rng.choice([(1680, 2260), (1969, 1971), (1999, 2001), (2024, 2026)])
        whole = rng.randrange(in_year(first), in_year(last))
        return bucket(whole, rng.choice([1, 1, 500, SECOND, DAY]), 0) - rng.randrange(2)

    rows = [(time(), time(), rng.randint(1, 10**rng.randint(1, 16))) for _ in range(25)]
    cursor.execute("CREATE TABLE f (id int, a timestamp(9), b timestamp(9), w interval(9));"
                   "INSERT INTO f VALUES " + ", ".join(
                       f"({i}, '{spelled(a)}', '{spelled(b)}', '{n} ns')"
                       for i, (a, b, n) in enumerate(rows)))
    for sql, model in FUNCTIONS.items():
        expect(cursor, f"SELECT ({sql})::text FROM f ORDER BY id", [(model(*r),) for r in rows])


class Table:
    def __init__(self, cursor, rng, name, tick, centre):
        self.type = rng.choice(["timestamp", "timestamptz"]) + ("(9)" if tick == 1 else "")
        far = [-math.inf, math.inf, in_year(1678), in_year(2262) - tick]
        if tick > 1:
            far += [in_year(year) for year in (1, 1500, 1600, 2262, 2300, 3000, 9999)]
        far_rate = rng.choice([0, 0.2, 0.9])
        times = [rng.choice(far) if rng.random() < far_rate
                 else bucket(centre + 250 * rng.randint(-60, 60) + rng.randint(-1, 1), tick, 0)
                 for _ in range(rng.choice([4, 50]))]
        if rng.random() < 0.7:
            times.sort()
        self.rows = [Row(id, rng.randrange(2), 0, time, None) for id, time in enumerate(times)]
        cursor.execute(f"CREATE TABLE {name} (id int, a int, b int, t {self.type});"
                       f"INSERT INTO {name} VALUES " + ", ".join(
                           f"({r.id}, {r.a}, {r.b}, '{spelled(r.t)}')" for r in self.rows))

    def constant(self, rng):
        time = rng.choice(self.rows).t
        return f"'{spelled(time)}'::{self.type}", time


def check_comparisons(cursor, rng, left, right):
    for symbol, holds in OPERATORS.items():
        sql, time = right.constant(rng)
        expect(cursor, f"SELECT id FROM l WHERE t {symbol} {sql} ORDER BY id",
               [(a.id,) for a in left.rows if holds(a.t, time)])
        expect(cursor, f"SELECT count(*) FROM l JOIN r ON l.t {symbol} r.t",
               [(sum(holds(a.t, b.t) for a in left.rows for b in right.rows),)])
    spellings, times = zip(*(table.constant(rng) for table in (right, right, left)))
    expect(cursor, f"SELECT id FROM l WHERE t IN ({', '.join(spellings)}) ORDER BY id",
           [(a.id,) for a in left.rows if a.t in times])


def check_frames(cursor, rng, table):
    far, near = sorted((rng.choice([0, 1, 499, 1000, 1001, 7777]) for _ in range(2)), reverse=True)
    for frame, low, high in [(f"'{far} ns' PRECEDING AND '{near} ns' PRECEDING", -far, -near),
                             (f"'{near} ns' FOLLOWING AND '{far} ns' FOLLOWING", near, far)]:
        expect(cursor,
               f"SELECT count(*) OVER (ORDER BY t RANGE BETWEEN {frame}) FROM l ORDER BY id",
               [(sum(a.t + low <= b.t <= a.t + high for b in table.rows),) for a in table.rows])


def check_asof_join(cursor, rng, left, right):
    join = Join(rng, TimeType("", spelled), "l", "r")
    days, nanos = rng.choice([(0, 0), (0, 249), (0, 1000), (0, 1750), (1, 1), (50_000, 0), (0, -1)])
    if nanos >= 0 and rng.random() < 0.6:
        join.tolerance = days * DAY + nanos
        join.on += f" TOLERANCE '{days} days {nanos} ns'"
    pairs = join.run([(row,) for row in left.rows], [(row,) for row in right.rows])
    for setting in SETTINGS:
        expect(cursor, f"RESET ALL; SET asof_require_equality = off; SET {setting};"
                       f" SET debug_batch_rows = {rng.choice([1, 2048])};"
                       f" SELECT l.id, r.id FROM l {join.kind} r {join.on} ORDER BY l.id",
               [(a[0].id, b and b[0].id) for a, b in pairs])


def check_seed(cursor, seed):
    rng = random.Random(seed)
    cursor.execute("RESET ALL; DROP TABLE IF EXISTS f, l, r")
    check_functions(cursor, rng)
    centre = rng.choice([0, in_year(2000), in_year(2025)])
    ticks = rng.choice([(1, 1), (1, 1000), (1, 1000), (1000, 1), (1000, 1), (1000, 1000)])
    left, right = (Table(cursor, rng, name, tick, centre) for name, tick in zip("lr", ticks))
    if rng.random() < 0.7:
        cursor.execute("CHECKPOINT")
    check_comparisons(cursor, rng, left, right)
    check_frames(cursor, rng, left)
    for _ in range(3):
        check_asof_join(cursor, rng, left, right)


def check_block_skipping(cursor):
    """Each query wants about a tenth of each table, whose precisions differ."""
    for name, type_name in (("nanos", "timestamp(9)"), ("micros", "timestamp")):
        cursor.execute(f"RESET ALL; CREATE TABLE {name} AS SELECT 1 AS k,"
                       f" {type_name} '2025-01-01' + i * interval '1 second' AS t"
                       " FROM generate_series(1, 640) i; CHECKPOINT")
    for one, other, bound in (("nanos", "micros", "timestamp '2025-01-01 00:01'"),
                              ("micros", "nanos", "timestamp(9) '2025-01-01 00:01:00.0000005'")):
        few = f"(SELECT * FROM {one} WHERE t < {bound})"
        for source in (few + " r", f"{few} l ASOF JOIN {other} r USING (k, t)",
                       f"(SELECT * FROM {few} few LIMIT 5) l JOIN {other} r USING (t)"):
            cursor.execute(f"EXPLAIN ANALYZE SELECT r.t FROM {source}")
            plan = "\n".join(line for line, in cursor.fetchall())
            reads = [int(blocks) for blocks in re.findall(r"blocks read=(\d+)", plan)]
            assert reads and max(reads) <= 5, plan
        cursor.execute(f"EXPLAIN ANALYZE SELECT r.t FROM {one} ASOF JOIN {other} r USING (k, t)")
        plan = "\n".join(line for line, in cursor.fetchall())
        assert "strategy=sweep" in plan, plan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    with AsofServer(arguments.binary, "--debug-block-rows", "16") as server:
        cursor = server.connect().cursor()
        check_block_skipping(cursor)
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            try:
                check_seed(cursor, seed)
            except Exception as error:
                sys.exit(f"--first-seed {seed} fails:\n{cursor.query}\n{error!r}\n{server.log()}")
    print(f"{arguments.seeds} passed, 0 failed")


if __name__ == "__main__":
    main()

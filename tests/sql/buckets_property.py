#!/usr/bin/python3
"""Compares GROUP BY on buckets and fields of a time with PostgreSQL, on tables that are long enough
for buckets to be told from their ends and grouped in slices."""

import random
import sys
from datetime import datetime, timedelta

import beside_postgres
from beside_postgres import sorted_rows

ZONES = ["UTC", "America/New_York", "Australia/Adelaide", "Asia/Kathmandu", "America/Sao_Paulo"]
# Each lies shortly before a change of one zone's offset, or of the year, or of a number's sign.
STARTS = [datetime(2024, 3, 9, 20), datetime(2024, 11, 2, 23), datetime(2024, 4, 6, 10),
          datetime(2018, 2, 17, 22), datetime(1999, 12, 31, 20), datetime(1969, 12, 31, 21)]
BUCKETS = [
    *(f"date_trunc('{unit}', t)" for unit in ("second", "minute", "hour", "day", "week", "month")),
    *(f"extract({field} FROM t)" for field in ("minute", "hour", "dow", "day", "month", "year")),
    "date_part('hour', t)", "t::date", "date_bin('7 minutes', t, '2001-01-01 00:00:01')",
    "floor(extract(epoch FROM t) / 300) * 300", "ceil(date_part('epoch', t) / 60) * -60",
    "round(extract(epoch FROM t) / 900)", "extract(epoch FROM t)::bigint / 600",
    "to_timestamp(floor(extract(epoch FROM t) / 3600) * 3600)",
    "date_trunc('hour', t AT TIME ZONE 'America/New_York')", "(t AT TIME ZONE 'Asia/Tokyo')::date",
    "date_trunc('day', t + interval '1 month')", "date_trunc('hour', t - interval '1 day')",
    "extract(hour FROM t AT TIME ZONE 'Europe/London')", "to_char(t, 'YYYY-MM-DD HH24:MI')",
    "to_char(t, 'Dy HH12')", "to_char(t, 'MI:SS')", "n / 100", "n / -100", "n / 7 * 7", "t"]
CALLS = [
    "count(*), sum(v), min(v), max(v)", "count(DISTINCT k), count(DISTINCT v), avg(v)",
    "percentile_disc(ARRAY[0, 0.1, 0.5, 1]) WITHIN GROUP (ORDER BY v)",
    "percentile_cont(0.25) WITHIN GROUP (ORDER BY v DESC), mode() WITHIN GROUP (ORDER BY k)",
    "percentile_disc(0.9) WITHIN GROUP (ORDER BY t), count(v) FILTER (WHERE k = 'k1')",
    "md5(string_agg(k, ',' ORDER BY n))", "bool_and(v > 5), sum(v / 4.0::float8)"]
FILTERS = ["true", "true", "k <> 'k0'", "v % 3 = 0", "n BETWEEN -500 AND 4000"]


def random_rows(rng):
    start, step = rng.choice(STARTS), rng.choice([0.3, 4, 4, 40, 3000])
    jitter, odd_rate = rng.choice([0, 0, 20]), rng.choice([0, 0, 0.002])
    rows = []
    for n in range(6000):
        time = f"'{start + timedelta(seconds=step * (n + rng.uniform(0, jitter)))}+00'"
        if rng.random() < odd_rate:
            time = rng.choice(["NULL", f"'{start}+00'", "'2300-01-01+00'"])
        value = rng.choice(["NULL", 7, *[rng.randrange(-999, 999)] * 8])
        rows.append(f"({n - 1000}, {time}, 'k{int(9 * rng.random() ** 2)}', {value})")
    return rows


def table_statements(rng, is_scattered):
    yield "RESET ALL; DROP TABLE IF EXISTS r"
    yield f"CREATE TABLE r (n int, t {rng.choice(['timestamp', 'timestamptz'])}, k text, v int)"
    yield f"INSERT INTO r VALUES {', '.join(random_rows(rng))}"
    if is_scattered:  # enough rows in no order for a worker to make a grid of the buckets
        yield ("CREATE TABLE s AS SELECT n * 20 + i AS n, t + i * interval '1 ms' AS t, k, v"
               " FROM r, generate_series(0, 19) i ORDER BY (n * 7919 + i * 104729) % 6007, 1;"
               " DROP TABLE r; ALTER TABLE s RENAME TO r")
    yield "CHECKPOINT"
    if rng.random() < 0.4:
        yield "UPDATE r SET t = t + interval '3 hours', v = 1 WHERE n % 997 = 0"
        yield "DELETE FROM r WHERE n % 11 = 0"
    yield f"SET timezone = '{rng.choice(ZONES)}'"


def random_query(rng):
    keys = [rng.choice(BUCKETS), *rng.choice([[], ["k"]])]
    rng.shuffle(keys)
    return (f"SELECT {', '.join(keys)}, {rng.choice(CALLS)} FROM r WHERE {rng.choice(FILTERS)}"
            f" GROUP BY {', '.join(keys)}")


def compare(postgres, asofdb, seeds):
    sliced = 0
    for seed in seeds:
        rng = random.Random(seed)
        is_scattered = seed % 10 == 1
        for statement in table_statements(rng, is_scattered):
            postgres.execute(statement)
            asofdb.execute(statement)
        for _ in range(4 if is_scattered else 12):
            sql = random_query(rng)
            expected = sorted_rows(postgres, sql)
            # Small batches make slices, and large ones have stretches to compare the ends of.
            for batch_rows in [2048] if is_scattered else [2048, 100, 4]:
                asofdb.execute(f"SET debug_batch_rows = {batch_rows}")
                if (actual := sorted_rows(asofdb, sql)) != expected:
                    print(f"--seed {seed}, batches of {batch_rows}: {sql}\n"
                          f"only here: {sorted(set(actual) - set(expected), key=str)[:3]}\n"
                          f"only in PostgreSQL: {sorted(set(expected) - set(actual), key=str)[:3]}")
                    return False
            sliced += "slices" in str(sorted_rows(asofdb, f"EXPLAIN ANALYZE {sql}"))
    print(f"{sliced} queries were grouped in slices")
    return sliced > 0


if __name__ == "__main__":
    sys.exit(beside_postgres.run(__doc__, compare, 10, "--threads", "3", "--debug-block-rows",
                                 "256"))

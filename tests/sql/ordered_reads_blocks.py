#!/usr/bin/python3
"""Checks that reads of first and last rows touch few of a table's blocks, with and without indexes,
and also after late rows and corrections."""

import argparse
import re
import sys
from pathlib import Path

from servers import AsofServer

BLOCK_ROWS = 64
BLOCKS = 300
MAX_BLOCKS_READ = BLOCKS // 10
TIME = "timestamptz '2024-01-05 12:00+00'"

LOAD = f"""
DROP TABLE IF EXISTS t, keys CASCADE;
CREATE TABLE t AS SELECT CASE i WHEN 70 THEN 'rare' ELSE 'k' || i % 5 END AS k,
  timestamptz '2024-01-01+00' + i * interval '1 min' AS ts, i % 97 AS v
FROM generate_series(1, {BLOCKS * BLOCK_ROWS}) i;
CREATE TABLE keys AS SELECT DISTINCT k FROM t;
CREATE VIEW hours AS SELECT time_bucket('1 hour', ts) AS hour, sum(v) FROM t GROUP BY 1"""
DISORDER = f"""
INSERT INTO t VALUES ('k1', '2024-01-02 00:00:30+00', 1), ('k2', '2024-01-09 00:00:30+00', 2);
UPDATE t SET v = 0 WHERE ts IN ({TIME}, '2024-01-03+00');
DELETE FROM t WHERE ts = (SELECT max(ts) FROM t)"""

QUESTIONS = [
    "SELECT * FROM t ORDER BY ts DESC LIMIT 100",
    f"SELECT * FROM t WHERE ts < {TIME} AND v > 50 ORDER BY ts DESC LIMIT 10",
    "SELECT min(ts), max(ts), count(*) FROM t",
    f"SELECT count(*) FROM t WHERE ts >= {TIME}",
    f"SELECT v FROM t WHERE k = 'k1' AND ts <= {TIME} ORDER BY ts DESC LIMIT 1",
    "SELECT k, last(v, ts) FROM t WHERE k IN ('k1', 'k2') GROUP BY k",
    "SELECT * FROM (SELECT DISTINCT ON (k) * FROM t ORDER BY k, ts DESC) a WHERE k = 'k3'",
    "SELECT * FROM hours ORDER BY hour DESC LIMIT 3",
    f"SELECT * FROM hours WHERE hour = {TIME}",
    "SELECT sum(v) FROM t WHERE (ts AT TIME ZONE 'Asia/Tokyo')::date = '2024-01-05'",
    "SELECT sum(v) FROM t WHERE extract(epoch FROM ts) BETWEEN 1704456000 AND 1704459600"]
# Without an index, nothing tells which blocks lack the rare key.
INDEXED_QUESTIONS = [
    "SELECT v FROM t WHERE k = 'rare' ORDER BY ts DESC LIMIT 1",
    "SELECT DISTINCT ON (k) * FROM t ORDER BY k, ts DESC",
    "SELECT k, last(v, ts) FROM t GROUP BY k",
    "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY ts DESC) FROM t) a"
    " WHERE row_number <= 2",
    "SELECT k, (SELECT max(ts) FROM t WHERE t.k = keys.k) FROM keys",
    "SELECT * FROM keys, LATERAL (SELECT v FROM t WHERE t.k = keys.k ORDER BY ts DESC LIMIT 1) a",
    f"SELECT v FROM (SELECT k, {TIME} AS ts FROM keys) a ASOF JOIN t USING (k, ts)"]


def count_failures(cursor, questions):
    failures = 0
    for sql in questions:
        cursor.execute(f"EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) {sql}")
        plan = "\n".join(line for line, in cursor.fetchall())
        counts = [int(count) for count in re.findall(r"Scan t\b.* blocks read=(\d+)", plan)]
        if not counts or sum(counts) > MAX_BLOCKS_READ:
            print(f"{sql}\n{plan}\n")
            failures += 1
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the asofdb to test")
    binary = parser.parse_args().binary
    failures = 0
    with AsofServer(binary, "--threads", "2", "--debug-block-rows", str(BLOCK_ROWS)) as server:
        cursor = server.connect().cursor()
        for has_index in (False, True):
            cursor.execute(LOAD + "; CREATE INDEX ON t (k, ts)" * has_index)
            for step in ("CHECKPOINT", DISORDER):
                cursor.execute(step)
                failures += count_failures(cursor, QUESTIONS + INDEXED_QUESTIONS * has_index)
    sys.exit(f"{failures} failed" if failures else 0)


if __name__ == "__main__":
    main()

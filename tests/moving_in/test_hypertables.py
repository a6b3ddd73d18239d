"""The manual's steps for TimescaleDB, on PostgreSQL tables that inherit as its chunks do."""

import tempfile
import unittest

from moves import move_by_script, new_asofdb, new_postgres

SCHEMA = r"""
CREATE ROLE dashboard;
CREATE DATABASE app;
\connect app
CREATE TABLE devices (id int PRIMARY KEY);
CREATE TABLE conditions (
  time timestamptz, device int REFERENCES devices, celsius float8, PRIMARY KEY (device, time));
CREATE INDEX ON conditions (time DESC);
ALTER TABLE conditions ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_device ON conditions USING (device = 1);
GRANT SELECT ON conditions TO dashboard;
CREATE SCHEMA _timescaledb_internal;
CREATE TABLE _timescaledb_internal._hyper_1_1_chunk () INHERITS (conditions);
INSERT INTO devices VALUES (1), (2);
INSERT INTO _timescaledb_internal._hyper_1_1_chunk
SELECT timestamptz '2026-01-01' + n * interval '5 hours', n % 2 + 1, n
FROM generate_series(1, 20) n;
"""
USE = r"""
\connect app
SELECT * FROM conditions ORDER BY time;
SELECT indexdef FROM pg_indexes WHERE tablename = 'conditions' ORDER BY 1;
INSERT INTO conditions VALUES ('2026-02-01', 3, 0);
SET ROLE dashboard;
SELECT count(*) FROM conditions;
"""


class Hypertables(unittest.TestCase):
    def test_rows_are_copied_through_the_hypertable(self):
        original, moved = self.enterContext(new_postgres()), self.enterContext(new_asofdb())
        dump = self.enterContext(tempfile.NamedTemporaryFile()).name
        original.psql(SCHEMA)

        self.assertEqual([], move_by_script(original, moved, "--globals-only"))
        original.run("pg_dump", "-Fc", "-N", "_timescaledb*", "-f", dump, "app")
        moved.run("pg_restore", "--create", "--section=pre-data", "--section=data",
                  "-d", "postgres", dump)
        moved.psql("SELECT create_hypertable('conditions', by_range('time', interval '1 day'))",
                   "app")
        rows = original.psql("COPY (SELECT * FROM conditions) TO STDOUT", "app")
        moved.run("psql", "-X", "app", "-c", "COPY conditions FROM STDIN", stdin=rows)
        moved.run("pg_restore", "--section=post-data", "-j", "4", "-d", "app", dump)

        self.assertEqual(original.transcript(USE), moved.transcript(USE))

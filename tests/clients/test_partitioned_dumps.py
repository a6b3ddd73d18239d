"""Partitioned tables survive pg_dump in both directions, and psql describes them alike."""

import tempfile

from harness import PROGRAMS, ClientTest, Database, Restores, like_postgres, run

SCHEMA = """
CREATE SCHEMA archive;
CREATE TABLE meters (id int PRIMARY KEY, site text) PARTITION BY RANGE (id);
CREATE TABLE meters_low PARTITION OF meters FOR VALUES FROM (MINVALUE) TO (3);
CREATE TABLE meters_high PARTITION OF meters FOR VALUES FROM (3) TO (MAXVALUE);
CREATE TABLE readings (
  n serial, meter int REFERENCES meters ON DELETE CASCADE, day date, kind text,
  value float8 CONSTRAINT known CHECK (value IS NOT NULL), PRIMARY KEY (meter, day, kind)
) PARTITION BY RANGE (day);
CREATE INDEX by_value ON readings (value);
CREATE TABLE may PARTITION OF readings FOR VALUES FROM ('2026-05-01') TO ('2026-06-01')
  PARTITION BY LIST (kind);
CREATE TABLE may_power PARTITION OF may FOR VALUES IN ('power', 'it''s');
CREATE TABLE may_rest PARTITION OF may DEFAULT;
CREATE TABLE archive.april (kind text NOT NULL, day date NOT NULL, meter int NOT NULL,
  n int NOT NULL, value float8 CONSTRAINT known CHECK (value IS NOT NULL));
ALTER TABLE readings ATTACH PARTITION archive.april
  FOR VALUES FROM ('2026-04-01') TO ('2026-05-01');
CREATE TABLE names (name text) PARTITION BY LIST (lower(name));
CREATE TABLE names_a PARTITION OF names FOR VALUES IN ('a', NULL);
INSERT INTO meters SELECT i, 'site' FROM generate_series(1, 4) i;
INSERT INTO readings (meter, day, kind, value)
  SELECT i % 4 + 1, date '2026-04-25' + i, (ARRAY['power', 'gas'])[i % 2 + 1], i
  FROM generate_series(1, 12) i;
INSERT INTO names VALUES ('A'), (NULL);
"""
EXPERIENCE = r"""
\set ON_ERROR_STOP off
SELECT tableoid::regclass, * FROM readings ORDER BY n;
SELECT tableoid::regclass, * FROM names ORDER BY name;
SELECT inhrelid::regclass::text, inhparent::regclass FROM pg_inherits ORDER BY 1;
SELECT count(*) FROM pg_index WHERE NOT indisvalid;
INSERT INTO readings VALUES (0, 2, '2026-04-26', 'gas', 0); \echo :SQLSTATE
INSERT INTO readings VALUES (0, 9, '2026-05-09', 'gas', 0); \echo :SQLSTATE
INSERT INTO readings VALUES (0, 1, '2026-06-09', 'gas', 0); \echo :SQLSTATE
INSERT INTO may_rest VALUES (0, 1, '2026-05-09', 'gas', NULL); \echo :SQLSTATE
BEGIN; DELETE FROM meters WHERE id > 1; SELECT count(*) FROM readings; ROLLBACK;
"""


class PartitionedDumps(Restores, ClientTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for database in cls.asofdb, cls.postgres:
            database.psql(SCHEMA)

    def new_database(self, server):
        return Database(server.port, f"restored_{server.name}").create(self.addCleanup)

    def assert_restores(self, source, server, *options):
        target = self.new_database(server)
        with tempfile.NamedTemporaryFile() as dump:
            run(PROGRAMS / "pg_dump", "-Fc", "-f", dump.name, *options, source.url)
            run(PROGRAMS / "pg_restore", "--exit-on-error", "-j", "3", "-d", target.url, dump.name)
        self.assertEqual(self.postgres.psql(EXPERIENCE), target.psql(EXPERIENCE))

    def test_rows_can_be_loaded_through_the_root(self):
        self.assert_restores(self.postgres, self.asofdb, "--load-via-partition-root")

    @like_postgres
    def test_psql_describes_them(self, database):
        return database.psql(r"""
            \d+ readings
            \d+ may
            \d+ may_power
            \d archive.april
            \d+ names
            \d meters
            \d by_value
            \dP""")

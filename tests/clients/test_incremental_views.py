import tempfile

from harness import PROGRAMS, ClientTest, Database, run

# pg_dump sorts by name, and these names sort against the order in which they must be restored.
SCHEMA = """
CREATE SCHEMA "Old Data";
SET search_path = "Old Data";
SET TimeZone = 'Asia/Kolkata';
CREATE TABLE ticks (sym text, ts timestamptz, px numeric(8, 2))
  WITH (time_column = 'ts', partition_interval = '1 day');
CREATE TABLE z_quotes (LIKE ticks) WITH (time_column = 'ts', partition_interval = '1 day');
INSERT INTO ticks SELECT n % 2, timestamptz '2024-01-01 00:00+00' + n * interval '5 hours', n
  FROM generate_series(0, 49) n;
INSERT INTO z_quotes SELECT sym, ts - interval '1 minute', -px FROM ticks WHERE px % 3 = 0;
INSERT INTO z_quotes VALUES ('stale', '2024-01-01', -1);
INSERT INTO ticks VALUES ('stale', '2024-01-09', 1), ('stale', '2024-01-11', 2);
CREATE MATERIALIZED VIEW "Daily" WITH (incremental, retention = '500 years') AS
  SELECT sym, date_trunc('day', ts) AS day, avg(px), sum(px) FROM ticks GROUP BY 1, 2;
CREATE INDEX ON "Daily" (sym, day);
CREATE MATERIALIZED VIEW "A week" WITH (incremental) AS
  SELECT date_trunc('week', day) AS week, sum(sum) FROM "Daily" GROUP BY 1;
CREATE MATERIALIZED VIEW priced WITH (incremental) AS
  SELECT ts, t.px, q.px AS bid FROM ticks t ASOF LEFT JOIN z_quotes q USING (sym, ts);
ALTER MATERIALIZED VIEW priced RENAME TO z_priced;
"""
EXPIRE = """
SELECT drop_chunks('"Old Data".ticks', timestamptz '2024-01-05 00:00+00');
SELECT drop_chunks('"Old Data".z_quotes', timestamptz '2024-01-07 00:00+00');
"""
# Only the second is after the horizons.
LATE_ROWS = """
INSERT INTO "Old Data".ticks VALUES ('0', '2024-01-02', 7), ('0', '2024-01-10', 9);
"""
CONTENTS = """
SET search_path = "Old Data";
TABLE "Daily" ORDER BY 1, 2; TABLE "A week" ORDER BY 1; TABLE z_priced ORDER BY 1, 2;
"""
DEFINITIONS = """
SELECT view_name, horizon, history_table, awaits_restore FROM asofdb_incremental_views ORDER BY 1;
SELECT relname, reloptions FROM pg_class WHERE relnamespace = '"Old Data"'::regnamespace ORDER BY 1;
"""


class IncrementalViews(ClientTest):
    def setUp(self):
        self.source = self.new_database("source")
        self.source.psql(SCHEMA)
        before = self.source.psql(CONTENTS)
        self.source.psql(EXPIRE)
        self.assertEqual(before, self.source.psql(CONTENTS))
        self.source.psql(LATE_ROWS)
        self.target = self.new_database("target")

    def new_database(self, suffix):
        return Database(self.asofdb.port, f"{self.asofdb.name}_{suffix}").create(self.addCleanup)

    def dump(self, *flags):
        return run(PROGRAMS / "pg_dump", *flags, self.source.url)

    def assert_restored(self):
        script = CONTENTS + DEFINITIONS + LATE_ROWS + CONTENTS
        self.assertEqual(self.source.psql(script), self.target.psql(script))

    def test_plain_dump(self):
        self.target.psql(self.dump())
        self.assert_restored()

    def test_inserts_over_an_earlier_restore(self):
        self.target.psql(self.dump())
        self.target.psql(self.dump("--clean", "--column-inserts"))
        self.assert_restored()

    def test_parallel_restore(self):
        with tempfile.TemporaryDirectory() as folder:
            self.dump("--format=directory", "--jobs=2", f"--file={folder}/dump")
            run(PROGRAMS / "pg_restore", "--jobs=2", "--exit-on-error", "--dbname",
                self.target.url, f"{folder}/dump")
        self.assert_restored()

    def test_one_transaction(self):
        self.target.psql(f"BEGIN; {self.dump()} COMMIT;")
        self.assert_restored()

    def test_schema_and_data_apart(self):
        self.target.psql(self.dump("--schema-only"))
        self.assertEqual("", self.target.psql(
            "COPY (SELECT horizon FROM asofdb_incremental_views WHERE horizon > '') TO STDOUT"))
        self.target.psql(self.dump("--data-only"))
        for view in ("Daily", "A week", "z_priced"):
            self.target.psql(f'REFRESH MATERIALIZED VIEW "Old Data"."{view}"')
        self.assert_restored()

    def test_retention_waits_for_the_end_of_a_restore(self):
        self.target.psql(self.dump("--section=pre-data"))
        self.target.psql("""ALTER TABLE "Old Data".ticks SET (retention = '1 day')""")
        self.target.psql(self.dump("--section=data", '--table="Old Data".ticks') + "CHECKPOINT")
        self.target.psql(self.dump("--section=data", '--exclude-table="Old Data".ticks'))
        self.target.psql(self.dump("--section=post-data") + "CHECKPOINT")
        self.assertEqual("", self.target.psql('COPY "Old Data".ticks TO STDOUT'))
        self.assertEqual(self.source.psql(CONTENTS), self.target.psql(CONTENTS))

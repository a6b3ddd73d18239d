from harness import PROGRAMS, ClientTest, Database, like_postgres, run

VIEWS = """
CREATE MATERIALIZED VIEW volume (symbol, total) AS
  SELECT symbol_id, sum(price) FROM trades GROUP BY 1;
CREATE UNIQUE INDEX ON volume (symbol);
COMMENT ON MATERIALIZED VIEW volume IS 'by symbol';
GRANT SELECT ON volume TO PUBLIC;
CREATE VIEW ranked AS SELECT symbol, rank() OVER (ORDER BY total) FROM volume;
-- Its name sorts first, but it can only be filled last.
CREATE MATERIALIZED VIEW a_leader AS SELECT symbol FROM ranked WHERE rank = 1;
CREATE MATERIALIZED VIEW market.unfilled AS TABLE market.quotes WITH NO DATA;
"""

CONTENTS = r"""
TABLE volume ORDER BY 1; TABLE a_leader ORDER BY 1;
SELECT schemaname, matviewname, hasindexes, ispopulated FROM pg_matviews ORDER BY 1, 2;
SELECT obj_description('volume'::regclass, 'pg_class');
\d volume
\dp volume
"""


class MaterializedViews(ClientTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for database in cls.asofdb, cls.postgres:
            database.psql(VIEWS)

    @like_postgres
    def test_listing(self, database):
        return database.psql("\\dm\n\\dm market.*\n\\di volume*\n\\dt\n\\d")

    def test_describing_one_with_its_query(self):
        ours, theirs = (database.psql(r"\d+ volume").partition("View definition:")
                        for database in (self.asofdb, self.postgres))
        self.assertEqual(theirs[0], ours[0])
        query = ours[2].partition(";")[0]
        self.assertEqual(self.postgres.psql("TABLE volume ORDER BY 1"),
                         self.asofdb.psql(f"SELECT * FROM ({query}) q ORDER BY 1"))

    def test_dump_and_restore(self):
        pairs = [(self.asofdb, self.asofdb), (self.asofdb, self.postgres),
                 (self.postgres, self.asofdb)]
        for number, (source, server) in enumerate(pairs):
            with self.subTest(number):
                target = Database(server.port, f"{server.name}_{number}").create(self.addCleanup)
                target.psql(run(PROGRAMS / "pg_dump", source.url))
                self.assertEqual(self.postgres.psql(CONTENTS), target.psql(CONTENTS))

from harness import HOST, PASSWORD, ClientTest, Restores

# The rows and definitions of sample.sql, and the next value of its sequence.
CONTENTS = r"""
TABLE symbols; TABLE trades; TABLE market.quotes; TABLE every_type; TABLE large_trades;
SELECT last_value, is_called FROM symbols_id_seq;
\d symbols
\d trades
\d every_type
SELECT obj_description('symbols'::regclass, 'pg_class'), col_description('symbols'::regclass, 2);
"""


class PgDump(Restores, ClientTest):
    compared = CONTENTS


class PostgresFdw(ClientTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.asofdb.psql("""
            CREATE VIEW priced AS
            SELECT t.ts, q.bid FROM trades t ASOF JOIN market.quotes q USING (symbol_id, ts)""")
        # PostgreSQL may not be allowed to look for a client certificate in our home directory.
        cls.postgres.psql(f"""
            CREATE EXTENSION postgres_fdw;
            CREATE SERVER asofdb FOREIGN DATA WRAPPER postgres_fdw
              OPTIONS (host '{HOST}', port '{cls.asofdb.port}', dbname '{cls.asofdb.name}',
                       sslcert '/nonexistent');
            CREATE USER MAPPING FOR postgres SERVER asofdb
              OPTIONS (user 'postgres', password '{PASSWORD}');
            CREATE SCHEMA remote;
            IMPORT FOREIGN SCHEMA public FROM SERVER asofdb INTO remote""")

    def assert_same_rows(self, remote, local):
        self.assertEqual(self.postgres.psql(remote), self.postgres.psql(local))

    def test_imported_types(self):
        self.assert_same_rows("TABLE remote.every_type", "TABLE every_type")

    def test_pushed_down_filter_and_aggregate(self):
        query = ("SELECT count(*), avg(price), max(ts) FROM {}.trades"
                 " WHERE symbol_id IN (1, 3) AND price > 10.5")
        plan = self.postgres.psql("EXPLAIN VERBOSE " + query.format("remote"))
        self.assertRegex(plan, r"Remote SQL: SELECT count\(\*\).* WHERE .*ANY")
        self.assert_same_rows(query.format("remote"), query.format("public"))

    def test_remote_estimate(self):
        plan = self.postgres.psql("""
            BEGIN;
            ALTER SERVER asofdb OPTIONS (use_remote_estimate 'true');
            EXPLAIN SELECT ts FROM remote.trades;
            ROLLBACK""")
        rows = self.postgres.psql("SELECT count(*) FROM trades").split()[1]
        self.assertIn(f" rows={rows} width=8)", plan)

    def test_rescan_of_several_fetches(self):
        query = ("SELECT g, (SELECT count(*) FROM {}.trades WHERE symbol_id + 0 * random() = g)"
                 " FROM generate_series(1, 3) g")
        self.assert_same_rows("BEGIN; ALTER SERVER asofdb OPTIONS (fetch_size '1');"
                              f"{query.format('remote')}; ROLLBACK", query.format("public"))

    def test_changes_row_by_row(self):
        changes = """
            UPDATE {0}.trades SET price = price + 1 WHERE symbol_id + 0 * random() = 1;
            DELETE FROM {0}.trades USING generate_series(2, 3) g WHERE symbol_id = g;
            SELECT count(*), sum(price) FROM {0}.trades; ROLLBACK"""
        for estimates in ("false", "true"):
            begin = f"BEGIN; ALTER SERVER asofdb OPTIONS (use_remote_estimate '{estimates}');"
            self.assert_same_rows(begin + changes.format("remote"),
                                  begin + changes.format("public"))

    def test_asof_view(self):
        self.assert_same_rows("TABLE remote.priced ORDER BY ts", """
            SELECT ts, (SELECT bid FROM market.quotes q WHERE q.symbol_id = t.symbol_id
                        AND q.ts <= t.ts ORDER BY q.ts DESC LIMIT 1)
            FROM trades t ORDER BY ts""")

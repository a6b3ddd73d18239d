"""PostgreSQL has no nanoseconds, so these expect what the types promise."""

import asyncio
import datetime

import asyncpg
import psycopg

from harness import PROGRAMS, ClientTest, Database, run

EXACT = "2025-06-02 08:00:00.000001789"
SHOWN = datetime.datetime(2025, 6, 2, 8, 0, 0, 1)
CONTENTS = r"""
SET timestamp_digits = 9;
TABLE ticks; TABLE later;
\d ticks
"""


class Nanoseconds(ClientTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.asofdb.psql(f"""
            CREATE TABLE ticks (at timestamp(9) PRIMARY KEY, gap interval(9) DEFAULT '1999 ns',
                                list timestamp(8)[] DEFAULT '{{{EXACT}}}');
            INSERT INTO ticks VALUES ('{EXACT}');
            CREATE VIEW later AS SELECT at + interval '1 ns' AS at FROM ticks""")

    def test_psycopg_reads_microseconds(self):
        expected = (SHOWN, datetime.timedelta(microseconds=1), [SHOWN])
        with psycopg.connect(self.asofdb.url) as connection:
            # As JDBC sets it. Only the simple protocol takes it as a wish for nine digits.
            connection.execute("SET extra_float_digits = 3")
            for binary in (False, True):
                cursor = connection.execute("SELECT * FROM ticks WHERE at = %s", [EXACT],
                                            binary=binary)
                self.assertEqual(cursor.fetchall(), [expected])

    def test_binary_parameters_are_microseconds(self):
        async def count_later_than(time):
            connection = await asyncpg.connect(self.asofdb.url)
            try:
                return await connection.fetchval("SELECT count(*) FROM ticks WHERE at > $1", time)
            finally:
                await connection.close()

        self.assertEqual(asyncio.run(count_later_than(SHOWN)), 1)
        self.assertEqual(asyncio.run(count_later_than(SHOWN.replace(microsecond=2))), 0)

    def test_pg_dump_keeps_every_digit(self):
        expected = self.asofdb.psql(CONTENTS)
        self.assertIn(EXACT, expected)
        for number, options in enumerate([[], ["--inserts"]]):
            dump = run(PROGRAMS / "pg_dump", "-t", "ticks", "-t", "later", *options,
                       self.asofdb.url)
            target = Database(self.asofdb.port, f"restored_{number}_{self.asofdb.name}")
            target.create(self.addCleanup).psql(dump)
            self.assertEqual(target.psql(CONTENTS), expected)

"""What a restore refuses costs no table or row, and opens none."""

import unittest

from moves import HERE, move_by_script, new_asofdb, new_postgres

# A dump has no values of generated columns.
ROWS = r"""
SELECT format('SELECT %L, %s FROM ONLY %I ORDER BY n', relname,
              string_agg(attname, ', ' ORDER BY attnum), relname)
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND attnum > 0
  AND NOT attisdropped AND attname NOT IN ('doubled', 'is_secret')
GROUP BY relname ORDER BY relname \gexec
"""


def rows_shown(server, name):
    """Those that `reader` gets, or none if the query fails."""
    script = f"SET ROLE reader; SELECT n FROM {name} ORDER BY n"
    return [int(word) for word in server.run("psql", "-XAtq", stdin=script).splitlines()
            if word.isdigit()]


class Refusals(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.original = cls.enterClassContext(new_postgres())
        cls.original.psql((HERE / "refused.sql").read_text())
        cls.moved = cls.enterClassContext(new_asofdb())
        cls.complaints = "\n".join(move_by_script(cls.original, cls.moved))

    def test_each_refusal_is_named(self):
        for name in ("PL/pgSQL", "TRIGGER", "inheritance", "exclusion constraint",
                     'column "is_secret"', 'partition key of table "with_key"'):
            self.assertIn(name, self.complaints)

    def test_no_table_or_row_is_lost(self):
        self.assertEqual(self.original.psql(ROWS), self.moved.psql(ROWS))

    def test_nor_from_a_dump_of_inserts(self):
        for options in ["--inserts"], ["--rows-per-insert=3"], ["--column-inserts"]:
            with self.subTest(options), new_asofdb() as moved:
                moved.restore(self.original.run("pg_dump", *options))
                self.assertEqual(self.original.psql(ROWS), moved.psql(ROWS))

    def test_nor_when_loaded_through_the_root(self):
        query = "SELECT n FROM with_key ORDER BY n"
        with new_asofdb() as moved:
            move_by_script(self.original, moved, "--load-via-partition-root")
            self.assertEqual(self.original.psql(query), moved.psql(query))

    def test_nothing_becomes_readable(self):
        names = self.original.psql(
            "COPY (SELECT relname FROM pg_class WHERE relname ~ '^shown_') TO STDOUT").split()
        self.assertTrue(names)
        for name in names:
            with self.subTest(name):
                self.assertEqual([1, 2], rows_shown(self.original, name))
                self.assertLessEqual(set(rows_shown(self.moved, name)), {1, 2})

    def test_views_and_policies_work_again_once_the_parent_has_all_rows(self):
        names = "shown_by_parent", "shown_by_definer", "shown_restrictive_parent"
        with new_asofdb() as moved:
            move_by_script(self.original, moved)
            moved.psql("""INSERT INTO banned SELECT n FROM ONLY banned_lately;
                          INSERT INTO banned SELECT n FROM banned_today;
                          DROP TABLE banned_today, banned_lately""")
            for name in names:
                self.assertEqual(rows_shown(self.original, name), rows_shown(moved, name))

"""Two applications move from PostgreSQL to AsofDB and on, and neither can tell.

NAME.sql makes and fills each one's database, and NAME_use.sql is what its roles then do.
"""

import difflib
import unittest

from moves import HERE, move_by_script, move_in_parallel, new_asofdb, new_postgres

APPLICATIONS = "metering", "trading"


def contents(server):
    script = (HERE / "contents.sql").read_text()
    return "".join(server.psql(script, name) for name in APPLICATIONS)


def experience(server):
    """What the server holds, what each role sees and may do, and what it holds after that."""
    before = contents(server)
    uses = [server.transcript((HERE / f"{name}_use.sql").read_text()) for name in APPLICATIONS]
    return "".join([before, *uses, contents(server)]).splitlines()


class Applications(unittest.TestCase):
    def assert_alike(self, expected, actual):
        if expected != actual:
            lines = difflib.unified_diff(expected, actual, "original", "moved", lineterm="", n=2)
            self.fail("\n".join(list(lines)[:200]))

    def assert_moves(self, move):
        original, back = self.enterContext(new_postgres()), self.enterContext(new_postgres())
        moved, again = self.enterContext(new_asofdb()), self.enterContext(new_asofdb())
        for name in APPLICATIONS:
            original.psql((HERE / f"{name}.sql").read_text())
        self.assertEqual([], move(original, moved))
        self.assertEqual([], move(moved, back))
        self.assertEqual([], move(moved, again))
        expected = experience(original)
        # A misspelled statement would fail alike everywhere.
        self.assertNotRegex("\n".join(expected), "ERROR: +42(601|703|883|P01)")
        for name, server in ("AsofDB", moved), ("the way back", back), ("AsofDB's dump", again):
            with self.subTest(name):
                self.assert_alike(expected, experience(server))

    def test_pg_dumpall(self):
        self.assert_moves(move_by_script)

    def test_pg_restore_in_parallel(self):
        self.assert_moves(move_in_parallel)

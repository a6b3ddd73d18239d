"""Functions and procedures survive pg_dump in both directions, and psql lists them."""

from harness import HERE, PROGRAMS, ClientTest, Database, run

BEHAVIOUR = r"""
BEGIN; CALL add_fill('A', 9); SELECT * FROM largest(2); TABLE fills; ROLLBACK;
\df public.*
\df lib.*
SELECT proname, provolatile, proparallel, proisstrict, prosecdef, procost, prorows, proconfig,
       proacl, obj_description(oid, 'pg_proc')
FROM pg_proc WHERE oid > 16383 ORDER BY 1;
"""


class RoutineDumps(ClientTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for database in cls.asofdb, cls.postgres:
            database.psql((HERE / "routines.sql").read_text())

    def test_every_direction(self):
        expected = self.postgres.psql(BEHAVIOUR)
        self.assertEqual(expected, self.asofdb.psql(BEHAVIOUR))
        directions = [(self.postgres, self.asofdb), (self.asofdb, self.postgres),
                      (self.asofdb, self.asofdb)]
        for number, (source, server) in enumerate(directions):
            with self.subTest(direction=number):
                target = Database(server.port, f"copy{number}_{server.name}")
                target.create(self.addCleanup)
                target.psql(run(PROGRAMS / "pg_dump", source.url))
                self.assertEqual(expected, target.psql(BEHAVIOUR))

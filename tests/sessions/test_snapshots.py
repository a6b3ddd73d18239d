"""SERIALIZABLE, and snapshots that one session exports to another."""

from sessions import SessionTest

BEGIN = "BEGIN ISOLATION LEVEL SERIALIZABLE"


class Serializable(SessionTest):
    def setUp(self):
        super().setUp()
        self.a.run("""CREATE TABLE doctors (id int PRIMARY KEY, on_call bool);
                      INSERT INTO doctors SELECT i, true FROM generate_series(1, 6) i;
                      CREATE TABLE x (v int); CREATE TABLE y (v int)""")

    def outcomes(self, first, second):
        """Of two transactions, each a read and a write, that overlap."""
        sessions = [(self.a, *first), (self.b, *second)]
        for session, read, _ in sessions:
            session.run("ROLLBACK")
            session.run(f"{BEGIN}; {read}")
        return [session.attempt(f"{write}; COMMIT") for session, _, write in sessions]

    def test_write_skew_is_refused(self):
        count = "SELECT count(*) FROM doctors WHERE on_call"
        leave = "UPDATE doctors SET on_call = false WHERE id = {}"
        for first, second in [
            ((count, leave.format(1)), (count, leave.format(2))),
            (("TABLE x", "INSERT INTO x VALUES (1)"), ("TABLE x", "INSERT INTO x VALUES (2)")),
            (("TABLE x", "INSERT INTO y VALUES (1)"), ("TABLE y", "DELETE FROM x")),
        ]:
            with self.subTest(first=first):
                self.assertEqual(self.outcomes(first, second), ["COMMIT", "40001"])

    def test_independent_transactions_commit(self):
        for first, second in [
            (("TABLE x", "INSERT INTO x VALUES (1)"), ("TABLE y", "INSERT INTO y VALUES (2)")),
            (("TABLE y", "INSERT INTO x VALUES (1)"), ("TABLE y", "INSERT INTO x VALUES (2)")),
            (("TABLE x", "DELETE FROM x"), ("TABLE x", "TABLE x")),
        ]:
            with self.subTest(first=first):
                self.assertEqual(self.outcomes(first, second), ["COMMIT", "COMMIT"])

    def test_weaker_writers_do_not_count(self):
        self.a.run(f"{BEGIN}; INSERT INTO y SELECT count(*) FROM x")
        self.b.run("INSERT INTO x VALUES (1)")
        self.assertEqual(self.a.attempt("COMMIT"), "COMMIT")

    def test_racing_transactions_have_a_serial_order(self):
        def count_up(session, _):
            commits = 0
            while commits < 10:
                outcome = session.attempt(f"{BEGIN}; INSERT INTO x SELECT count(*) FROM x; COMMIT")
                self.assertIn(outcome, ["COMMIT", "40001"])
                commits += outcome == "COMMIT"
                session.run("ROLLBACK")

        self.in_parallel(4, count_up)
        self.assertEqual(self.a.run("SELECT v FROM x ORDER BY v"), [str(i) for i in range(40)])


class Exports(SessionTest):
    def test_import(self):
        self.a.run("CREATE TABLE t AS SELECT 1 AS v")
        [name] = self.a.run("BEGIN; INSERT INTO t VALUES (2); SELECT pg_export_snapshot()")
        self.c.run("UPDATE t SET v = 3")
        adopt = f"SET TRANSACTION SNAPSHOT '{name}'"
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ"
        self.assertEqual(self.b.run(f"{begin}; {adopt}; TABLE t"), ["1"])
        elsewhere = self.session(self.create_database("elsewhere"))
        self.assertEqual(elsewhere.attempt(f"{begin}; {adopt}"), "0A000")
        for start, state in [("BEGIN", "0A000"), (BEGIN, "0A000"), (f"{begin}; TABLE t", "25001")]:
            self.assertEqual(self.c.attempt(f"{start}; {adopt}"), state)
            self.c.run("ROLLBACK")
        self.a.run("COMMIT")
        self.assertEqual(self.b.run("TABLE t"), ["1"])
        self.assertEqual(self.c.attempt(f"{begin}; {adopt}"), "22023")

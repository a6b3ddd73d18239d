"""Waits for advisory locks. What needs no wait is in tests/sql/cases/transactions/."""

from sessions import SessionTest


class AdvisoryLocks(SessionTest):
    def test_waiters_get_the_lock_in_order(self):
        self.a.run("SELECT pg_advisory_lock(1), pg_advisory_lock(1)")
        first = self.blocked(self.b, "BEGIN; SELECT pg_advisory_xact_lock(1)")
        second = self.blocked(self.c, "SELECT pg_advisory_lock_shared(1)")
        self.a.run("SELECT pg_advisory_unlock(1)")
        self.assertEqual(self.blockers(self.b), f"{{{self.a.pid}}}")
        self.a.close()
        self.assertEqual(first.result(), [""])
        self.assertEqual(self.blockers(self.c), f"{{{self.b.pid}}}")
        self.b.run("COMMIT")
        self.assertEqual(second.result(), [""])

    def test_what_follows_a_wait_comes_after_it(self):
        for sql in ["SELECT pg_advisory_xact_lock(1), pg_try_advisory_xact_lock(2)",
                    "SELECT pg_advisory_xact_lock(i) FROM generate_series(1, 2) i"]:
            with self.subTest(sql=sql):
                self.a.run("BEGIN; SELECT pg_advisory_xact_lock(1)")
                waiter = self.blocked(self.b, sql)
                self.assertEqual(self.c.run("SELECT pg_try_advisory_xact_lock(2)"), ["t"])
                self.a.run("COMMIT")
                self.assertIsInstance(waiter.result(), list)

    def test_timeout_and_cancel(self):
        self.a.run("SELECT pg_advisory_lock(1, 2)")
        self.assertEqual(self.c.attempt("SET lock_timeout = 20; SELECT pg_advisory_lock(1, 2)"),
                         "55P03")
        waiter = self.blocked(self.b, "SELECT pg_advisory_lock(1, 2), pg_advisory_lock(3)")
        self.b.connection.cancel()
        self.assertEqual(waiter.result(), "57014")
        self.assertEqual(self.b.run("SELECT pg_advisory_unlock(1, 2), pg_advisory_unlock(3)"),
                         ["f f"])

    def test_deadlock_with_a_row_lock(self):
        self.a.run("CREATE TABLE t AS SELECT 1 AS v")
        self.a.run("BEGIN; SELECT pg_advisory_xact_lock(1)")
        self.b.run("BEGIN; UPDATE t SET v = 2")
        first = self.blocked(self.a, "SELECT '' FROM t FOR SHARE")
        second = self.b.attempt("SELECT pg_advisory_lock(1)")
        self.assertCountEqual([first.result(), second], ["40P01", [""]])

    def test_each_database_has_its_own(self):
        self.a.run("SELECT pg_advisory_lock(1)")
        elsewhere = self.session(self.create_database("elsewhere"))
        self.assertEqual(elsewhere.run("SELECT pg_try_advisory_lock(1)"), ["t"])

    def test_lock_guards_a_counter(self):
        self.a.run("CREATE TABLE t AS SELECT 0 AS v")

        def count_up(session, _):
            for _ in range(10):
                [value] = session.run("BEGIN; SELECT pg_advisory_xact_lock(7); TABLE t")
                session.run(f"UPDATE t SET v = {int(value) + 1}; COMMIT")

        self.in_parallel(6, count_up)
        self.assertEqual(self.a.run("TABLE t"), ["60"])

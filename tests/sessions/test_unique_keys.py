"""Who waits for whose keys, across savepoints."""

from sessions import SessionTest

INSERT = "INSERT INTO t VALUES ({}) ON CONFLICT DO NOTHING"


class DeletedKeys(SessionTest):
    def setUp(self):
        super().setUp()
        self.a.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
        self.a.run("BEGIN; DELETE FROM t WHERE id = 1; SAVEPOINT s; DELETE FROM t WHERE id = 2")

    def test_a_delete_before_the_savepoint_is_awaited_after_many_rollbacks(self):
        self.a.run("ROLLBACK TO s; ROLLBACK TO s")
        self.assertEqual(self.b.run(INSERT.format(2)), "INSERT 0 0")
        waiter = self.blocked(self.b, INSERT.format(1))
        self.a.run("COMMIT")
        self.assertEqual(waiter.result(), "INSERT 0 1")

    def test_a_rollback_frees_only_who_waits_for_a_later_delete(self):
        earlier = self.blocked(self.b, INSERT.format(1))
        later = self.blocked(self.c, INSERT.format(2))
        self.a.run("ROLLBACK TO s")
        self.assertEqual(later.result(), "INSERT 0 0")
        self.a.run("ROLLBACK TO s")
        self.a.run("COMMIT")
        self.assertEqual(earlier.result(), "INSERT 0 1")

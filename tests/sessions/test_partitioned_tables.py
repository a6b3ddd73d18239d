"""Writers of a partitioned table, beside each other and beside DDL on its partitions."""

from sessions import SessionTest


class PartitionedTables(SessionTest):
    def setUp(self):
        super().setUp()
        self.a.run("""
            CREATE TABLE t (k int PRIMARY KEY, v int) PARTITION BY RANGE (k);
            CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
            CREATE TABLE rest PARTITION OF t DEFAULT;
            INSERT INTO t VALUES (1, 0), (11, 0)""")

    def test_a_row_is_locked_by_either_name(self):
        self.a.run("BEGIN; SELECT * FROM t WHERE k = 11 FOR UPDATE")
        self.assertEqual(self.b.run("SELECT k FROM t FOR UPDATE SKIP LOCKED"), ["1"])
        waiter = self.blocked(self.b, "UPDATE rest SET v = v + 1")
        self.a.run("UPDATE t SET v = 5 WHERE k = 11; COMMIT")
        self.assertEqual(waiter.result(), "UPDATE 1")
        self.assertEqual(self.a.run("TABLE rest"), ["11 6"])

    def test_a_key_is_claimed_by_either_name(self):
        self.a.run("BEGIN; INSERT INTO low VALUES (2, 0)")
        waiter = self.blocked(self.b, "UPDATE t SET k = 2 WHERE k = 11")
        self.a.run("COMMIT")
        self.assertEqual(waiter.result(), "23505")

    def test_ddl_on_a_partition_holds_up_only_its_own_rows(self):
        self.a.run("BEGIN; ALTER TABLE low ADD CHECK (v < 5)")
        self.assertEqual(self.b.run("INSERT INTO t VALUES (12, 9)"), "INSERT 0 1")
        inserter = self.blocked(self.b, "INSERT INTO t VALUES (13, 9), (2, 9)")
        updater = self.blocked(self.c, "UPDATE t SET v = 9 WHERE k = 1")
        self.a.run("COMMIT")
        self.assertEqual([inserter.result(), updater.result()], ["23514", "23514"])

    def test_writers_follow_a_truncated_partition(self):
        self.a.run("BEGIN; TRUNCATE low")
        inserter = self.blocked(self.b, "INSERT INTO t VALUES (12, 7), (1, 7)")
        updater = self.blocked(self.c, "UPDATE t SET v = 9 WHERE v = 0")
        self.a.run("COMMIT")
        self.assertEqual([inserter.result(), updater.result()], ["INSERT 0 2", "UPDATE 1"])
        self.assertEqual(self.a.run("TABLE t ORDER BY k"), ["1 7", "11 9", "12 7"])

    def test_a_new_partition_waits_for_rows_in_the_default_one(self):
        self.a.run("BEGIN; INSERT INTO rest VALUES (25, 0)")
        waiter = self.blocked(
            self.b, "CREATE TABLE high PARTITION OF t FOR VALUES FROM (20) TO (30)")
        self.a.run("COMMIT")
        self.assertEqual(waiter.result(), "23514")

    def test_writers_follow_a_new_partition(self):
        self.a.run("BEGIN; CREATE TABLE high PARTITION OF t FOR VALUES FROM (20) TO (30)")
        routed = self.blocked(self.b, "INSERT INTO t VALUES (25, 0)")
        direct = self.blocked(self.c, "INSERT INTO rest VALUES (26, 0)")
        self.a.run("COMMIT")
        self.assertEqual([routed.result(), direct.result()], ["INSERT 0 1", "23514"])
        self.assertEqual(self.a.run("TABLE high"), ["25 0"])

    def test_a_child_holds_its_parent_in_a_partition(self):
        self.a.run("CREATE TABLE child (k int REFERENCES t)")
        self.a.run("BEGIN; INSERT INTO child VALUES (1)")
        waiter = self.blocked(self.b, "DELETE FROM low")
        self.a.run("COMMIT")
        self.assertEqual(waiter.result(), "23503")

    def test_a_fixed_snapshot_covers_all_partitions(self):
        self.a.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM low")
        self.b.run("UPDATE t SET k = 2 WHERE k = 11")
        self.assertEqual(self.a.run("SELECT k FROM t ORDER BY k"), ["1", "11"])
        self.assertEqual(self.a.attempt("DELETE FROM t"), "40001")

    def test_serializable_readers_of_the_parent_conflict_with_writers_of_a_partition(self):
        for session in self.a, self.b:
            session.run("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(v) FROM t")
        self.a.run("INSERT INTO low VALUES (2, 1)")
        self.b.run("INSERT INTO rest VALUES (12, 1)")
        self.assertEqual([self.a.attempt("COMMIT"), self.b.attempt("COMMIT")], ["COMMIT", "40001"])

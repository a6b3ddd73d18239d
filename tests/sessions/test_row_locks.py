"""Who waits for whose rows, and what a waiter then does."""

import itertools
import random

from sessions import SessionTest

STRENGTHS = ["KEY SHARE", "SHARE", "NO KEY UPDATE", "UPDATE"]


class AccountsTest(SessionTest):
    def setUp(self):
        super().setUp()
        self.a.run("""CREATE TABLE t (id int PRIMARY KEY, v int);
                      INSERT INTO t SELECT i, 100 FROM generate_series(1, 8) i""")

    def unlocked(self):
        return self.observer.run("SELECT id FROM t ORDER BY id FOR UPDATE SKIP LOCKED")

    def assert_locked(self, *ids):
        self.assertEqual(self.unlocked(), [str(i) for i in range(1, 9) if i not in ids])


class Conflicts(AccountsTest):
    def test_strengths(self):
        holders = [(f"SELECT FROM t WHERE id = 1 FOR {name}", rank)
                   for rank, name in enumerate(STRENGTHS)]
        holders += [("UPDATE t SET v = 0 WHERE id = 1", 2), ("UPDATE t SET id = 1 WHERE id = 1", 2),
                    ("INSERT INTO t VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET v = 0", 2),
                    ("INSERT INTO t VALUES (1) ON CONFLICT (id)"
                     " DO UPDATE SET v = 0 WHERE false", 2),
                    ("UPDATE t SET id = 9 WHERE id = 1", 3), ("DELETE FROM t WHERE id = 1", 3)]
        for (sql, held), (rank, name) in itertools.product(holders, enumerate(STRENGTHS)):
            with self.subTest(sql=sql, wanted=name):
                self.a.run(f"BEGIN; {sql}")
                outcome = self.b.attempt(f"SELECT id FROM t WHERE id = 1 FOR {name} NOWAIT")
                self.a.run("ROLLBACK")
                self.assertEqual(outcome, "55P03" if held + rank >= 3 else ["1"])

    def test_only_rows_that_are_read_are_locked(self):
        for sql, locked in [
            ("SELECT id FROM t ORDER BY id DESC LIMIT 2 FOR UPDATE", [7, 8]),
            ("SELECT id FROM t ORDER BY id LIMIT 1 OFFSET 2 FOR UPDATE", [1, 2, 3]),
            ("SELECT * FROM (SELECT id FROM t ORDER BY id FOR UPDATE) s LIMIT 1", [1]),
            ("SELECT * FROM t x JOIN t y ON y.id = x.id + 1 WHERE x.id = 2 FOR UPDATE", [2, 3]),
            ("SELECT * FROM t x JOIN t y ON y.id = x.id + 1 WHERE x.id = 2 FOR UPDATE OF y", [3]),
            ("SELECT * FROM t, (SELECT 1 FROM t WHERE id = 5) s WHERE id = 2 FOR SHARE OF s", [5]),
            ("SELECT * FROM t WHERE id = (SELECT min(id) + 1 FROM t) FOR UPDATE", [2]),
            ("WITH w AS (SELECT id FROM t WHERE id = 4) SELECT * FROM w FOR UPDATE", []),
            ("WITH w AS (SELECT id FROM t WHERE id = 4 FOR UPDATE) SELECT count(*) FROM w", [4]),
            ("""SELECT * FROM (VALUES (3), (6)) p (low),
                LATERAL (SELECT id FROM t WHERE id >= low ORDER BY id LIMIT 2 FOR UPDATE) s""",
             [3, 4, 6, 7]),
        ]:
            with self.subTest(sql=sql):
                self.a.run("ROLLBACK")
                self.a.run(f"BEGIN; {sql}")
                self.assert_locked(*locked)

    def test_savepoints(self):
        self.a.run("""BEGIN; SELECT FROM t WHERE id = 1 FOR SHARE;
                      SAVEPOINT s; UPDATE t SET v = 0 WHERE id <= 2;
                      SAVEPOINT inner_one; DELETE FROM t WHERE id = 3; RELEASE inner_one""")
        self.assert_locked(1, 2, 3)
        waiter = self.blocked(self.b, "UPDATE t SET v = v + 1 WHERE id = 2 RETURNING v")
        self.a.run("ROLLBACK TO s")
        self.assertEqual(waiter.result(), ["101"])
        self.assert_locked(1)
        self.assertEqual(self.b.run("SELECT id FROM t WHERE id = 1 FOR SHARE NOWAIT"), ["1"])

    def test_many_rows_and_a_savepoint(self):
        self.a.run("CREATE TABLE big AS SELECT i AS id FROM generate_series(1, 140000) i")
        self.a.run("""BEGIN; SELECT count(*) FROM (SELECT FROM big WHERE id % 3 = 0 FOR UPDATE) s;
                      SAVEPOINT s; SELECT count(*) FROM (SELECT FROM big FOR UPDATE) s""")
        free = ("SELECT count(*), sum(id % 3) FROM"
                " (SELECT id FROM big WHERE id % 100 = 1 FOR UPDATE SKIP LOCKED) s")
        self.assertEqual(self.b.run(free), ["0 None"])
        self.a.run("ROLLBACK TO s")
        remainders = [i % 3 for i in range(1, 140001, 100) if i % 3]
        self.assertEqual(self.b.run(free), [f"{len(remainders)} {sum(remainders)}"])

    def test_locks_outlast_a_rewrite_of_the_storage(self):
        self.a.run("BEGIN; UPDATE t SET v = 1 WHERE id = 1")
        waiter = self.blocked(self.b, "UPDATE t SET v = v + 1 WHERE id <= 2")
        self.c.run("CHECKPOINT")
        self.assertNotIn("1", self.unlocked())
        self.a.run("COMMIT")
        self.assertEqual(waiter.result(), "UPDATE 2")
        self.assertEqual(self.a.run("SELECT v FROM t WHERE id <= 2 ORDER BY id"), ["2", "101"])

    def test_lock_timeout_and_cancel(self):
        self.a.run("BEGIN; DELETE FROM t WHERE id = 1")
        self.assertEqual(self.c.attempt("SET lock_timeout = 20; DELETE FROM t"), "55P03")
        waiter = self.blocked(self.b, "SELECT * FROM t FOR SHARE")
        self.b.connection.cancel()
        self.assertEqual(waiter.result(), "57014")
        self.assert_locked(1)

    def test_deadlock(self):
        self.a.run("BEGIN; UPDATE t SET v = 1 WHERE id = 1")
        self.b.run("BEGIN; UPDATE t SET v = 2 WHERE id = 2")
        first = self.blocked(self.a, "UPDATE t SET v = 1 WHERE id = 2")
        second = self.b.attempt("UPDATE t SET v = 2 WHERE id = 1")
        self.assertCountEqual([first.result(), second], ["40P01", "UPDATE 1"])

    def test_ddl_and_row_lockers_wait_for_each_other(self):
        self.a.run("BEGIN; SELECT FROM t WHERE id = 1 FOR KEY SHARE")
        altering = self.blocked(self.b, "BEGIN; ALTER TABLE t ADD w int DEFAULT 7")
        self.a.run("COMMIT")
        altering.result()
        reader = self.blocked(self.a, "SELECT * FROM t WHERE id = 1 FOR UPDATE")
        self.b.run("COMMIT")
        self.assertEqual(reader.result(), ["1 100 7"])

    def test_views_show_the_wait(self):
        self.a.run("BEGIN; UPDATE t SET v = 1 WHERE id = 1")
        waiter = self.blocked(self.b, "UPDATE t SET v = 2 WHERE id = 1")
        self.assertEqual(self.blockers(self.b), f"{{{self.a.pid}}}")
        self.wait_until(lambda: self.c.run(
            f"SELECT wait_event_type, wait_event FROM pg_stat_activity WHERE pid = {self.b.pid}"
        ) == ["Lock transactionid"])
        self.assertEqual(
            self.c.run(f"SELECT locktype, mode FROM pg_locks WHERE pid = {self.b.pid}"
                       " AND NOT granted AND waitstart <= clock_timestamp() IS NOT FALSE"),
            ["transactionid ShareLock"])
        self.assertEqual(
            self.c.run("SELECT mode, granted FROM pg_locks"
                       f" WHERE pid = {self.a.pid} AND relation = 't'::regclass"),
            ["RowExclusiveLock t"])
        self.a.run("COMMIT")
        waiter.result()


class Waiters(AccountsTest):
    def after(self, first, second, isolation="READ COMMITTED", ending="COMMIT"):
        self.a.run(f"BEGIN; {first}")
        waiter = self.blocked(self.b, f"BEGIN ISOLATION LEVEL {isolation}; {second}")
        self.a.run(ending)
        outcome = waiter.result()
        self.b.run("COMMIT")
        return outcome

    def test_acts_on_the_new_row(self):
        raise_first = "UPDATE t SET v = v + 1 WHERE id = 1"
        for second, outcome in [
            ("UPDATE t SET v = v * 2 WHERE id = 1 RETURNING v", ["202"]),
            ("SELECT v FROM t WHERE id <= 2 ORDER BY id FOR UPDATE", ["101", "100"]),
            ("SELECT id FROM t WHERE v = 100 ORDER BY id LIMIT 1 FOR UPDATE", ["2"]),
            ("DELETE FROM t WHERE id = 1 AND v = 100", "DELETE 0"),
            ("INSERT INTO t VALUES (1, 5), (9, 5) ON CONFLICT (id)"
             " DO UPDATE SET v = t.v + excluded.v RETURNING v", ["106", "5"]),
        ]:
            with self.subTest(second=second):
                self.a.run("UPDATE t SET v = 100")
                self.assertEqual(self.after(raise_first, second), outcome)

    def test_rows_before_the_changed_one_are_changed_once(self):
        self.b.run("LISTEN changed")
        changed = self.after("UPDATE t SET v = 0 WHERE id = 8", """
            UPDATE t SET v = v + 1, id = id + 10 RETURNING pg_notify('changed', v::text)""")
        self.assertEqual(len(changed), 8)
        self.assertEqual(self.a.run("SELECT sum(v), min(id) FROM t"), ["708 11"])
        self.assertCountEqual([n.payload for n in self.b.connection.notifies], ["101", "1"])

    def test_deleted_or_rekeyed_row(self):
        upsert = "INSERT INTO t VALUES ({}, 5) ON CONFLICT (id) DO UPDATE SET v = 6 RETURNING v"
        self.assertEqual(self.after("DELETE FROM t WHERE id = 1", upsert.format(1)), ["5"])
        self.assertEqual(self.after("UPDATE t SET id = 9 WHERE id = 2", upsert.format(2)), ["5"])
        self.assertEqual(self.after("DELETE FROM t WHERE id = 3", "UPDATE t SET v = 0"), "UPDATE 8")
        self.assertEqual(
            self.after("DELETE FROM t WHERE id = 4", "SELECT id FROM t WHERE id = 4 FOR SHARE"), [])

    def test_upsert_whose_row_goes_while_it_waits(self):
        self.a.run("BEGIN; SELECT FROM t WHERE id = 1 FOR UPDATE")
        waiter = self.blocked(
            self.b, "INSERT INTO t VALUES (1, 5) ON CONFLICT (id) DO UPDATE SET v = 6 RETURNING v")
        self.a.run("DELETE FROM t WHERE id = 1; COMMIT")
        self.assertEqual(waiter.result(), ["5"])

    def test_a_waiting_upsert_holds_no_later_key(self):
        upsert = "INSERT INTO t VALUES {} ON CONFLICT (id) DO UPDATE SET v = t.v + 1 RETURNING v"
        for first in ["SELECT FROM t WHERE id = 1 FOR UPDATE", "UPDATE t SET v = v WHERE id = 1"]:
            with self.subTest(first=first):
                self.a.run("DELETE FROM t WHERE id = 20; UPDATE t SET v = 100")
                self.a.run(f"BEGIN; {first}")
                self.b.run("BEGIN; SAVEPOINT s")
                waiter = self.blocked(self.b, upsert.format("(1, 0), (20, 0)"))
                self.assertEqual(self.a.attempt(upsert.format("(20, 5)")), ["5"])
                self.a.run("COMMIT")
                self.assertEqual(waiter.result(), ["101", "6"])
                self.b.run("ROLLBACK TO s; " + upsert.format("(2, 0), (21, 0)"))
                self.assertNotIn("2", self.unlocked())
                self.b.run("ROLLBACK TO s")
                self.assertEqual(len(self.unlocked()), 9)
                self.b.run("COMMIT")

    def test_a_row_that_moves_is_changed_once_by_a_statement(self):
        upsert = """WITH w AS (INSERT INTO t SELECT 2, length(pg_advisory_xact_lock(1)::text)
                               ON CONFLICT (id) DO UPDATE SET v = t.v + 1 RETURNING id)"""
        for change, tag in [("UPDATE t SET v = 0", "UPDATE 0"), ("DELETE FROM t", "DELETE 0")]:
            with self.subTest(change=change):
                self.a.run("UPDATE t SET v = 100; INSERT INTO t SELECT generate_series(100, 3000)")
                self.a.run("VACUUM t")
                self.a.run("DELETE FROM t WHERE id >= 100")
                self.a.run("BEGIN; SELECT pg_advisory_xact_lock(1)")
                waiter = self.blocked(self.b, f"{upsert} {change} WHERE id IN (TABLE w)")
                self.c.run("VACUUM (TRUNCATE false) t")
                self.a.run("COMMIT")
                self.assertEqual(waiter.result(), tag)
                self.assertEqual(self.a.run("SELECT v FROM t WHERE id = 2"), ["101"])

    def test_fixed_snapshot(self):
        first = "UPDATE t SET v = v + 1 WHERE id = 1"
        for second in [first, "DELETE FROM t", "SELECT FROM t FOR SHARE",
                       "INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET v = 0"]:
            with self.subTest(second=second):
                self.assertEqual(self.after(first, second, "REPEATABLE READ"), "40001")
        self.assertEqual(self.after(first, first, "REPEATABLE READ", "ROLLBACK"), "UPDATE 1")
        self.assertEqual(self.after("SELECT FROM t FOR UPDATE", first, "SERIALIZABLE"), "UPDATE 1")

    def test_key_share_overlooks_a_change_to_other_columns(self):
        self.b.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t")
        self.a.run("UPDATE t SET v = 0 WHERE id = 1; UPDATE t SET id = 9 WHERE id = 2")
        self.assertEqual(self.b.attempt("SELECT id FROM t WHERE id = 1 FOR KEY SHARE"), ["1"])
        self.assertEqual(self.b.attempt("SELECT id FROM t WHERE id = 2 FOR KEY SHARE"), "40001")


class Crowds(AccountsTest):
    def test_writers_of_their_own_rows_never_wait(self):
        self.a.run("CREATE TABLE u AS TABLE t")

        def write(session, number):
            session.run("SET lock_timeout = 1")
            mine = f"WHERE id = {number + 1}"
            for _ in range(10):
                steps = [f"UPDATE t SET v = v + 1 {mine}", f"UPDATE u SET v = v + 1 {mine}",
                         f"INSERT INTO t VALUES ({number + 1}) ON CONFLICT (id)"
                         " DO UPDATE SET v = t.v + 1", f"SELECT FROM u {mine} FOR UPDATE"]
                for sql in ["BEGIN", *(steps if number % 2 else reversed(steps)), "COMMIT"]:
                    session.run(sql)

        self.in_parallel(8, write)
        self.assertEqual(self.a.run("SELECT DISTINCT t.v, u.v FROM t JOIN u USING (id)"),
                         ["120 110"])

    def test_no_change_to_a_hot_row_is_lost(self):
        statements = ["UPDATE t SET v = v + 1 WHERE id = 1",
                      "INSERT INTO t VALUES (1), (20) ON CONFLICT (id)"
                      " DO UPDATE SET v = coalesce(t.v, 1) + 1"]
        self.in_parallel(8, lambda session, i: [session.run(statements[i % 2]) for _ in range(20)])
        self.assertEqual(self.a.run("SELECT v FROM t WHERE id IN (1, 20) ORDER BY id"),
                         ["260", "80"])

    def test_upserts_of_new_keys_take_an_awaited_row_in_turn(self):
        self.a.run("BEGIN; UPDATE t SET v = 0 WHERE id IN (1, 2)")
        waiters = [self.blocked(self.session(), f"""INSERT INTO t VALUES (1), (2), ({20 + i})
                                                    ON CONFLICT (id) DO UPDATE SET v = t.v + 1""")
                   for i in range(12)]
        self.a.run("COMMIT")
        self.assertEqual([waiter.result() for waiter in waiters], ["INSERT 0 3"] * 12)
        self.assertEqual(self.a.run("SELECT v FROM t WHERE id IN (1, 2)"), ["12", "12"])

    def test_transfers_keep_their_sum(self):
        def transfer(session, seed, isolation):
            chooser = random.Random(seed)
            moved = dict.fromkeys(range(1, 9), 0)
            for _ in range(15):
                giver, taker = sorted(chooser.sample(range(1, 9), 2))
                session.run(f"BEGIN ISOLATION LEVEL {isolation}")
                self.assertEqual(session.run("SELECT sum(v), count(*) FROM t"), ["800 8"])
                outcome = session.attempt(f"""UPDATE t SET v = v - 3 WHERE id = {giver};
                                              UPDATE t SET v = v + 3 WHERE id = {taker}; COMMIT""")
                if outcome == "COMMIT":
                    moved[giver] -= 3
                    moved[taker] += 3
                else:
                    self.assertEqual((outcome, isolation == "READ COMMITTED"), ("40001", False))
                    session.run("ROLLBACK")
            return moved

        for isolation in ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]:
            with self.subTest(isolation=isolation):
                self.a.run("UPDATE t SET v = 100")
                moves = self.in_parallel(4, lambda session, i: transfer(session, i, isolation))
                self.assertTrue(any(any(moved.values()) for moved in moves))
                self.assertEqual(self.a.run("SELECT v FROM t ORDER BY id"),
                                 [str(100 + sum(m[i] for m in moves)) for i in range(1, 9)])


class Queues(SessionTest):
    def fill(self, count):
        self.a.run(f"""DROP TABLE IF EXISTS jobs;
            CREATE TABLE jobs AS SELECT i AS id, 0 AS runs FROM generate_series(1, {count}) i""")

    def test_each_row_is_handed_out_once(self):
        pick = "SELECT id FROM jobs WHERE runs = 0 {} FOR UPDATE SKIP LOCKED"
        for claim in [
            f"""UPDATE jobs SET runs = runs + 1
                WHERE id = ({pick.format("ORDER BY id LIMIT 1")}) RETURNING id""",
            f"DELETE FROM jobs WHERE id IN ({pick.format('LIMIT 3')}) RETURNING id",
            f"""WITH next AS ({pick.format("ORDER BY id DESC LIMIT 2")})
                UPDATE jobs SET runs = runs + 1 FROM next WHERE jobs.id = next.id
                RETURNING jobs.id""",
        ]:
            with self.subTest(claim=claim):
                self.fill(120)
                taken = self.in_parallel(6, lambda session, _: sum(
                    iter(lambda: session.run(claim), []), []))
                self.assertEqual(sorted(map(int, sum(taken, []))), list(range(1, 121)))

    def test_skips_any_number_of_rows(self):
        self.fill(700)
        self.a.run("BEGIN; SELECT FROM jobs WHERE id BETWEEN 2 AND 600 FOR SHARE")
        self.assertEqual(
            self.b.run("SELECT id FROM jobs ORDER BY runs, id LIMIT 3 FOR UPDATE SKIP LOCKED"),
            ["1", "601", "602"])

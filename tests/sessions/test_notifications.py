"""LISTEN and NOTIFY."""

import select

from sessions import TIMEOUT_SECONDS, SessionTest


class Notifications(SessionTest):
    def setUp(self):
        super().setUp()
        self.a.run("LISTEN news; LISTEN done")

    def heard(self):
        """What the idle listener gets before a last notification that this sends."""
        self.c.run("NOTIFY done")
        connection = self.a.connection
        while not connection.notifies or connection.notifies[-1].channel != "done":
            self.assertTrue(select.select([connection], [], [], TIMEOUT_SECONDS)[0])
            connection.poll()
        heard, connection.notifies = connection.notifies[:-1], []
        return [(n.pid, n.channel, n.payload) for n in heard]

    def test_sent_at_commit_in_order_and_without_repeats(self):
        self.b.run("""BEGIN; NOTIFY news, 'one'; NOTIFY other; SELECT pg_notify('news', NULL);
                      SAVEPOINT s; NOTIFY news, 'two'; NOTIFY news, 'undone'; ROLLBACK TO s;
                      NOTIFY News, 'one'; NOTIFY "News", 'case'; NOTIFY news, 'two'""")
        self.assertEqual(self.heard(), [])
        self.b.run("COMMIT")
        self.assertEqual(self.heard(), [(self.b.pid, "news", text) for text in ["one", "", "two"]])
        self.assertEqual(self.b.attempt("NOTIFY news; SELECT 1 / 0"), "22012")
        self.assertEqual(self.heard(), [])

    def test_held_back_while_the_listener_is_in_a_transaction(self):
        self.a.run("BEGIN")
        self.b.run("NOTIFY news, 'é'")
        self.a.run("SELECT 1")
        self.assertEqual(self.a.connection.notifies, [])
        self.a.run("ROLLBACK")
        self.assertEqual(self.heard(), [(self.b.pid, "news", "é")])

    def test_listening_is_transactional(self):
        self.a.run("BEGIN; UNLISTEN news; LISTEN other; ROLLBACK")
        self.b.run("NOTIFY news; NOTIFY other")
        self.assertEqual(self.heard(), [(self.b.pid, "news", "")])
        self.a.run("NOTIFY own; UNLISTEN *; LISTEN own; LISTEN done; NOTIFY news")
        self.assertEqual(self.heard(), [(self.a.pid, "own", "")])

    def test_each_database_has_its_own_channels(self):
        self.session(self.create_database("elsewhere")).run("NOTIFY news")
        self.assertEqual(self.heard(), [])

    def test_many_while_the_listener_runs_statements(self):
        def send():
            for batch in range(30):
                self.b.run(f"SELECT pg_notify('news', ({batch} * 100 + i)::text)"
                           " FROM generate_series(0, 99) i")

        sender = self.b.thread.submit(send)
        while not sender.done():
            self.assertEqual(self.a.run("SELECT 1"), ["1"])
        sender.result()
        self.assertEqual([int(payload) for _, _, payload in self.heard()], list(range(3000)))

"""What COPY TO leaves on the disk, when it succeeds, fails or is killed."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import psycopg2
import psycopg2.extras

from harness import BINARY, UNPRIVILEGED, FileTest

sys.path.append(str(Path(__file__).resolve().parent.parent / "sql"))

from servers import AsofServer  # noqa: E402

PARTITIONS = "COPY (SELECT {} AS k, 5 AS n) TO '{}' (FORMAT csv, HEADER, PARTITION_BY k{})"


def partitions(key, path="p", overwrite=False):
    return PARTITIONS.format(key, path, ", OVERWRITE" if overwrite else "")


class Exports(FileTest):
    def test_a_file_is_rewritten_from_itself_through_links(self):
        target = self.write("data/real.csv", "n\n" + "12345678\n" * 150_000)
        (self.folder / "data/near").symlink_to("real.csv")
        (self.folder / "link").symlink_to("data/near")
        self.rows("COPY (SELECT n + 1 AS n FROM read_csv('link')) TO 'link' (FORMAT csv, HEADER)")
        self.assertTrue(target.read_text() == "n\n" + "12345679\n" * 150_000)
        self.assertEqual(self.names(), ["data/near", "data/real.csv", "link"])
        self.assertTrue((self.folder / "link").is_symlink())

    def test_links_to_nothing_to_themselves_and_to_descriptors(self):
        (self.folder / "dangling").symlink_to("new")
        self.rows("COPY (SELECT 1) TO 'dangling'")
        self.assertEqual((self.folder / "new").read_text(), "1\n")
        (self.folder / "circle").symlink_to("circle")
        self.assertIn("symbolic links", self.error("COPY (SELECT 1) TO 'circle'"))
        with self.write("log", "first\n").open("a") as log:
            self.assertEqual(self.start("COPY (SELECT 1) TO '/dev/stdout'", stdout=log).wait(), 0)
        self.assertEqual((self.folder / "log").read_text(), "first\n1\n")

    def test_owner_and_mode_are_kept(self):
        owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        self.rows(partitions(1))
        for path, mode, sql in [(self.write("f", "old"), 0o606, "COPY (SELECT 1) TO 'f'"),
                                (self.folder / "p", 0o2772, partitions(2, overwrite=True))]:
            os.chown(path, *owner)
            path.chmod(mode)
            self.rows(sql)
            status = path.stat()
            self.assertEqual((status.st_uid, status.st_gid, status.st_mode & 0o7777),
                             (*owner, mode))

    @unittest.skipUnless(os.geteuid() == 0, "only root can make another user's file")
    def test_a_file_whose_owner_cannot_be_kept_is_left_alone(self):
        path = self.write("f", "old")
        path.chmod(0o666)
        os.chown(path, 1234, 1234)
        self.assertIn("keep the owner", self.error("COPY (SELECT 1) TO 'f'", launcher=UNPRIVILEGED))
        self.assertEqual(path.read_text(), "old")

    def test_a_failure_leaves_everything_as_it_was(self):
        self.write("f.gz", "old")
        self.rows(partitions(1))
        before = self.names()
        query = "(SELECT 1 AS k, 1 / (20000 - i) FROM generate_series(1, 20000) i)"
        for target in ["'f.gz'", "'new'", "'new' (PARTITION_BY k)",
                       "'p' (PARTITION_BY k, OVERWRITE)"]:
            self.assertIn("division by zero",
                          self.error(f"SET debug_batch_rows = 2; COPY {query} TO {target}"))
            self.assertEqual(self.names(), before)
            self.assertEqual(sorted(os.listdir(self.folder)), ["f.gz", "p"])
        self.assertEqual((self.folder / "f.gz").read_text(), "old")

    def test_a_killed_export_leaves_nothing_that_a_wildcard_reads(self):
        self.write("f.csv", "n\n7\n")
        self.rows(partitions(1))
        endless = "(SELECT 2 AS k, repeat('x', 999) || generate_series(1, 2000000000) AS n)"
        for target in ["'f.csv' CSV", "'p' (FORMAT csv, PARTITION_BY k, OVERWRITE)"]:
            process = self.start(f"COPY {endless} TO {target}", "--memory-limit", "64MB",
                                 stdout=subprocess.DEVNULL)
            counts = Path(f"/proc/{process.pid}/io")
            self.wait_until(lambda: int(counts.read_text().split()[3]) > 2e7)  # bytes written
            process.kill()
            process.wait()
            self.assertEqual(self.rows("SELECT n FROM read_csv('**')"), ["7", "5"])

    def test_only_partitions_are_overwritten_and_only_when_asked(self):
        (self.folder / "real").mkdir()
        (self.folder / "p").symlink_to("real")
        self.rows(partitions(1, "p/"))
        self.assertIn("is not empty", self.error(partitions(2)))
        self.rows(partitions(2, overwrite=True))
        self.assertEqual(self.names(), ["real/k=2/part-000000.csv"])
        self.write("real/thesis.tex", "")
        self.assertIn("thesis.tex", self.error(partitions(3, overwrite=True)))
        self.assertIn("Not a directory", self.error(partitions(3, "real/thesis.tex", True)))

    def test_a_row_that_equals_the_header_reads_back(self):
        self.assertEqual(self.rows(
            "COPY (SELECT * FROM (VALUES ('a', 'b'), ('x', 'y'), ('a', 'b')) t(a, b))"
            " TO 'f.csv' (FORMAT csv, HEADER); SELECT * FROM read_csv('f.csv')"),
            ["a,b", "x,y", "a,b"])

    def test_partitions_larger_than_the_memory_keep_their_order(self):
        self.assertEqual(self.rows(
            "COPY (SELECT i % 3 AS k, i, repeat('x', 2000) || i AS s"
            "      FROM generate_series(1, 40000) i) TO 'p' (FORMAT parquet, PARTITION_BY k);"
            "SELECT i FROM read_parquet('p') WHERE k = 1", "--memory-limit", "56MB"),
            [str(i) for i in range(1, 40001, 3)])
        self.assertGreater(len(self.names()), 3)


class Server(FileTest):
    def test_files_stay_within_the_file_directory(self):
        self.write("outside/secret.csv", "n\n1\n")
        self.write("files/d/a.csv", "n\n1\n")
        (self.folder / "files/d/out").symlink_to(self.folder / "outside")
        (self.folder / "files/new").symlink_to(self.folder / "outside/new")
        with AsofServer(BINARY, "--file-dir", str(self.folder / "files")) as server:
            cursor = server.connect().cursor()
            cursor.execute("CREATE TABLE t (n int)")
            targets = ["new", "d/out", "d/out/p", "../outside/p", "../p"]
            for sql in ["SELECT * FROM read_csv('d')", "SELECT * FROM read_csv('../**')",
                        "COPY t FROM 'd/**/*.csv' CSV HEADER", "COPY t TO 'd/out/secret.csv'",
                        "COPY t TO 'new'", partitions(1, "."), partitions(1, "d/..", True),
                        *(partitions(1, path, True) for path in targets)]:
                with self.assertRaises(psycopg2.errors.InsufficientPrivilege, msg=sql):
                    cursor.execute(sql)
            cursor.execute(partitions("'../../../outside'", "p/"))
        self.assertEqual(self.names(), [
            "files/d/a.csv", "files/new", "files/p/k=..%2F..%2F..%2Foutside/part-000000.csv",
            "outside/secret.csv"])

    def test_skipped_rows_are_reported_and_shown(self):
        self.write("d/a.csv", "1\nx\n")
        self.write("d/b.csv", "y\n2\n")
        with AsofServer(BINARY, "--file-dir", str(self.folder)) as server:
            loader = server.connect()
            cursor = loader.cursor()
            cursor.execute("CREATE TABLE t (n int PRIMARY KEY)")
            cursor.execute("COPY t FROM 'd' (FORMAT csv, ON_ERROR ignore, LOG_VERBOSITY verbose)")
            self.assertEqual(cursor.rowcount, 2)
            skipping = "NOTICE:  skipping row due to data type incompatibility at line"
            self.assertEqual(loader.notices, [
                f'{skipping} 2 of file "d/a.csv" for column "n": "x"\n',
                f'{skipping} 1 of file "d/b.csv" for column "n": "y"\n',
                "NOTICE:  2 rows were skipped due to data type incompatibility\n"])

            cursor.execute("CREATE TABLE slow (n int, s text DEFAULT pg_sleep(100)::text)")
            waiting = psycopg2.connect(loader.dsn, async_=True)
            psycopg2.extras.wait_select(waiting)
            pending = waiting.cursor()
            pending.execute("COPY slow (n) FROM 'd/a.csv' (FORMAT csv, ON_ERROR ignore)")

            def is_shown():
                cursor.execute("SELECT type, bytes_processed, bytes_total, tuples_processed,"
                               " tuples_skipped FROM pg_stat_progress_copy")
                return cursor.fetchall() == [("FILE", "4", "4", "1", "1")]

            self.wait_until(is_shown)

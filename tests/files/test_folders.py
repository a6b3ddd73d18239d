"""Listing folders, and files that change while they are read."""

import os
import pty
import subprocess

from harness import UNPRIVILEGED, FileTest


class Listing(FileTest):
    def found(self, pattern, **options):
        return self.rows(f"SELECT filename FROM read_csv('{pattern}', filename => true)", **options)

    def test_patterns_and_folders(self):
        data = ["d/a.csv", "d/s/b.csv", "d/s/t/c.txt"]
        for name in [*data, "d/_x.csv", "d/.hidden.csv", "d/_temporary/0/e.csv", "d/.git/f.csv"]:
            self.write(name, "n\n1\n")
        for name in ["d/_SUCCESS", "d/README.txt", "d/s/b.csv.md5"]:
            self.write(name, "some,other\nthing,entirely\n")
        for pattern in ["d", "d/", "d/**", "d/**/*", "*/", "**", "d/**/**/*"]:
            self.assertEqual(self.found(pattern), data, pattern)
        self.assertEqual(self.found("d/*"), data[:1])
        self.assertEqual(self.found("d/**/*.csv"), ["d/_x.csv", *data[:2]])
        self.assertEqual(self.found("d/*/[ab].cs?"), data[1:2])
        self.assertEqual(self.found("d/.h*"), ["d/.hidden.csv"])
        self.assertIn("no file matches", self.error("SELECT * FROM read_csv('none/**')"))

    def test_a_folder_is_read_once_despite_links(self):
        self.write("d/day=1/a.csv", "n\n1\n")
        (self.folder / "d/current").symlink_to("day=1")
        (self.folder / "d/day=1/up").symlink_to("..")
        self.assertEqual(self.found("d"), ["d/day=1/a.csv"])

    def test_what_cannot_be_read_is_an_error(self):
        self.write("d/a/1.csv", "n\n1\n")
        closed = self.write("d/b/2.csv", "n\n2\n").parent
        for mode in (0o000, 0o300, 0o600):
            closed.chmod(mode)
            for pattern in ["d", "d/*/*.csv", "d/**/*.csv", "d/b/*"]:
                self.assertIn("Permission denied", self.error(
                    f"SELECT * FROM read_csv('{pattern}')", launcher=UNPRIVILEGED))
        closed.chmod(0o700)
        (closed / "3.csv").symlink_to("gone")
        self.assertIn("3.csv", self.error("SELECT * FROM read_csv('d')"))

    def test_a_filter_skips_a_partition_unread(self):
        self.rows("COPY (SELECT i % 2 AS k, i FROM generate_series(1, 4) i)"
                  " TO 'd' (FORMAT parquet, PARTITION_BY k)")
        self.write("d/k=2/part.parquet", "damaged")
        for condition in ["k = 1", "k % 2 = 1", "k IN (1, 7)", "filename LIKE '%k=1%'"]:
            self.assertEqual(self.rows(
                f"SELECT i FROM read_parquet('d', filename => true) WHERE {condition}"), ["1", "3"])
        for condition in ["true", "k = 1 OR i = 1", "i IS NOT NULL"]:
            self.assertIn("k=2", self.error(f"SELECT * FROM read_parquet('d') WHERE {condition}"))

    def test_more_files_than_descriptors_in_order(self):
        for i in range(300):
            self.write(f"d/{i:03}.csv", f"n\n{2 * i}\n{2 * i + 1}\n")
        few = ["prlimit", "--nofile=64:64"]
        self.assertEqual(self.rows("SELECT n FROM read_csv('d')", "--threads", "4", launcher=few),
                         [str(n) for n in range(600)])
        self.assertEqual(self.rows(
            "COPY (SELECT n % 150 AS k, n FROM read_csv('d')) TO 'p' (FORMAT parquet,"
            " PARTITION_BY k); SELECT count(*) FROM read_parquet('p') WHERE k = n % 150",
            "--threads", "4", launcher=few), ["600"])


class Changes(FileTest):
    ROWS = 5000

    def contents(self, letter):
        return "n,s\n" + f"1,{letter * 2000}\n" * self.ROWS

    def read_during(self, change, pattern="a.csv"):
        """The distinct rows, their number and the errors. The full pipe holds the reader back."""
        process = self.start(f"SELECT * FROM read_csv('{pattern}')", "--threads", "1",
                             stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        lines = [process.stdout.readline(), process.stdout.readline()]
        change()
        lines += process.stdout.readlines()
        return {line[2] for line in lines[1:]}, len(lines) - 1, process.stderr.read()

    def test_a_file_that_is_renamed_over_is_read_as_it_was(self):
        path = self.write("a.csv", self.contents("x"))
        new = self.write("new", self.contents("y"))
        self.assertEqual(self.read_during(lambda: new.rename(path)), ({"x"}, self.ROWS, ""))

    def test_a_log_that_grows_is_read_as_it_was(self):
        with self.write("a.csv", self.contents("x")).open("a") as log:
            self.assertEqual(self.read_during(lambda: print("1,y", file=log, flush=True)),
                             ({"x"}, self.ROWS, ""))

    def test_a_file_that_is_rewritten_is_an_error(self):
        for new in [self.contents("y"), self.contents("y") + "1,y\n", "n,s\n"]:
            path = self.write("a.csv", self.contents("x"))
            letters, _, errors = self.read_during(lambda: path.write_text(new))
            self.assertEqual(letters, {"x"})
            self.assertIn("changed while it was being read", errors)

    def test_a_rewrite_that_keeps_both_ends_is_an_error(self):
        path = self.write("a.csv", self.contents("x"))

        def change():
            with path.open("r+") as file:
                file.seek(0, os.SEEK_END)
                file.write("1,x\n")
                file.seek(20_100)
                file.write("y")

        self.assertIn("changed while it was being read", self.read_during(change)[2])

    def test_a_later_file_that_is_replaced_is_an_error(self):
        self.write("a.csv", self.contents("x"))
        path = self.write("b.csv", "n,s\n1,x\n")
        new = self.write("new", "n,s\n1,y\n")
        letters, _, errors = self.read_during(lambda: new.rename(path), "*.csv")
        self.assertEqual(letters, {"x"})
        self.assertIn("changed while it was being read", errors)


class ProgressBar(FileTest):
    def test_a_terminal_shows_how_much_has_been_read(self):
        self.write("a.csv", "n\n1\n")
        for load in ["CREATE TABLE t AS SELECT n, pg_sleep(100)::text FROM read_csv('a.csv')",
                     "CREATE TABLE t (n int, s text DEFAULT pg_sleep(100)::text);"
                     " COPY t (n) FROM 'a.csv' (FORMAT csv, HEADER)"]:
            ours, theirs = pty.openpty()
            self.start(load, stderr=theirs)
            os.close(theirs)
            with open(ours, "rb", buffering=0) as terminal:
                self.assertIn(b"[############] 100% ", terminal.read(200))

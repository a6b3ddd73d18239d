"""What read_csv and read_json tell the user, and the memory that they need."""

import gzip

from harness import FileTest

SMALL_MEMORY = ("--memory-limit", "64MB")
READ = "SELECT * FROM read_csv('f.csv')"


class Notices(FileTest):
    def test_list_the_skipped_lines(self):
        self.write("f.csv", "Prices\n\nday,px\nUTC,USD\n2025-01-06,1.5\nday,px\nEnd of report\n")
        done = self.run_sql("SELECT count(*) FROM read_csv('f.csv')")
        self.assertEqual(done.stdout.split(), ["count", "1"])
        for part in ("skipped 4 lines", "Line 1: Prices", "Line 4: UTC,USD", "Line 6: day,px",
                     "Line 7: End of report"):
            self.assertIn(part, done.stderr)

    def test_leave_out_what_options_skip(self):
        self.write("f.csv", "Prices\nsym,px\n% note\nA,1.5\n\nTotal,1.5\n")
        done = self.run_sql(
            "SELECT sum(px) FROM read_csv('f.csv', skip => 1, comment => '%', footer_rows => 1)")
        self.assertEqual((done.stdout.split(), done.stderr), (["sum", "1.5"], ""))

    def test_say_why_a_column_that_is_read_is_text(self):
        self.write("f.csv", "id,qty\n1,5\n2,many\n3,7\n")
        self.assertIn('holds "many"', self.run_sql("SELECT qty FROM read_csv('f.csv')").stderr)
        self.assertEqual(self.run_sql("SELECT id FROM read_csv('f.csv')").stderr, "")

    def test_say_that_amounts_or_times_of_unknown_spelling_are_text(self):
        for value in ("1.2M", "2025-01-06 09:30:00 IST"):
            self.write("f.csv", f"id,v\n1,{value}\n")
            self.assertIn(f'holds "{value}"', self.run_sql(READ).stderr)

    def test_say_that_decimals_among_many_words_are_text(self):
        self.write("f.csv", "id,v\n1,2.5\n2,ERR\n3,OVF\n4,ERR\n")
        self.assertIn('holds "ERR"', self.run_sql(READ).stderr)

    def test_name_the_option_that_keeps_rows_of_nulls(self):
        self.write("f.csv", "a,b\n1,2\n,\n")
        self.assertIn("keep_blank_rows", self.run_sql(READ).stderr)

    def test_are_few_however_many_the_files(self):
        for number in range(30):
            self.write(f"{number}.csv", "Prices\nsym,px\nA,1.5\n")
        said = self.run_sql("SELECT count(*) FROM read_csv('*.csv')").stderr
        self.assertEqual(said.count("skipped 1 line"), 10)
        self.assertIn("left out: 20", said)


class LateValues(FileTest):
    def test_beyond_the_search_they_are_errors_and_not_misread(self):
        for function, start, usual, late in [
                ("read_csv", "zip,s\n", "10001,{}\n", "00501,x\n"),
                ("read_json", "", '{{"s":"{}"}}\n', '{"zip":"00501"}')]:
            self.write("f", start + usual.format("x" * 100_000) * 700 + late)
            sql = f"SELECT max(t::text) FROM {function}('f') t"
            self.assertIn("detect_all", self.error(sql))
            self.assertEqual(self.rows(f"SELECT min(zip) FROM {function}('f', detect_all => true)"),
                             ["00501"])


class JsonLimits(FileTest):
    def test_endless_values_are_refused(self):
        for filler, code in ((b"[", "54001"), (b"1", "53200")):
            self.write("f.json.gz",
                       gzip.compress(b'{"a":') + gzip.compress(filler * (1 << 20)) * 2000)
            done = self.run_sql("SELECT count(*) FROM read_json('f.json.gz')", *SMALL_MEMORY)
            self.assertIn(code, done.stderr)

    def test_an_array_may_be_larger_than_memory(self):
        record = b'{"n": 1, "padding": "' + b"x" * 100_000 + b'"},'
        self.write("f.json.gz",
                   gzip.compress(b"[") + gzip.compress(record) * 1000 + gzip.compress(b"{}]"))
        self.assertEqual(self.rows("SELECT sum(n) FROM read_json('f.json.gz')", *SMALL_MEMORY),
                         ["1000"])

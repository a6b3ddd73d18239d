"""Compressed files, against Python's modules and the zstd program."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import zipfile

from harness import FileTest


def zstd(data, *flags):
    return subprocess.run(["zstd", *flags], input=data, stdout=subprocess.PIPE, check=True).stdout


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.read("f.csv")


STREAMS = {"gz": gzip.compress, "zst": zstd, "bz2": bz2.compress, "xz": lzma.compress}
COMPRESS = {**STREAMS, "zip": lambda data: zipped({"f.csv": data})}
DECOMPRESS = {"gz": gzip.decompress, "zst": lambda data: zstd(data, "-d"), "bz2": bz2.decompress,
              "xz": lzma.decompress, "zip": unzipped}
LOAD = "CREATE TABLE t (n bigint); COPY t FROM 'f'; SELECT count(*), sum(n) FROM t"


def lines(numbers):
    return "".join(f"{n}\n" for n in numbers).encode()


def summary(numbers):
    return [f"{len(numbers)},{sum(numbers) or ''}"]


class Compression(FileTest):
    def setUp(self):
        super().setUp()
        rng = random.Random(1)
        self.numbers = [rng.randrange(10**18) for _ in range(20_000)]

    def test_reading_goes_by_contents(self):
        for extension, compress in COMPRESS.items():
            for numbers in (self.numbers, []):
                self.write("f", compress(lines(numbers)))
                self.assertEqual(self.rows(LOAD), summary(numbers), extension)

    def test_writing_goes_by_name(self):
        for extension, decompress in DECOMPRESS.items():
            for count in (60_000, 0):
                self.rows(f"COPY (SELECT generate_series(1, {count})) TO 'f.csv.{extension}' CSV")
                self.assertEqual(decompress((self.folder / f"f.csv.{extension}").read_bytes()),
                                 lines(range(1, count + 1)))
                self.assertEqual(self.rows(LOAD.replace("'f'", f"'f.csv.{extension}'")),
                                 summary(range(1, count + 1)))

    def test_joined_members_are_all_read(self):
        cuts = [0, 0, 1, 2, 2, 9000, 9001, 19_000, 20_000, 20_000]
        parts = [lines(self.numbers[a:b]) for a, b in zip(cuts, cuts[1:])]
        for extension, compress in STREAMS.items():
            self.write("f", b"".join(map(compress, parts)))
            self.assertEqual(self.rows(LOAD), summary(self.numbers), extension)
        self.write("f", b"".join(gzip.compress(lines([n])) for n in self.numbers[:8000]))
        self.assertEqual(self.rows(LOAD), summary(self.numbers[:8000]))

    def test_a_file_that_is_cut_short_is_an_error(self):
        for extension, compress in STREAMS.items():
            member = compress(lines(range(1000)))
            for size in (len(member) // 2, len(member) - 1, len(member) + 5, 2 * len(member) - 1):
                self.write("f", (member + member)[:size])
                self.assertIn("could not decompress", self.error(LOAD), (extension, size))
        self.write("f", COMPRESS["zip"](lines(range(1000)))[:900])
        self.assertIn("could not decompress", self.error(LOAD))

    def test_a_damaged_later_member_is_an_error(self):
        for extension, compress in STREAMS.items():
            self.write("f", compress(b"1\n") + b"?" + compress(b"2\n")[1:])
            self.assertIn("could not decompress", self.error(LOAD), extension)

    def test_checksums_are_verified(self):
        # This little is stored as it is, so only a checksum shows the change.
        data, good = b"1234567890\n", gzip.compress(b"5\n")
        stored = gzip.compress(data, 0)
        for whole in (stored, stored + good, good + stored + good, zstd(data), lzma.compress(data),
                      zipped({"f.csv": data}, zipfile.ZIP_STORED)):
            self.assertIn(data, whole)
            self.write("f", whole.replace(b"345", b"375"))
            self.assertIn("could not decompress", self.error(LOAD), whole)

    def test_a_zip_archive_holds_one_data_file(self):
        self.write("f", zipped({"d/": "", "README.txt": "x", "d/é.csv": "7\n",
                                "__MACOSX/d/._é.csv": "x"}))
        self.assertEqual(self.rows(LOAD), ["1,7"])
        self.write("f", zipped({"a.csv": "1\n", "b.csv": "2\n"}))
        self.assertIn("more than one file", self.error(LOAD))
        self.write("f", zipped({"[Content_Types].xml": "<Types/>"}))
        self.assertIn("workbook", self.error("SELECT * FROM read_csv('f')"))

    def test_text_that_starts_like_a_compressed_file(self):
        for start in ("BZh9", "PK00"):
            self.write("f", f"{start} and more,b\n1,2\n")
            self.assertEqual(self.rows("SELECT * FROM read_csv('f')"), ["1,2"])

    def test_endless_blank_lines_are_refused(self):
        endless = zstd((b" " * 1023 + b"\n") * 2**12) * 20_000
        for function, start in (("read_csv", b""), ("read_json", b'{"a": 1}\n')):
            self.write("f", zstd(start) + endless)
            self.assertIn("54000", self.error(f"SELECT count(*) FROM {function}('f')"))

    def test_a_window_counts_as_memory_as_far_as_it_is_filled(self):
        wide_xz = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 2**27}]
        sql = "SELECT count(*) FROM read_csv('f')"
        for compress in (lambda data: zstd(data, "-1", "--long=27"),
                         lambda data: lzma.compress(data, filters=wide_xz)):
            self.write("f", compress(b"1,2\n"))
            self.assertEqual(self.rows(sql, "--memory-limit=56MB"), ["1"])
            self.write("f", compress((b"1," + b"x" * 100_000 + b"\n") * 600))
            self.assertIn("53200", self.error(sql, "--memory-limit=56MB"))

    def test_an_endless_line_is_refused(self):
        endless = zstd(b"x" * 2**22) * 20_000
        for start in (b"", b"a,b\n1,2\n", b'a,b\n1,"'):
            self.write("d/f", zstd(start) + endless)
            for sql in ["SELECT count(*) FROM read_csv('d/f')",
                        "CREATE TABLE t (a text, b text); COPY t FROM 'd/f' CSV",
                        "CREATE TABLE t (a text, b text); COPY t FROM 'd' CSV HEADER"]:
                with self.subTest(start=start, sql=sql):
                    self.assertRegex(self.error(sql, "--memory-limit", "256MB"), "53200")
        self.write("f", zstd(b'{"a": "') + endless)
        self.assertIn("53200", self.error("SELECT * FROM read_json('f')", "--memory-limit=256MB"))

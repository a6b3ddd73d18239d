"""What pyarrow, Polars and DuckDB write as Parquet, read by read_parquet."""

import math
from decimal import Decimal

import polars
import pyarrow as arrow
import pyarrow.parquet as parquet

from harness import PeerTest
from parquet_kinds import LEAVES, all_kinds, draw_table, lists, write_with_duckdb

ROWS = 70


class ImportTest(PeerTest):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "f.parquet"


class Values(ImportTest):
    def check(self, kinds, write):
        table, expected = draw_table(self.random, kinds, ROWS)
        write(table)
        values = ", ".join(f"to_jsonb({name}) AS {name}" for name in kinds)
        types = ", ".join(f"pg_typeof({name})::text AS {name}" for name in kinds)
        batch_rows = self.random.choice([7, 2048])
        rows, [sql_types] = self.results(f"""
            SET debug_batch_rows = {batch_rows};
            SELECT {values} FROM read_parquet('f.parquet');
            SELECT {types} FROM read_parquet('f.parquet') LIMIT 1""")
        for name, kind in kinds.items():
            with self.subTest(type=str(kind.type)):
                self.assertEqual([row[name] for row in rows], expected[name])
                self.assertEqual(sql_types[name], kind.sql_type)

    def check_pyarrow(self, kinds, **options):
        self.check(kinds, lambda table: parquet.write_table(table, self.path, **options))

    def test_pyarrow(self):
        small_pages = {"data_page_size": 40, "write_batch_size": 5, "row_group_size": 50}
        for options in [
                {},
                {"compression": "brotli", "data_page_version": "2.0", **small_pages},
                {"compression": "lz4", "use_dictionary": False, "store_decimal_as_integer": True,
                 "use_compliant_nested_type": False},
                {"compression": "none", "dictionary_pagesize_limit": 30, **small_pages}]:
            with self.subTest(**options):
                self.check_pyarrow(all_kinds(self.random, "pyarrow"), **options)

    def test_pyarrow_encodings(self):
        def is_counted(kind):
            return arrow.types.is_integer(kind.type) or arrow.types.is_temporal(kind.type)

        def is_string(kind):
            return kind.type in (arrow.string(), arrow.binary())

        for encoding, suits in {
                "DELTA_BINARY_PACKED": is_counted,
                "DELTA_LENGTH_BYTE_ARRAY": is_string,
                "DELTA_BYTE_ARRAY": lambda kind: is_string(kind) or kind.sql_type == "bytea",
                "BYTE_STREAM_SPLIT": lambda kind: not is_string(kind) and kind.type != "bool",
                "RLE": lambda kind: kind.type == "bool"}.items():
            leaves = list(filter(suits, LEAVES))
            kinds = {f"c{i}": kind for i, kind in enumerate([*leaves, *map(lists, leaves)])}
            with self.subTest(encoding):
                self.check_pyarrow(kinds, use_dictionary=False, column_encoding=encoding)

    def test_polars(self):
        for options in [{}, {"compression": "brotli", "data_page_size": 40, "row_group_size": 50}]:
            with self.subTest(**options):
                self.check(
                    all_kinds(self.random, "polars"),
                    lambda table: polars.from_arrow(table).write_parquet(self.path, **options))

    def test_duckdb(self):
        for options in ["FORMAT parquet", "PARQUET_VERSION v2, COMPRESSION brotli"]:
            with self.subTest(options):
                self.check(all_kinds(self.random, "duckdb"),
                           lambda table: write_with_duckdb(table, self.path, options))

    def test_a_page_header_with_long_statistics(self):
        values = ["a" * 4000, "b" * 4000]
        parquet.write_table(arrow.table({"v": values}), self.path, write_page_index=False)
        self.assertEqual(self.rows("SELECT v FROM read_parquet('f.parquet')"),
                         [{"v": value} for value in values])

    def test_int96_has_the_unit_that_was_written(self):
        for unit, count, text in [("ns", 1, "1970-01-01 00:00:00.000000001"),
                                  ("us", 253402300799 * 10**6, "9999-12-31 23:59:59")]:
            parquet.write_table(arrow.table({"v": arrow.array([count], arrow.timestamp(unit))}),
                                self.path, use_deprecated_int96_timestamps=True)
            self.assertEqual(self.rows("SELECT v FROM read_parquet('f.parquet')"), [{"v": text}])

    def test_a_column_of_none_takes_any_type(self):
        parquet.write_table(arrow.table({"v": [None], "w": [[None]]}), self.path)
        parquet.write_table(arrow.table({"v": ["a"]}), self.folder / "g.parquet")
        united, loaded = self.results("""
            SELECT v FROM read_parquet('?.parquet');
            CREATE TABLE t (v date, w numeric(4,1)[]); COPY t FROM 'f.parquet'; TABLE t""")
        self.assertEqual(united, [{"v": None}, {"v": "a"}])
        self.assertEqual(loaded, [{"v": None, "w": "{NULL}"}])

    def test_codes_of_every_width(self):
        sizes = {f"c{bits}": 2**bits for bits in range(14)}
        columns = {name: [self.random.randrange(size) for _ in range(9000)]
                   for name, size in sizes.items()}
        parquet.write_table(arrow.table(columns), self.path)
        sums = ", ".join(f"sum({name} * c13) AS {name}" for name in columns)
        self.assertEqual(
            self.rows(f"SET debug_batch_rows = 1001; SELECT {sums} FROM read_parquet('f.parquet')"),
            [{name: math.sumprod(values, columns["c13"]) for name, values in columns.items()}])


class Statistics(ImportTest):
    """Filters give the same rows as if the file had no statistics."""

    def draw_columns(self):
        def column(common, rare):
            values = sorted(common(self.random) for _ in range(3000))
            for value in rare:
                values[self.random.randrange(len(values))] = value
            return values

        return {
            "i": (arrow.int64(), column(lambda random: random.randrange(999), [-5, None])),
            "u": (arrow.uint64(), column(lambda random: random.randrange(999), [2**63 + 5])),
            "w": (arrow.uint32(), column(lambda random: random.randrange(999), [2**31 + 5])),
            "x": (arrow.float64(), column(lambda random: random.randrange(999) / 4,
                                          [math.nan] * 6 + [-1.0])),
            "d": (arrow.decimal128(38, 2), column(lambda random: Decimal(random.randrange(999)),
                                                  [Decimal(-500)])),
            "s": (arrow.string(), column(lambda random: f"AB{random.randrange(99)}",
                                         ["A", "", "é", "é" * 200, "é" * 200 + "a"])),
            "n": (arrow.int32(), [None if i % 5 == 0 else 7 for i in range(3000)]),
        }

    def check(self, write):
        columns = self.draw_columns()
        write(arrow.table({name: arrow.array(values, arrow_type)
                           for name, (arrow_type, values) in columns.items()}))
        expected = {}
        for name, (_, values) in columns.items():
            # NaN is greater than every other float.
            present = [math.inf if it != it else it for it in values if it is not None]
            ordered = sorted(set(present) - {math.inf})
            expected[f"{name} IS NULL"] = len(values) - len(present)
            for bound in {*ordered[:2], *ordered[-2:], self.random.choice(ordered)}:
                expected[f"{name} <= '{bound}'"] = sum(value <= bound for value in present)
                expected[f"{name} >= '{bound}'"] = sum(value >= bound for value in present)
        results = self.results("".join(
            f"SELECT count(*) FROM read_parquet('f.parquet') WHERE {test};" for test in expected))
        self.assertEqual({test: row["count"] for test, [row] in zip(expected, results)}, expected)

    def test_pyarrow(self):
        self.check(lambda table: parquet.write_table(table, self.path, row_group_size=1000))

    def test_polars(self):
        self.check(lambda table: polars.from_arrow(table).write_parquet(
            self.path, row_group_size=1000, data_page_size=500))

    def test_duckdb(self):
        self.check(lambda table: write_with_duckdb(table, self.path, "ROW_GROUP_SIZE 2048"))


class Limits(ImportTest):
    def refusal(self):
        return self.error("SELECT max(length(v::text)) FROM read_parquet('f.parquet')",
                          "--memory-limit", "256MB")

    def test_a_row_group_larger_than_the_memory_is_read(self):
        values = arrow.chunked_array([arrow.array([b"x" * 100_000] * 10)] * 300)
        parquet.write_table(arrow.table({"v": values}), self.path, compression="none",
                            use_dictionary=False, write_statistics=False)
        self.assertEqual(
            self.rows("SELECT sum(length(v)) FROM read_parquet('f.parquet')",
                      "--memory-limit", "256MB"),
            [{"sum": 300_000_000}])

    def test_a_list_that_repeats_a_long_value(self):
        elements = arrow.DictionaryArray.from_arrays([0] * 5000, ["x" * 200_000])
        parquet.write_table(arrow.table({"v": arrow.ListArray.from_arrays([0, 5000], elements)}),
                            self.path)
        self.assertLess(self.path.stat().st_size, 20_000)
        self.assertIn("53200", self.refusal())

    def test_a_footer_of_a_million_empty_chunks(self):
        # In Thrift's compact protocol: a list of 8 row groups, each a list of 200,000 chunks.
        group = b"\x19\xfc\xc0\x9a\x0c" + b"\x26\x00\x00" * 200_000 + b"\x16\x00\x16\x00\x00"
        footer = b"\x49\x8c" + group * 8
        self.path.write_bytes(b"PAR1" + footer + len(footer).to_bytes(4, "little") + b"PAR1")
        self.assertIn("53200", self.refusal())

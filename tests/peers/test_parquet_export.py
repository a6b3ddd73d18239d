"""What COPY TO writes as Parquet, read by pyarrow, Polars and DuckDB."""

import json
import uuid
from datetime import timedelta
from decimal import Decimal

import duckdb
import pyarrow as arrow
import pyarrow.parquet as parquet

from harness import PeerTest
from parquet_kinds import READERS, UUID, all_kinds, draw_table

# With a row in each batch, a row group has 64.
SMALL_GROUPS = "SET debug_batch_rows = 1;"


def leaf_of(arrow_type):
    return arrow_type.value_type if arrow.types.is_list(arrow_type) else arrow_type


def with_leaf(arrow_type, leaf):
    return arrow.list_(leaf) if arrow.types.is_list(arrow_type) else leaf


def as_text(column):
    """Unlike comparing arrays, this takes NaN to equal itself."""
    return column.combine_chunks().to_string(window=1000, container_window=1000)


class Export(PeerTest):
    def check_column(self, kind, read, written, expected):
        leaf = leaf_of(kind.type)
        if kind.sql_type == "jsonb":
            self.assertEqual(
                [text and json.loads(text, parse_float=Decimal) for text in read.to_pylist()],
                expected)
        elif kind is UUID:
            self.assertEqual([str(uuid.UUID(bytes=value)) if isinstance(value, bytes)
                              else value and str(value) for value in read.to_pylist()], expected)
        else:
            if arrow.types.is_duration(leaf) and leaf_of(read.type) == arrow.int64():
                # DuckDB does not read Arrow's schema, so it gives the bare counts.
                unit = "ns" if leaf.unit == "ns" else "us"
                read = read.cast(with_leaf(kind.type, arrow.duration(unit)))
            self.assertEqual(as_text(read.cast(kind.type)), as_text(written))

    def test_every_type(self):
        kinds = all_kinds(self.random, "pyarrow")
        table, expected = draw_table(self.random, kinds, 70)
        parquet.write_table(table, self.folder / "in.parquet")
        compression = self.random.choice(["none", "snappy", "gzip", "zstd"])
        names = ", ".join(kinds)
        [changed] = self.results(f"""
            CREATE TABLE t AS SELECT * FROM read_parquet('in.parquet');
            {SMALL_GROUPS} COPY t TO 'out.parquet' (COMPRESSION '{compression}');
            RESET debug_batch_rows;
            SELECT {names} FROM t EXCEPT ALL SELECT {names} FROM read_parquet('out.parquet')""")
        self.assertEqual(changed, [])
        self.assertGreater(parquet.read_metadata(self.folder / "out.parquet").num_row_groups, 1)
        for peer, read in READERS.items():
            columns = read(self.folder / "out.parquet")
            for name, kind in kinds.items():
                # DuckDB has no nanoseconds with a time zone.
                if peer == "duckdb" and leaf_of(kind.type) == arrow.timestamp("ns", "UTC"):
                    continue
                with self.subTest(peer, type=str(kind.type)):
                    self.check_column(kind, columns[name], table[name], expected[name])

    def export(self, sql_type, first, last):
        """Writes 150 of one value and then another. Returns the two as each peer reads them."""
        self.results(f"""{SMALL_GROUPS} COPY (
            SELECT (CASE WHEN i <= 150 THEN '{first}' ELSE '{last}' END)::{sql_type} AS v
            FROM generate_series(1, 151) i) TO 'f.parquet'""")
        pairs = {}
        for peer, read in READERS.items():
            values = read(self.folder / "f.parquet")["v"].to_pylist()
            self.assertEqual(values[:150], values[:1] * 150)
            pairs[peer] = values[149:]
        return pairs

    def test_a_late_value_changes_how_all_are_stored(self):
        for sql_type, first, last, expected in [
                ("numeric", "40", "0.0625", [Decimal(40), Decimal("0.0625")]),
                ("numeric", "1.50", "1e40", ["1.50", str(10**40)]),
                ("numeric", "1.50", "-Infinity", ["1.50", "-Infinity"]),
                ("numeric(6,2)", "1.5", "NaN", ["1.50", "NaN"]),
                ("numeric[]", "{1}", "{0.5,NULL}", [[Decimal(1)], [Decimal("0.5"), None]]),
                ("numeric[]", "{1}", "{NaN}", [["1"], ["NaN"]]),
                ("int[]", "{1}", "[0:1]={2,3}", ["{1}", "[0:1]={2,3}"]),
                ("interval", "1 hour", "1 month", ["01:00:00", "1 mon"])]:
            with self.subTest(sql_type, last=last):
                self.assertEqual(self.export(sql_type, first, last),
                                 dict.fromkeys(READERS, expected))

    def test_an_interval_without_months_is_a_duration(self):
        values = [timedelta(microseconds=-1), timedelta(days=3, hours=2)]
        self.assertEqual(
            self.export("interval", "-1 microsecond", "3 days 2 hours"),
            {"pyarrow": values, "polars": values, "duckdb": [-1, 74 * 3600 * 10**6]})

    def test_duckdb_casts_any_other_interval(self):
        self.export("interval", "-14 months 3 days -4 hours -7 microseconds", "-1 day 26 hours")
        self.assertEqual(
            duckdb.execute("SELECT DISTINCT v::interval::text FROM read_parquet(?) ORDER BY 1",
                           [str(self.folder / "f.parquet")]).fetchall(),
            [("-1 day 26:00:00",), ("-1 year -2 months 3 days -04:00:00.000007",)])

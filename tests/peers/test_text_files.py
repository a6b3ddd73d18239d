"""Random rows as CSV and JSON Lines, to and from pyarrow, Polars and DuckDB."""

import datetime
import json
import math
import uuid
from decimal import Decimal

import duckdb
import polars
import pyarrow
import pyarrow.csv
import pyarrow.json

from harness import PeerTest

ROWS = 40
UTC = datetime.timezone.utc
TEXTS = ["", " padded ", "NA", "a,b;c|d\te", 'say "hi"', "two\nlines", "back\\slash", "Zoë 東京 🙂",
         "# note", "007", "{1}"]
FLOATS = [0.0, -0.5, 1e-300, 1.7976931348623157e308, 0.1 + 0.2]
# As a value of each type is stored here, and by Arrow.
TYPES = {
    "id": ("bigint", pyarrow.int64()),
    "flag": ("boolean", pyarrow.bool_()),
    "whole": ("bigint", pyarrow.int64()),
    "ratio": ("float8", pyarrow.float64()),
    "amount": ("numeric", pyarrow.decimal128(30, 10)),
    "words": ("text", pyarrow.string()),
    "day": ("date", pyarrow.date32()),
    "clock": ("time", pyarrow.time64("us")),
    "local": ("timestamp", pyarrow.timestamp("us")),
    "instant": ("timestamptz", pyarrow.timestamp("us", "UTC")),
}
NESTED = {
    "items": ("jsonb", pyarrow.list_(pyarrow.int64())),
    "pair": ("jsonb", pyarrow.struct([("k", pyarrow.string()), ("v", pyarrow.int64())])),
}
AS_JSON_LINES = "(FORMAT csv, QUOTE E'\\x01', DELIMITER E'\\x02')"


def literal(value, sql_type):
    if value is None:
        return f"NULL::{sql_type}"
    text = json.dumps(value) if sql_type == "jsonb" else str(value)
    return "'{}'::{}".format(text.replace("'", "''"), sql_type)


class TextFiles(PeerTest):
    def random_row(self, number):
        pick = self.random
        moment = datetime.datetime(1950, 1, 1) + datetime.timedelta(
            microseconds=pick.randrange(100 * 365 * 86400 * 10**6))
        row = {
            "flag": pick.random() < 0.5,
            "whole": pick.randrange(-2**63, 2**63),
            "ratio": pick.choice([pick.choice(FLOATS),
                                  math.ldexp(pick.random(), pick.randint(-60, 40))]),
            "amount": Decimal(pick.randrange(-10**27, 10**27)).scaleb(-10),
            "words": pick.choice(TEXTS),
            "day": moment.date(),
            "clock": moment.time(),
            "local": moment,
            "instant": moment.replace(tzinfo=UTC),
            "items": [pick.randrange(100) for _ in range(pick.randrange(3))],
            "pair": {"k": pick.choice(TEXTS), "v": pick.randrange(100)},
        }
        return {"id": number} | {name: None if pick.random() < 0.15 else value
                                 for name, value in row.items()}

    def make_rows(self, types):
        """Sets `table` to random rows in Arrow, and `create` to the SQL that makes them as t."""
        rows = [self.random_row(number) for number in range(ROWS)]
        self.schema = pyarrow.schema([(name, arrow) for name, (_, arrow) in types.items()])
        self.table = pyarrow.Table.from_pylist(rows, self.schema)
        values = ", ".join(
            "({})".format(", ".join(literal(row[name], sql) for name, (sql, _) in types.items()))
            for row in rows)
        self.create = f"CREATE TABLE t AS SELECT * FROM (VALUES {values}) v({', '.join(types)});"

    def assert_reads_as_t(self, source, setup=""):
        """The source has the rows and the types of t."""
        describe = """SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
                      WHERE attrelid = '{}'::regclass AND attnum > 0 ORDER BY attnum;"""
        differences, written, read = self.results(f"""
            {setup} CREATE TABLE r AS SELECT * FROM {source};
            (TABLE t EXCEPT ALL TABLE r) UNION ALL (TABLE r EXCEPT ALL TABLE t);
            {describe.format("t")} {describe.format("r")}""")
        self.assertEqual(read, written)
        self.assertEqual(differences, [])

    def assert_equals_table(self, table):
        self.assertEqual(table.cast(self.schema).to_pylist(), self.table.to_pylist())

    def duckdb_copy(self, path, options):
        with duckdb.connect() as connection:
            connection.register("source", self.table)
            connection.execute("SET TimeZone = 'Asia/Kolkata'")
            connection.execute(f"COPY source TO '{path}' ({options})")

    def duckdb_read(self, call):
        with duckdb.connect() as connection:
            connection.register("source", self.table)
            columns = dict(row[:2] for row in connection.sql("DESCRIBE source").fetchall())
            return connection.sql(call.format(columns=columns)).to_arrow_table()

    def test_csv_from_peers(self):
        self.make_rows(TYPES)
        pyarrow.csv.write_csv(self.table, self.folder / "pyarrow.csv")
        polars.from_arrow(self.table).write_csv(self.folder / "polars.csv")
        self.duckdb_copy(self.folder / "duckdb.csv", "FORMAT csv")
        for peer in ("pyarrow", "polars", "duckdb"):
            with self.subTest(peer):
                self.assert_reads_as_t(f"read_csv('{peer}.csv')", self.create)

    def test_csv_to_peers(self):
        self.make_rows(TYPES)
        self.assert_reads_as_t("read_csv('f.csv')",
                               self.create + "COPY t TO 'f.csv' (FORMAT csv, HEADER);")
        path = self.folder / "f.csv"
        self.assert_equals_table(pyarrow.csv.read_csv(
            path, parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
            convert_options=pyarrow.csv.ConvertOptions(
                column_types=self.schema, true_values=["t"], false_values=["f"], null_values=[""],
                strings_can_be_null=True, quoted_strings_can_be_null=False)))
        schema = dict(polars.from_arrow(self.table).schema) | {"flag": polars.String}
        frame = polars.read_csv(path, schema=schema).with_columns(polars.col("flag") == "t")
        self.assert_equals_table(frame.to_arrow())
        self.assert_equals_table(self.duckdb_read(
            f"FROM read_csv('{path}', header = true, allow_quoted_nulls = false, "
            "columns = {columns})"))

    def test_json_from_peers(self):
        self.make_rows(TYPES | NESTED)
        polars.from_arrow(self.table).write_ndjson(self.folder / "polars.json")
        polars.from_arrow(self.table).write_json(self.folder / "polars_array.json")
        self.duckdb_copy(self.folder / "duckdb.json", "FORMAT json")
        self.duckdb_copy(self.folder / "duckdb_array.json", "FORMAT json, ARRAY true")
        for peer in ("polars", "polars_array", "duckdb", "duckdb_array"):
            with self.subTest(peer):
                # Polars writes a decimal as a string.
                self.assert_reads_as_t(f"read_json('{peer}.json', types => 'amount numeric')",
                                       self.create)

    def test_json_to_peers(self):
        # The peers take JSON's numbers as doubles, and pyarrow reads no dates or times of day.
        self.make_rows({name: kinds for name, kinds in (TYPES | NESTED).items()
                        if name != "amount"})
        self.assert_reads_as_t(
            "read_json('f.json')",
            f"{self.create} COPY (SELECT to_json(t) FROM t) TO 'f.json' {AS_JSON_LINES};")
        path = self.folder / "f.json"
        self.assert_equals_table(
            self.duckdb_read(f"FROM read_json('{path}', columns = {{columns}})"))
        self.assert_equals_table(polars.read_ndjson(path, infer_schema_length=None).with_columns(
            polars.col("day").str.to_date(), polars.col("clock").str.to_time("%H:%M:%S%.f"),
            polars.col("local").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f"),
            polars.col("instant").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%:z")).to_arrow())
        expected = self.table.drop_columns(["day", "clock"])
        options = pyarrow.json.ParseOptions(explicit_schema=expected.schema,
                                            unexpected_field_behavior="ignore")
        self.assertEqual(pyarrow.json.read_json(path, parse_options=options).to_pylist(),
                         expected.to_pylist())

    def test_nanoseconds_in_both_directions(self):
        counts = [self.random.randrange(2**62) for _ in range(ROWS)]
        table = pyarrow.table({"at": pyarrow.array(counts, pyarrow.timestamp("ns", "UTC"))})
        pyarrow.csv.write_csv(table, self.folder / "f.csv")
        polars.from_arrow(table).write_ndjson(self.folder / "f.json")
        for source in ("read_csv('f.csv')", "read_json('f.json')"):
            rows = self.rows(f"COPY (SELECT * FROM {source}) TO 'back.csv' (FORMAT csv, HEADER);"
                             f"SELECT epoch_ns(at) AS n FROM {source}")
            self.assertEqual([row["n"] for row in rows], counts)
            self.assertEqual(pyarrow.csv.read_csv(self.folder / "back.csv"), table)

    def test_other_types_read_back_once_declared(self):
        create = f"""CREATE TABLE t (span interval, key uuid, bytes bytea, list text[],
                                     doc jsonb, x float8, day date, at timestamptz);
            INSERT INTO t VALUES
              ('1 year 2 mons -3 days 04:05:06.7', '{uuid.UUID(int=self.random.getrandbits(128))}',
               '\\x00ff', '{{a,"b c",NULL}}', '{{"k": "\\""}}', 'NaN', 'infinity', '-infinity'),
              ('-26:00:00', NULL, '', '{{}}', 'null', '-Infinity', '0044-03-15 BC', '1850-01-01'),
              ('01:00:00', NULL, NULL, NULL, NULL, 1.5, '2025-01-01', '2025-01-01');
            SET TIME ZONE 'Europe/Berlin'; COPY t TO 'f.csv' (FORMAT csv, HEADER);"""
        self.assert_reads_as_t(
            "read_csv('f.csv', types => 'key uuid, bytes bytea, list text[], doc jsonb')", create)

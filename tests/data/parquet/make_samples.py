"""Writes the Parquet files of this folder with pandas, pyarrow, Polars and DuckDB."""
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import polars
import pyarrow as arrow
import pyarrow.parquet as parquet

FOLDER = Path(__file__).parent


def write_common_table() -> None:
    rows = [
        {} if i % 7 == 3 else {
            "n": i * i * 1000003 - 50, "x": i / 4, "s": f"name {i % 10}", "b": i % 3 == 0,
            "t": datetime(2024, 1, 1) + timedelta(seconds=i)}
        for i in range(150)]
    table = arrow.Table.from_pylist(rows)
    frame = table.to_pandas(integer_object_nulls=True).astype({"t": "datetime64[ns]"})
    frame.to_parquet(FOLDER / "pandas.parquet", row_group_size=100)
    polars.from_arrow(table).write_parquet(FOLDER / "polars.parquet")
    duckdb.from_arrow(table).create_view("common")
    duckdb.sql(f"COPY common TO '{FOLDER}/duckdb.parquet' "
               "(PARQUET_VERSION v2, COMPRESSION uncompressed)")
    parquet.write_table(
        table, FOLDER / "delta_gzip.parquet", compression="gzip", data_page_version="2.0",
        use_dictionary=False, store_schema=False, write_page_checksum=True,
        column_encoding={"n": "DELTA_BINARY_PACKED", "x": "BYTE_STREAM_SPLIT",
                         "s": "DELTA_BYTE_ARRAY", "b": "RLE"})
    parquet.write_table(
        table, FOLDER / "plain_lz4_int96.parquet", compression="lz4", use_dictionary=False,
        store_schema=False, use_deprecated_int96_timestamps=True, data_page_size=200,
        write_batch_size=40)


def write_special_tables() -> None:
    times = arrow.array([-1, 1999], arrow.timestamp("ns"))
    parquet.write_table(arrow.table({"t": times}), FOLDER / "nanoseconds.parquet")
    duckdb.sql(f"""COPY (SELECT
        (-8)::tinyint AS tiny, [1, 2] AS list, 4294967295::uinteger AS u32,
        18446744073709551615::ubigint AS u64, 1.5::real AS real, (-1.25)::decimal(4, 2) AS small,
        '-12345678901234567890.123'::decimal(30, 3) AS wide, '-infinity'::date AS day,
        '23:59:59.5'::time AS clock, '1970-01-01 00:00:00+01'::timestamptz AS zoned,
        '\\x00\\xff'::blob AS blob, '80000000-0000-0000-0000-0000000000ff'::uuid AS id,
        '1 month 2 days 3 seconds'::interval AS span) TO '{FOLDER}/types.parquet'""")


def write_nested_tables() -> None:
    """These are seeds for the fuzzer."""
    table = arrow.table({
        "book": [{"bids": [{"px": 1.5, "at": timedelta(seconds=1)}, None], "venue": "x"}, None],
        "tags": arrow.array([[("a", [1, None])], []],
                            arrow.map_(arrow.string(), arrow.list_(arrow.int8()))),
        "names": [["a", "a", None], None],
        "half": arrow.array([1.5, None], arrow.float32()).cast(arrow.float16()),
        "wide": arrow.array([Decimal(-10**60), Decimal(1)], arrow.decimal256(70, 2))})
    parquet.write_table(table, FOLDER / "nested.parquet", compression="none",
                        write_statistics=["half", "wide"])
    parquet.write_table(table, FOLDER / "nested_brotli.parquet", compression="brotli",
                        data_page_version="2.0", write_statistics=False, store_schema=False)


if __name__ == "__main__":
    write_common_table()
    write_special_tables()
    write_nested_tables()

"""Folders of partitions, to and from pyarrow, Polars and DuckDB."""

import datetime

import duckdb
import polars
import pyarrow.dataset

from harness import PeerTest

KEYS = ["plain", "a b", "a/b", "a=b", "100%", "%41", "é", "x+y", "NULL", None]


class Partitions(PeerTest):
    def setUp(self):
        super().setUp()
        self.expected = [
            {"i": i, "day": f"2025-01-0{self.random.randint(1, 3)}", "sym": KEYS[i % len(KEYS)]}
            for i in range(60)]

    def test_peers_read_ours(self):
        polars.DataFrame(self.expected).write_parquet(self.folder / "all.parquet")
        self.results("COPY (SELECT i, day::date, sym FROM read_parquet('all.parquet'))"
                     " TO 'p' (FORMAT parquet, PARTITION_BY (day, sym))")
        path = str(self.folder / "p")
        tables = {
            "pyarrow": pyarrow.dataset.dataset(path, partitioning="hive").to_table(),
            "polars": polars.read_parquet(path).to_arrow(),
            "duckdb": duckdb.sql(f"FROM '{path}/**/*.parquet'").to_arrow_table()}
        for peer, table in tables.items():
            rows = [{**row, "day": str(row["day"])} for row in table.sort_by("i").to_pylist()]
            self.assertEqual(rows, self.expected, peer)

    def test_we_read_theirs(self):
        frame = polars.DataFrame(
            [{**row, "day": datetime.date.fromisoformat(row["day"])} for row in self.expected])
        pyarrow.dataset.write_dataset(frame.to_arrow(compat_level=polars.CompatLevel.oldest()),
                                      self.folder / "pyarrow", format="parquet",
                                      partitioning=["day", "sym"], partitioning_flavor="hive")
        frame.write_parquet(self.folder / "polars", partition_by=["day", "sym"])
        duckdb.sql(f"COPY frame TO '{self.folder}/duckdb'"
                   " (FORMAT parquet, PARTITION_BY (day, sym))")
        for peer in ("pyarrow", "polars", "duckdb"):
            read = f"SELECT i, day + 0 AS day, sym FROM read_parquet('{peer}') ORDER BY i"
            copied = (f"CREATE TABLE t (i int, day date, sym text); COPY t FROM '{peer}';"
                      " SELECT * FROM t ORDER BY i")
            self.assertEqual(self.results(f"{read}; {copied}"), [self.expected] * 2, peer)

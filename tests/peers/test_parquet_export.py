"""What COPY TO writes as Parquet, read by pyarrow, Polars and DuckDB."""

import duckdb
import polars
import pyarrow.parquet

from harness import PeerTest


class Export(PeerTest):
    def test_every_peer_reads_a_file(self):
        self.results("COPY (SELECT i, 'n' || i AS s FROM generate_series(1, 3) i) TO 'f.parquet'")
        path = self.folder / "f.parquet"
        expected = [{"i": i, "s": f"n{i}"} for i in (1, 2, 3)]
        self.assertEqual(pyarrow.parquet.read_table(path).to_pylist(), expected)
        self.assertEqual(polars.read_parquet(path).to_dicts(), expected)
        self.assertEqual(duckdb.read_parquet(str(path)).to_arrow_table().to_pylist(), expected)

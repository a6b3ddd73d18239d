"""What the tables of docs/performance.md add up to: the targets, the headline and the chart."""

import math
from dataclasses import dataclass
from pathlib import Path

import doc_figures
import harness

MEAN = "geometric mean"


@dataclass
class Target:
    what: str
    measured: float
    bound: float
    is_upper_bound: bool

    def is_met(self) -> bool:
        return self.measured <= self.bound if self.is_upper_bound else self.measured >= self.bound

    def row(self) -> list[str]:
        side = "most" if self.is_upper_bound else "least"
        return [self.what, f"{self.measured:g}", f"at {side} {self.bound:.3g}",
                "met" if self.is_met() else "**missed**"]


class Ratios:
    def __init__(self, page: Path) -> None:
        def column(benchmark: str, heading: str) -> dict[str, float]:
            table = doc_figures.read_table(page, benchmark)
            return {name: float(row[heading].replace(",", "")) for name, row in table.items()}

        self.asof = column("asof", "Lead over the fastest")
        self.bulk = self.asof.pop(f"{MEAN}, bulk")
        self.selective = self.asof.pop(f"{MEAN}, selective")
        self.variants = column("asof-variants", "Lead over the fastest")
        self.tpch_1 = column("tpch-1", "AsofDB / DuckDB")
        self.tpch_10 = column("tpch-10", "AsofDB / DuckDB")
        self.timeseries = column("timeseries", "AsofDB / DuckDB")
        self.tsbs = column("tsbs", "AsofDB / the faster")
        self.nanoseconds = column("asof-nanoseconds", "Ratio")
        self.readers = column("readers", "AsofDB / DuckDB")
        self.readers_growth = column("readers", "Growth at 10x")
        server = column("server", "Ratio")
        self.disk = server.pop("Disk, kB")
        self.copy_in = server["`COPY` in, rows/s"]
        self.stream_out = server["Stream out, rows/s"]
        self.short_query = server["Short query, per s"]
        self.writers = server["8 writers, commits/s"]
        self.upserters = server["8 upserters, commits/s"]
        self.pgbench = server["pgbench, 8 clients, commits/s"]
        self.frames = column("frames", "Lead over the fastest")
        self.short_query_ms = column("sharing", "p99, ms")

    def least_asof_lead(self) -> float:
        return min(*self.asof.values(), *self.variants.values())

    def targets(self) -> list[Target]:
        def at_least(what: str, measured: float, bound: float) -> Target:
            return Target(what, measured, bound, is_upper_bound=False)

        def at_most(what: str, measured: float, bound: float) -> Target:
            return Target(what, measured, bound, is_upper_bound=True)

        def worst(ratios: dict[str, float]) -> float:
            return max(ratios.values(), default=math.nan)  # an empty table misses its target

        return [
            at_least("ASOF, bulk: mean lead over the fastest peer", self.bulk, 10),
            at_least("ASOF, selective: mean lead", self.selective, 50),
            at_least("ASOF: least lead", self.least_asof_lead(), 4),
            at_most("ASOF on nanoseconds: worst time over microseconds'",
                    worst(self.nanoseconds), 1.1),
            at_most("Time series: mean time over DuckDB's", self.timeseries[MEAN], 0.2),
            at_most("Time series: worst query", max(self.timeseries.values()), 0.7),
            at_least("TSBS: loading rate over PostgreSQL's",
                     self.tsbs.get("Loading, rows/s", math.nan), 5),
            at_most("TSBS: mean time over the faster peer's", self.tsbs.get(MEAN, math.nan), 0.5),
            at_most("TPC-H, scale factor 1: mean time over DuckDB's", self.tpch_1[MEAN], 0.3),
            at_most("TPC-H, scale factor 1: worst query", max(self.tpch_1.values()), 2),
            at_most("TPC-H, scale factor 10: mean time over DuckDB's", self.tpch_10[MEAN], 0.3),
            at_most("File readers: worst time over DuckDB's", worst(self.readers), 1),
            at_most("File readers: worst growth of memory", worst(self.readers_growth), 1.25),
            at_least("`COPY` in: rate over PostgreSQL's", self.copy_in, 8),
            at_least("Stream out: rate over PostgreSQL's", self.stream_out, 4),
            at_least("Short query: rate over PostgreSQL's", self.short_query, 1),
            at_least("8 writers: rate over PostgreSQL's", self.writers, 1.2),
            at_least("8 upserters: rate over PostgreSQL's", self.upserters, 0.8),
            at_least("pgbench: rate over PostgreSQL's", self.pgbench, 0.7),
            at_most("Disk: size over PostgreSQL's", self.disk, 1 / 10),
            at_least("A million rows into a data frame: least lead", min(self.frames.values()), 5),
            at_most("A short query beside long ones: worst p99, ms",
                    max(self.short_query_ms.values()), 20)]

    def target_table(self) -> str:
        return harness.format_table(["Figure", "Measured", "Target", ""],
                                    [target.row() for target in self.targets()])

    def headline(self) -> str:
        return "\n".join([
            f"- ASOF joins are {self.bulk:.1f} times as fast as the fastest of DuckDB, Polars and"
            f" ClickHouse in bulk, and {self.selective:.0f} times when selective. The least lead is"
            f" {self.least_asof_lead():.1f}.",
            f"- Time-series and dashboard queries take {self.timeseries[MEAN]:.2f} of DuckDB's"
            f" time, and {max(self.timeseries.values()):.2f} at worst.",
            f"- TPC-H takes {self.tpch_1[MEAN]:.2f} of DuckDB's time at scale factor 1, and"
            f" {self.tpch_10[MEAN]:.2f} at scale factor 10.",
            f"- `COPY` loads {self.copy_in:.1f} times as fast as in PostgreSQL. Single-row commits"
            f" run at {self.writers:.2f} times its rate, and pgbench at {self.pgbench:.2f}."])

    def leads(self) -> dict[str, dict[str, float]]:
        return {
            "ASOF joins, beside the fastest of DuckDB, Polars and ClickHouse": self.asof,
            "Other queries, beside DuckDB (geometric means)": {
                "time series": 1 / self.timeseries[MEAN],
                "TPC-H, scale factor 1": 1 / self.tpch_1[MEAN],
                "TPC-H, scale factor 10": 1 / self.tpch_10[MEAN]},
            "As a server, beside PostgreSQL": {
                "COPY in": self.copy_in, "stream out": self.stream_out,
                "short query": self.short_query, "8 writers": self.writers,
                "8 upserters": self.upserters, "pgbench": self.pgbench,
                "into a data frame": min(self.frames.values())}}

"""The 15 queries that the Time Series Benchmark Suite asks of its `cpu-only` data."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from tsbs_data import METRICS, START, Workload

BUCKET_SECONDS = {"minute": 60, "hour": 3600}


@dataclass
class Draw:
    """Makes a query's text, with random hosts and times. The same seed draws the same for each
    engine. AsofDB gets what TSBS sends TimescaleDB, and a peer its own best spelling."""
    engine: str
    workload: Workload
    chance: random.Random

    def bucket(self, unit: str) -> str:
        if self.engine == "AsofDB":
            return f"time_bucket('{BUCKET_SECONDS[unit]} seconds', time)"
        return f"date_trunc('{unit}', time)"

    def window(self, hours: int) -> tuple[str, str]:
        def literal(time: datetime) -> str:
            return f"'{time:%Y-%m-%d %H:%M:%S.%f}{'' if self.engine == 'DuckDB' else ' +0000'}'"

        # A shorter run keeps each window's share of the day.
        length = self.workload.duration * (timedelta(hours=hours) / timedelta(days=1))
        start = START + (self.workload.duration - length) * self.chance.random()
        return literal(start), literal(start + length)

    def during(self, hours: int) -> str:
        start, end = self.window(hours)
        return f"time >= {start} AND time < {end}"

    def on_hosts(self, count: int) -> str:
        names = ",".join(f"'host_{host}'"
                         for host in self.chance.sample(range(self.workload.hosts), count))
        return f"tags_id IN (SELECT id FROM tags WHERE hostname IN ({names}))"


def maxima(unit: str, metrics: int, hosts: int, hours: int, draw: Draw) -> str:
    results = ", ".join(f"max({metric}) AS max_{metric}" for metric in METRICS[:metrics])
    return (f"SELECT {draw.bucket(unit)} AS {unit}, {results} FROM cpu"
            f" WHERE {draw.on_hosts(hosts)} AND {draw.during(hours)}"
            f" GROUP BY {unit} ORDER BY {unit}")


def hourly_means(metrics: int, draw: Draw) -> str:
    means = ", ".join(f"avg({metric}) AS mean_{metric}" for metric in METRICS[:metrics])
    names = ", ".join(f"mean_{metric}" for metric in METRICS[:metrics])
    return (f"WITH cpu_avg AS (SELECT {draw.bucket('hour')} AS hour, tags_id, {means} FROM cpu"
            f" WHERE {draw.during(12)} GROUP BY 1, 2)"
            f" SELECT hour, tags.hostname, {names} FROM cpu_avg"
            " JOIN tags ON cpu_avg.tags_id = tags.id ORDER BY hour, tags.hostname")


def high_usage(hosts: int | None, draw: Draw) -> str:
    on_hosts = f" AND {draw.on_hosts(hosts)}" if hosts else ""
    return f"SELECT * FROM cpu WHERE usage_user > 90.0 AND {draw.during(12)}{on_hosts}"


def last_points(draw: Draw) -> str:
    if draw.engine == "DuckDB":
        return ("SELECT t.*, c.* FROM tags t JOIN cpu c ON c.tags_id = t.id"
                " JOIN (SELECT tags_id, max(time) AS time FROM cpu GROUP BY 1) latest"
                " ON c.tags_id = latest.tags_id AND c.time = latest.time ORDER BY t.hostname")
    return ("SELECT DISTINCT ON (t.hostname) * FROM tags t INNER JOIN LATERAL"
            " (SELECT * FROM cpu c WHERE c.tags_id = t.id ORDER BY time DESC LIMIT 1) AS b ON true"
            " ORDER BY t.hostname, b.time DESC")


def last_minutes(draw: Draw) -> str:
    _, end = draw.window(1)
    return (f"SELECT {draw.bucket('minute')} AS minute, max(usage_user) FROM cpu"
            f" WHERE time < {end} GROUP BY minute ORDER BY minute DESC LIMIT 5")


QUERIES: dict[str, Callable[[Draw], str]] = {
    **{f"single-groupby-{metrics}-{hosts}-{hours}": partial(maxima, "minute", metrics, hosts, hours)
       for metrics in (1, 5) for hosts, hours in ((1, 1), (1, 12), (8, 1))},
    **{f"cpu-max-all-{hosts}": partial(maxima, "hour", len(METRICS), hosts, 8) for hosts in (1, 8)},
    "double-groupby-1": partial(hourly_means, 1),
    "double-groupby-5": partial(hourly_means, 5),
    "double-groupby-all": partial(hourly_means, len(METRICS)),
    "high-cpu-1": partial(high_usage, 1),
    "high-cpu-all": partial(high_usage, None),
    "lastpoint": last_points,
    "groupby-orderby-limit": last_minutes,
}

"""The `cpu-only` data of the Time Series Benchmark Suite: hosts that report ten metrics, each a
random walk between 0 and 100, every ten seconds."""

import struct
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import polars as pl

START = datetime(2016, 1, 1)
STEP = timedelta(seconds=10)
METRICS = [f"usage_{name}" for name in ("user", "system", "idle", "nice", "iowait", "irq",
                                        "softirq", "steal", "guest", "guest_nice")]
# Each but the host's name, with how many values it has.
TAGS = {"region": 9, "datacenter": 27, "rack": 100, "os": 3, "arch": 2, "team": 4, "service": 20,
        "service_version": 2, "service_environment": 3}
TAG_NAMES = ["hostname", *TAGS]
COPIED_COLUMNS = ["time", "tags_id", "additional_tags", *METRICS]
POSTGRES_EPOCH = np.datetime64("2000-01-01", "us")


@dataclass
class Workload:
    hosts: int
    duration: timedelta

    def tags(self) -> list[list[str]]:
        random = np.random.default_rng(1)
        return [[f"host_{host}",
                 *(f"{tag}_{random.integers(count)}" for tag, count in TAGS.items())]
                for host in range(self.hosts)]

    def readings(self) -> Any:
        """In time order. A host's id is its place in `tags`, from 1. Metrics are whole numbers."""
        random = np.random.default_rng(2)
        steps = self.duration // STEP
        level = random.uniform(0, 100, (len(METRICS), self.hosts))
        values = np.empty((len(METRICS), steps, self.hosts))
        for step in range(steps):
            level = np.clip(level + random.standard_normal(level.shape), 0, 100)
            values[:, step] = np.floor(level)
        times = np.datetime64(START, "us") + np.arange(steps) * np.timedelta64(STEP)
        return pl.DataFrame({
            "time": np.repeat(times, self.hosts),
            "tags_id": np.tile(np.arange(1, self.hosts + 1, dtype=np.int32), steps),
            **{metric: column.ravel() for metric, column in zip(METRICS, values)}})


def binary_copy(readings: Any) -> bytes:
    """The data of one binary COPY of COPIED_COLUMNS."""
    fields = {"time": (">i8", readings["time"].to_numpy() - POSTGRES_EPOCH),
              "tags_id": (">i4", readings["tags_id"]),
              **{metric: (">f8", readings[metric]) for metric in METRICS}}
    layout = [("field count", ">i2")]
    for name in COPIED_COLUMNS:
        layout.append((f"{name} size", ">i4"))
        if name in fields:
            layout.append((name, fields[name][0]))
    rows = np.empty(len(readings), dtype=layout)
    rows["field count"] = len(COPIED_COLUMNS)
    rows["additional_tags size"] = -1
    for name, (form, values) in fields.items():
        rows[f"{name} size"] = np.dtype(form).itemsize
        rows[name] = np.asarray(values).astype(form)
    header = b"PGCOPY\n\xff\r\n\0" + struct.pack(">ii", 0, 0)
    return b"".join([header, rows.tobytes(), struct.pack(">h", -1)])

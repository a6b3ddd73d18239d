"""The tables of the ASOF benchmark: (k, ts, v), with distinct, irregular times over one day."""

from datetime import datetime, timezone
from typing import Any

import numpy as np
import polars as pl

DAY_START = datetime(2025, 1, 6)
DAY_MICROS = 86_400_000_000
SYMBOL_COUNT = 2000
VENUE_COUNT = 8


def symbol(rank: int) -> str:
    """Four letters, in an order that has nothing to do with frequency."""
    number = (rank + 1) * 7919 % 26**4
    return "".join(chr(ord("A") + number // 26**place % 26) for place in range(4))


def _times(random: Any, rows: int) -> Any:
    start = int(DAY_START.replace(tzinfo=timezone.utc).timestamp()) * 1_000_000
    offsets = np.sort(random.integers(0, DAY_MICROS - rows, rows)) + np.arange(rows)
    return pl.Series(start + offsets).cast(pl.Datetime("us"))


def _symbols(random: Any, rows: int) -> Any:
    weights = 1 / np.arange(1, SYMBOL_COUNT + 1)
    ranks = random.choice(SYMBOL_COUNT, rows, p=weights / weights.sum())
    return pl.Series([symbol(rank) for rank in range(SYMBOL_COUNT)]).gather(ranks)


def _prices(random: Any, rows: int) -> Any:
    return random.integers(100, 100_000, rows) / 100


def ticks(seed: int, rows: int) -> Any:
    """Keyed by symbols with Zipf frequencies. The last three columns serve the variants."""
    random = np.random.default_rng(seed)
    return pl.DataFrame({
        "k": _symbols(random, rows), "ts": _times(random, rows), "v": _prices(random, rows),
        "venue": random.integers(0, VENUE_COUNT, rows, dtype=np.int32),
        "w": _prices(random, rows), "x": _prices(random, rows)})


def sensors(seed: int, rows: int, keys: int) -> Any:
    """Keyed by uniform integers."""
    random = np.random.default_rng(seed)
    return pl.DataFrame({"k": random.integers(0, keys, rows, dtype=np.int32),
                         "ts": _times(random, rows), "v": _prices(random, rows)})


def shuffled(table: Any) -> Any:
    return table.select("k", "ts", "v").sample(fraction=1, shuffle=True, seed=7)


def arriving_late(table: Any) -> Any:
    """In order of arrival, with each row up to a second late."""
    delays = np.random.default_rng(8).integers(0, 1_000_000, len(table))
    order = np.argsort(table["ts"].to_physical().to_numpy() + delays)
    return table.select("k", "ts", "v")[order]


def by_key(table: Any) -> Any:
    return table.select("k", "ts", "v").sort("k", "ts")

"""Measures the standard spellings of time joins, as multiples of ASOF JOIN's time on the same
tables, and beside PostgreSQL with its best index and DuckDB."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import psycopg

import asof_data
import beside_duckdb
import harness

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/sql"))

from postgres_server import postgres_server  # noqa: E402


@dataclass
class Spelling:
    name: str
    sql: str
    # The spelling whose answer this one must give.
    same_as: str | None = None
    # For the peers, where they need other words. Empty if they have none.
    standard_sql: str | None = None


TOTALS = "SELECT count(r.v), sum(l.v * r.v)"
BEFORE = "r.k = l.k AND r.ts <= l.ts"
OFFSETS = "(VALUES (interval '0 s'), (interval '1 s'), (interval '10 s'), (interval '60 s')) h (d)"


def latest(condition: str, order: str = "r.ts DESC", limit: int = 1) -> str:
    return f"(SELECT r.v FROM r WHERE {condition} ORDER BY {order} LIMIT {limit})"


def lateral(subquery: str, left: str = "l") -> str:
    return f"{TOTALS} FROM {left} LEFT JOIN LATERAL {subquery} r ON true"


ASOF = "`ASOF JOIN`"
LATERAL_MARKOUTS = "Four markouts, by `LATERAL`"
MARKOUTS = lateral(latest("r.k = l.k AND r.ts <= l.ts + h.d"), f"l CROSS JOIN {OFFSETS}")
SPELLINGS = [
    Spelling(ASOF, f"{TOTALS} FROM l ASOF LEFT JOIN r ON {BEFORE}", standard_sql=""),
    Spelling("`LATERAL ... LIMIT 1`", lateral(latest(BEFORE)), ASOF),
    Spelling("A scalar subquery",
             f"SELECT count(w), sum(v * w) FROM (SELECT v, {latest(BEFORE)} AS w FROM l) l", ASOF),
    Spelling("A further sort key", lateral(latest(BEFORE, "r.ts DESC, r.v DESC")), ASOF),
    Spelling("Joining back on `max`", f"{TOTALS} FROM l JOIN r ON r.k = l.k "
             f"AND r.ts = (SELECT max(r.ts) FROM r WHERE {BEFORE})", ASOF),
    Spelling("`row_number`", "SELECT count(w), sum(v * w) FROM (SELECT l.v, r.v AS w, row_number() "
             "OVER (PARTITION BY l.k, l.ts ORDER BY r.ts DESC) AS n "
             f"FROM l LEFT JOIN r ON {BEFORE}) pairs WHERE n = 1", ASOF),
    Spelling("`DISTINCT ON`", "SELECT count(w), sum(v * w) FROM (SELECT DISTINCT ON (l.ts) l.v, "
             f"r.v AS w FROM l LEFT JOIN r ON {BEFORE} ORDER BY l.ts, r.ts DESC) pairs", ASOF),
    Spelling("A second bound", lateral(latest(f"{BEFORE} AND r.ts > l.ts - interval '10 s'"))),
    Spelling("A condition on both sides", lateral(latest(f"{BEFORE} AND r.v > l.v"))),
    Spelling("The 3 closest", lateral(latest(BEFORE, limit=3))),
    Spelling(LATERAL_MARKOUTS, MARKOUTS),
    Spelling("Four markouts", f"{TOTALS} FROM l CROSS JOIN {OFFSETS} "
             "ASOF LEFT JOIN r ON r.k = l.k AND r.ts <= l.ts + h.d", LATERAL_MARKOUTS, ""),
]

BAND = "The pairs of a 1 s band"
WITHIN = "r.k = l.k AND r.ts BETWEEN l.ts - interval '1 s' AND l.ts + interval '1 s'"
VALIDITY = ("l JOIN (SELECT *, lead(ts{}) OVER (PARTITION BY k ORDER BY ts) AS until FROM r) r "
            "ON r.k = l.k AND l.ts >= r.ts AND {}")
SPELLINGS += [
    Spelling(BAND, f"{TOTALS} FROM l JOIN r ON {WITHIN}"),
    Spelling("The band as a difference", f"{TOTALS} FROM l LEFT JOIN r ON r.k = l.k "
             "AND l.ts - r.ts BETWEEN interval '-1 s' AND interval '1 s'", BAND),
    Spelling("`NOT EXISTS` in the band",
             f"SELECT count(*), sum(v) FROM l WHERE NOT EXISTS (SELECT FROM r WHERE {WITHIN})"),
    Spelling("Validity intervals from `lead`", f"{TOTALS} FROM "
             + VALIDITY.format(", 1, 'infinity'", "l.ts < r.until"), ASOF),
    Spelling("The same with a NULL end", f"{TOTALS} FROM "
             + VALIDITY.format("", "(l.ts < r.until OR r.until IS NULL)"), ASOF),
]

WINDOW = "A 60 s window"
WINDOW_TOTALS = "SELECT count(mean), sum(v * mean), sum(high)"
WINDOW_CALLS = "avg(r.v) AS mean, max(r.v) AS high"


def window(width: str = "60 s") -> str:
    return f"r.k = l.k AND r.ts BETWEEN l.ts - interval '{width}' AND l.ts"


def lateral_window(condition: str) -> str:
    return f"{WINDOW_TOTALS} FROM l, LATERAL (SELECT {WINDOW_CALLS} FROM r WHERE {condition}) w"


SPELLINGS += [
    Spelling("A 1 s window", lateral_window(window("1 s"))),
    Spelling(WINDOW, lateral_window(window())),
    Spelling("A 1 hour window", lateral_window(window("1 hour"))),
    Spelling("An open-ended window", lateral_window(BEFORE)),
    Spelling("The window by scalar subqueries", f"{WINDOW_TOTALS} FROM (SELECT v, "
             f"(SELECT avg(r.v) FROM r WHERE {window()}) AS mean, "
             f"(SELECT max(r.v) FROM r WHERE {window()}) AS high FROM l) w", WINDOW),
    Spelling("The window by `GROUP BY`", f"{WINDOW_TOTALS} FROM (SELECT l.v, {WINDOW_CALLS} "
             f"FROM l LEFT JOIN r ON {window()} GROUP BY l.k, l.ts, l.v) w", WINDOW),
]

AS_KNOWN = ("SELECT count(f.eps), sum(f.eps) FROM labels l LEFT JOIN LATERAL (SELECT eps FROM "
            "figures f WHERE f.k = l.k AND f.known <= l.day {} "
            "ORDER BY f.period DESC, f.known DESC LIMIT 1) f ON true")
AS_KNOWN_SPELLINGS = [Spelling("As known at the time", AS_KNOWN.format("")),
                      Spelling("The period bounded too", AS_KNOWN.format("AND f.period <= l.day"))]


@dataclass
class Table:
    name: str
    columns: str
    rows: Any
    index: str | None = None


def tick_tables(left_rows: int) -> list[Table]:
    columns = "k text, ts timestamp, v float8"
    return [Table("l", columns, asof_data.ticks(1, left_rows).select("k", "ts", "v")),
            Table("r", columns, asof_data.ticks(2, 5 * left_rows).select("k", "ts", "v"), "k, ts")]


def figure_tables(keys: int) -> list[Table]:
    """40 quarters for each key, a quarter of them restated, and 3,000 daily labels."""
    random = np.random.default_rng(3)
    start = (date(2015, 1, 1) - date(1970, 1, 1)).days
    key, period = np.repeat(np.arange(keys), 40), start + np.tile(np.arange(40) * 91, keys)
    known = period + random.integers(20, 60, len(key))
    restated = np.flatnonzero(random.random(len(key)) < 0.25)
    figures = pl.DataFrame({
        "k": np.r_[key, key[restated]], "period": np.r_[period, period[restated]],
        "known": np.r_[known, known[restated] + random.integers(30, 400, len(restated))],
        "eps": random.integers(-500, 2000, len(key) + len(restated)) / 100})
    labels = pl.DataFrame({"k": np.tile(np.arange(keys), 3000),
                           "day": start + np.repeat(np.arange(3000), keys)})
    return [Table("figures", "k int, period date, known date, eps float8",
                  figures.sort("known").cast({"period": pl.Date, "known": pl.Date}),
                  "k, period, known"),
            Table("labels", "k int, day date", labels.cast({"day": pl.Date}))]


def load(connection: Any, tables: list[Table], is_postgres: bool) -> None:
    for table in tables:
        connection.execute(f"DROP TABLE IF EXISTS {table.name}")
        connection.execute(f"CREATE TABLE {table.name} ({table.columns})")
        harness.copy_frame(connection, table.name, table.rows)
        if is_postgres and table.index:
            connection.execute(f"CREATE INDEX ON {table.name} ({table.index})")
    connection.execute("VACUUM ANALYZE" if is_postgres else "CHECKPOINT")


def peer_time(run: Callable[[], Any], stop: Callable[[], None], answer: Any,
              arguments: argparse.Namespace) -> float | None:
    """None if it is stopped."""
    def run_in_time() -> Any:
        with harness.stopped_after(arguments.timeout, stop):
            return run()

    try:
        seconds, rows = harness.measure(run_in_time, arguments.repeats)
    except (psycopg.errors.QueryCanceled, duckdb.InterruptException, duckdb.OutOfMemoryException):
        return None
    if not harness.same_rows(rows, answer):
        raise beside_duckdb.WrongAnswer(f"{answer}, and a peer has {rows}")
    return seconds


def peer_cells(sql: str, peers: list[Any], ours: float, answer: Any,
               arguments: argparse.Namespace) -> list[str]:
    cells = []
    for peer in peers:
        if not sql:
            cells.append("")
            continue
        stop = peer.cancel if isinstance(peer, psycopg.Connection) else peer.interrupt
        seconds = peer_time(lambda: peer.execute(sql).fetchall(), stop, answer, arguments)
        cells.append(f"{seconds / ours:.0f}" if seconds else f"over {arguments.timeout:g} s")
    return cells


def compare(spellings: list[Spelling], tables: list[Table], asofdb: Any, postgres: Any,
            arguments: argparse.Namespace) -> None:
    """The first spelling is the unit of the others."""
    load(asofdb, tables, is_postgres=False)
    peers = []
    if postgres:
        load(postgres, tables, is_postgres=True)
        peers = [postgres, beside_duckdb.connect_duckdb()]
        for table in tables:
            peers[1].from_arrow(table.rows.to_arrow()).create(table.name)

    def query(sql: str) -> Callable[[], Any]:
        return lambda: asofdb.execute(sql).fetchall()

    runs = {spelling.name: query(spelling.sql) for spelling in spellings}
    results = harness.measure_in_turns(runs, list(runs), arguments.repeats)
    rows = []
    for spelling in spellings:
        seconds, answer = results[spelling.name]
        if spelling.same_as and not harness.same_rows(answer, results[spelling.same_as][1]):
            raise beside_duckdb.WrongAnswer(f"{spelling.name} differs from {spelling.same_as}")
        sql = spelling.sql if spelling.standard_sql is None else spelling.standard_sql
        rows.append([spelling.name, f"{seconds * 1000:.1f}",
                     f"{seconds / results[spellings[0].name][0]:.1f}",
                     *peer_cells(sql, peers, seconds, answer, arguments)])
    print(", ".join(f"{table.name}: {len(table.rows):,} rows" for table in tables) + "\n")
    harness.print_table(["Spelling", "ms", "Over the first",
                         *["PostgreSQL over AsofDB", "DuckDB over AsofDB"][:len(peers)]], rows)
    print(flush=True)


def run(asofdb: Any, postgres: Any, arguments: argparse.Namespace) -> None:
    if arguments.rows:
        compare(SPELLINGS, tick_tables(arguments.rows), asofdb, postgres, arguments)
    for keys in arguments.keys:
        compare(AS_KNOWN_SPELLINGS, figure_tables(keys), asofdb, postgres, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--rows", type=int, default=1_000_000,
                        help="trades, with five times as many quotes; 0 leaves them out")
    parser.add_argument("--keys", type=int, nargs="*", default=[100, 10_000],
                        help="for as known at the time")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--timeout", type=float, default=10, help="seconds for a peer's query")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    with (beside_duckdb.work_folder(None, "spellings") as folder,
          harness.asofdb(arguments.binary, folder) as asofdb):
        if arguments.no_peers:
            return run(asofdb, None, arguments)
        with (postgres_server(locale="C") as port,
              psycopg.connect(host="127.0.0.1", port=port, user="postgres",
                              autocommit=True) as postgres):
            run(asofdb, postgres, arguments)


if __name__ == "__main__":
    main()

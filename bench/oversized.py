"""For bench/memory.py: statements that cannot spill, over values near or beyond the memory limit.
Each yields a count, or is refused with 53200."""

from dataclasses import dataclass
from typing import Any

import psycopg

LIMIT_MB = 256
REFUSED = "refused"
VALUE_BYTES = 900_000


@dataclass
class Workload:
    name: str
    sql: str
    expected: int  # the one value of `SELECT count`, or else the number of rows
    may_be_refused: bool = True
    copied_columns: int = 0  # of the one row that COPY FROM STDIN is given

    def run(self, client: Any) -> int | str:
        client.execute(f"CREATE TABLE one AS SELECT repeat('x', {VALUE_BYTES}) AS s")
        client.execute(f"CREATE TABLE wide ({listed('c{} text', 1000)})")
        try:
            return self.count(client.cursor())
        except psycopg.errors.OutOfMemory:
            return REFUSED

    def count(self, cursor: Any) -> int:
        if self.sql.endswith("TO STDOUT"):
            with cursor.copy(self.sql) as copy:
                return sum(1 for _ in copy)
        if self.copied_columns:
            with cursor.copy(self.sql) as copy:
                for column in range(1, self.copied_columns + 1):
                    copy.write("x" * VALUE_BYTES + ("\t" if column < self.copied_columns else "\n"))
        else:
            cursor.execute(self.sql)
        return int(cursor.fetchone()[0] if self.sql.startswith("SELECT count") else cursor.rowcount)


class GrowingRow(Workload):
    """Each UPDATE fills ten more columns of one row, and frees the version before it."""

    def count(self, cursor: Any) -> int:
        cursor.execute(self.sql)
        for ten in range(1, 100):
            cursor.execute(f"UPDATE wide SET {listed(f'c{ten}{{}} = c0', 10)}")
        return int(cursor.rowcount)


def listed(item: str, count: int) -> str:
    return ", ".join(item.format(i) for i in range(count))


def wide_rows(columns: int) -> list[Workload]:
    row = f"SELECT {listed('s AS c{}', columns)} FROM one"
    constants = listed(f"repeat('x', {VALUE_BYTES} + {{}})", columns)
    names = listed("c{}", columns)
    statements = {
        "`SELECT`": row,
        "`SELECT` of constants": f"SELECT {constants}",
        "Sort": f"SELECT * FROM ({row} OFFSET 0) w ORDER BY random()",
        "`INSERT`": f"INSERT INTO wide ({names}) {row}",
        "`COPY TO STDOUT`": f"COPY ({row}) TO STDOUT",
        "`COPY TO` a file": f"COPY ({row}) TO 'wide.csv' (FORMAT csv)",
    }
    fits = columns * VALUE_BYTES < (LIMIT_MB << 20) / 5
    return [*(Workload(f"{name}, {columns:,} columns", sql, 1, not fits)
              for name, sql in statements.items()),
            Workload(f"`COPY FROM`, {columns:,} columns", f"COPY wide ({names}) FROM STDIN", 1,
                     not fits, columns)]


def set_of(call: str, rows: int, may_be_refused: bool = False) -> Workload:
    return Workload(f"`{call.split('(')[0]}`, {rows:,} rows", f"SELECT count(*) FROM {call}", rows,
                    may_be_refused)


def cube(keys: int, rows: int, may_be_refused: bool) -> Workload:
    """All the keys of a row are its number, so each set but the empty one has a group for it."""
    names = listed("k{}", keys)
    source = f"SELECT {listed('i + {0} AS k{0}', keys)} FROM generate_series(1, {rows}) i"
    return Workload(f"`CUBE` of {keys} keys, {rows:,} rows",
                    f"SELECT count(*) FROM (SELECT 1 FROM ({source}) t GROUP BY CUBE ({names})) c",
                    (2 ** keys - 1) * rows + 1, may_be_refused)


LARGE_OBJECT = ("(SELECT '{' || string_agg('\"' || i || '\":1', ',') || '}' "
                "FROM generate_series(1, 2000000) i)")

WORKLOADS = [
    *wide_rows(40),
    *wide_rows(130),
    *wide_rows(1000),
    GrowingRow("`UPDATE`s that grow a row", "INSERT INTO wide (c0) TABLE one", 1),
    set_of("unnest(string_to_array(repeat('a,', 9999999), ','))", 10_000_000),
    set_of("string_to_table(repeat('a,', 19999999), ',')", 20_000_000),
    set_of("regexp_split_to_table(repeat('a,', 7999999), ',')", 8_000_000, True),
    set_of("regexp_matches(repeat('a,', 8000000), 'a', 'g')", 8_000_000, True),
    set_of("json_array_elements(('[' || repeat('1,', 9999999) || '1]')::json)", 10_000_000),
    set_of("jsonb_array_elements(('[' || repeat('1,', 3999999) || '1]')::jsonb)", 4_000_000, True),
    set_of("json_each(('{' || repeat('\"a\":1,', 4999999) || '\"a\":1}')::json)", 5_000_000),
    set_of(f"jsonb_each({LARGE_OBJECT}::jsonb)", 2_000_000, True),
    cube(12, 200, False),
    cube(12, 5000, True),
]

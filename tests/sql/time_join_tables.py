"""Random tables for time joins, and the form of a question about them.

    t (id, k, g, ts, seq, x)           the left rows
    q (id, k, g, ts, ts2, seq, v, s)   the right rows; ts2 is a second time
    q_union, q_view                    q again, as a UNION ALL of two tables and as a view

Ids follow written order. Every other column has NULLs and ties, and one key is frequent.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

# Clocks go forward in the first of these nights, and back in the second.
ZONE = "America/New_York"
STARTS = [datetime(2025, 3, 8, 12), datetime(2025, 11, 1, 12)]
EXTREMES = {
    "timestamp": ["-infinity", "infinity", "4714-11-24 00:00:00 BC", "294276-12-31 23:59:59"],
    "timestamptz": ["-infinity", "infinity", "4714-11-24 00:00+00 BC", "294276-12-31 23:59+00"],
    "timestamp(9)": ["-infinity", "infinity"],
    "date": ["-infinity", "infinity", "4714-11-24 BC", "5874897-12-31"],
    "bigint": [str(-2**63), str(2**63 - 1)],
    "int": [str(-2**31), str(2**31 - 1)],
}
TYPE_PAIRS = [("timestamp", "timestamp"), ("timestamptz", "timestamptz"), ("date", "date"),
              ("bigint", "bigint"), ("bigint", "int"), ("timestamp", "date"),
              ("timestamptz", "timestamp"), ("timestamp(9)", "timestamp(9)"),
              ("timestamp", "timestamp(9)"), ("timestamp(9)", "timestamp")]


@dataclass
class Question:
    """Queries that must all give the same rows, in any order."""
    # For PostgreSQL, with nothing left to chance. None if there is no such query.
    oracle: str | None
    spellings: list = field(default_factory=list)


def literal(value):
    return "NULL" if value is None else f"'{value}'"


class Tables:
    def __init__(self, rng):
        self.rng = rng
        self.left_type, self.right_type = rng.choice(TYPE_PAIRS)
        self.start = rng.choice(STARTS)
        self.steps = rng.choice([6, 60, 600])
        self.extreme_share = rng.choice([0, 0, 0.04])
        self.null_share = rng.choice([0, 0.08])
        self.left = [[self.key(), self.small(3), time, self.small(6), self.small(20)]
                     for time in self.times(self.left_type, rng.choice([2, 25, 60]))]
        self.right = [[self.key(), self.small(3), time, self.time(self.right_type), self.small(6),
                       self.small(20), f"a string too long to be inline {rng.randrange(5)}"]
                      for time in self.times(self.right_type, rng.choice([5, 90, 220]))]

    def distance(self):
        """SQL for something to add to a time."""
        if "int" in self.left_type or self.left_type == "date":
            return str(self.rng.choice([0, 1, 3, 40]))
        length = self.rng.choice(["0", "30 min", "90 min", "5 hours", "1 day", "1 month"])
        return f"interval '{length}'"

    def small(self, count):
        return None if self.rng.random() < self.null_share else self.rng.randrange(count)

    def key(self):
        rank = self.small(12)
        return None if rank is None else "hot" if rank < 7 else f"k{rank}{self.rng.randrange(2)}"

    def time(self, type_name, step=None):
        if self.rng.random() < self.null_share:
            return None
        if self.rng.random() < self.extreme_share:
            return self.rng.choice(EXTREMES[type_name])
        step = self.rng.randrange(self.steps) if step is None else step
        if "int" in type_name:
            return step
        if type_name == "date":
            return self.start.date() + timedelta(days=step // 3)
        zone = "+00" if type_name == "timestamptz" else ""
        return f"{self.start + timedelta(minutes=30 * step)}{zone}"

    def times(self, type_name, count):
        steps = [self.rng.randrange(self.steps) for _ in range(count)]
        if self.rng.random() < 0.7:
            steps.sort()
        return [self.time(type_name, step) for step in steps]

    def definitions(self, for_postgres):
        def values(rows, first_id=0):
            return ", ".join(f"({', '.join(map(literal, [i, *row]))})"
                             for i, row in enumerate(rows, first_id))

        half = len(self.right) // 2
        time = self.right_type
        columns = f"(id int, k text, g int, ts {time}, ts2 {time}, seq int, v int, s text)"
        sql = f"""
            DROP VIEW IF EXISTS q_union, q_view; DROP TABLE IF EXISTS t, q, q_old, q_new;
            SET TimeZone = '{ZONE}';
            CREATE TABLE t (id int, k text, g int, ts {self.left_type}, seq int, x int);
            CREATE TABLE q {columns}; CREATE TABLE q_old {columns}; CREATE TABLE q_new {columns};
            INSERT INTO t VALUES {values(self.left)};
            INSERT INTO q VALUES {values(self.right)};
            INSERT INTO q_old VALUES {values(self.right[:half])};
            INSERT INTO q_new VALUES {values(self.right[half:], half)};
            CREATE VIEW q_union AS SELECT * FROM q_old UNION ALL SELECT * FROM q_new;
            CREATE VIEW q_view AS SELECT id, k, g, ts, ts2, seq, v + 0 AS v, s FROM q"""
        return sql.replace("timestamp(9)", "timestamp") if for_postgres else sql

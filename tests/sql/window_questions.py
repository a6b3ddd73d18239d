"""Questions for time_joins_property.py about aggregates over a window around each left row."""

from closest_questions import ALL_LEFT_COLUMNS, KEYS, MIRRORED
from time_join_tables import Question

# The last three make it no window join.
CONDITIONS = ["q.v > 4", "t.x > 3", "q.s LIKE '%1'", "q.v <> 0 AND 100 / q.v > 7",
              "t.x <> 0 AND 100 / t.x > 7", "q.seq + 1 = t.seq + 1", "q.v <> t.x", "q.ts2 <= t.ts",
              "(q.v < t.x OR q.seq = t.seq)"]
# Floats hold small integers, so that their sums are exact in any order.
COMBINING = ["count(*)", "count(q.v)", "sum(q.v)", "avg(q.v)", "min(q.v)", "max(q.s)", "min(q.ts2)",
             "sum(q.v::float8)", "avg(q.v::float8)", "avg(q.v::float4)", "sum(q.v * 1.5)",
             "avg(q.v * 1e40)", "sum(q.v::bigint * q.seq)", "sum(coalesce(q.v, 7))",
             "avg(q.v * interval '1 hour')", "bool_and(q.v > 1)", "bool_or(q.v IS NULL)",
             "bit_xor(q.v)", "count(1)", "min(q.v::float8)"]
OTHERS = ["round(var_samp(q.v), 8)", "round(covar_pop(q.v, q.seq)::numeric * 7 + 0.00001, 3)",
          "count(DISTINCT q.v)", "sum(q.v * t.x)", "string_agg(q.s, '' ORDER BY q.id)"]
FILTERS = ["q.v > 9", "q.seq IS NULL", "t.x > 5", "q.ts <= t.ts", "q.ts > t.ts AND q.v < 15",
           "q.g = t.g", "q.v > t.x"]
CASE_RESULTS = ["q.v", "coalesce(q.v, 1)"]
# The left rows of one group may have different windows.
GROUPS = ["t.k", "t.k, t.ts", "t.x % 3, t.g", ""]


class Window:
    """A random way to give each row of t a span of q."""

    def __init__(self, tables):
        self.tables, self.rng = tables, tables.rng
        rng = self.rng
        self.source = rng.choice(["q", "q", "q", "q_union q", "q_view q"])
        ends = rng.choice([">", "<", *["><"] * 6, "><<"])
        # A time that is computed, and so might fail.
        self.time = rng.choice([*["q.ts"] * 5, f"(q.ts + q.g * {tables.distance()})"])
        self.conjuncts = [*rng.choice(KEYS), *(self.bound(op) for op in ends),
                          *rng.sample(CONDITIONS, rng.choice([0, 0, 0, 1, 2]))]

    def bound(self, op):
        rng, time, distance = self.rng, self.time, self.tables.distance()
        outward, inward = ("-", "+") if op == ">" else ("+", "-")
        own_width = f"t.x * {distance}"
        right, left = rng.choice([
            (time, "t.ts"), *[(time, f"t.ts {outward} {distance}")] * 4,
            (time, f"t.ts {inward} {distance}"), (time, f"t.ts {outward} {own_width}"),
            (f"{time} {inward} {distance}", "t.ts")])
        op += rng.choice(["", "="])
        return rng.choice([f"{right} {op} {left}", f"{left} {MIRRORED[op]} {right}"])

    def condition(self):
        self.rng.shuffle(self.conjuncts)
        return " AND ".join(self.conjuncts)

    def aggregates(self, share_of_others):
        rng = self.rng
        calls = []
        for _ in range(rng.choice([1, 2, 4])):
            if rng.random() < share_of_others:
                calls.append(rng.choice(OTHERS))
            elif rng.random() < 0.25:
                calls.append(f"{rng.choice(COMBINING)} FILTER (WHERE {rng.choice(FILTERS)})")
            elif rng.random() < 0.15:
                calls.append(f"{rng.choice(['count', 'sum', 'avg', 'max'])}(CASE WHEN "
                             f"{rng.choice(FILTERS)} THEN {rng.choice(CASE_RESULTS)} "
                             f"{rng.choice(['', '', 'ELSE 0'])} END)")
            else:
                calls.append(rng.choice(COMBINING))
        return calls

    def subquery(self, calls):
        return f"(SELECT {', '.join(calls)} FROM {self.source} WHERE {self.condition()})"

    def pairs(self, join):
        sides = ["t", self.source]
        if join == "JOIN":
            self.rng.shuffle(sides)
        return f"{sides[0]} {join} {sides[1]} ON {self.condition()}"


def subqueries(window, calls):
    scalars = ", ".join(window.subquery([call]) for call in calls)
    return [f"SELECT t.id, w.* FROM t, LATERAL {window.subquery(calls)} w",
            f"SELECT t.id, w.* FROM t LEFT JOIN LATERAL {window.subquery(calls)} w ON true",
            f"SELECT t.id, {scalars} FROM t"]


def aggregates_of_each_row(tables):
    window = Window(tables)
    spellings = subqueries(window, window.aggregates(0.15))
    return Question(spellings[0], spellings)


def subquery_with_conditions(tables):
    window = Window(tables)
    counted = window.subquery(["count(*)"])
    sql = tables.rng.choice([
        f"SELECT t.id, CASE WHEN t.x > 8 THEN {counted} END FROM t",
        f"SELECT t.id FROM t WHERE t.seq < {counted} AND t.x > 2",
        f"SELECT t.id, w.* FROM t LEFT JOIN LATERAL {counted} w ON w.count > 1 AND t.x < 15",
        f"SELECT t.id, w.* FROM t, LATERAL {counted[:-1]} HAVING sum(q.v) > t.x) w",
        f"SELECT array_agg(n) FROM (SELECT {counted} FROM (SELECT * FROM t ORDER BY id DESC) t) "
        "w (n)",
        f"SELECT o.id, (SELECT sum({counted}) FROM t WHERE t.x = o.x) FROM t o"])
    return Question(sql, [sql])


def grouped_by_left_row(tables):
    window, rng = Window(tables), tables.rng
    calls, join = ", ".join(window.aggregates(0.15)), rng.choice(["JOIN", "LEFT JOIN"])
    oracle = f"SELECT t.id, {calls} FROM {window.pairs(join)} GROUP BY t.id"
    # The groups are then known to be single rows.
    unique = f"WITH t AS (SELECT DISTINCT {ALL_LEFT_COLUMNS} FROM t) {oracle}"
    unique = unique.replace("GROUP BY t.id", f"GROUP BY {ALL_LEFT_COLUMNS}")
    return Question(oracle, [oracle, unique])


def grouped_otherwise(tables):
    window, rng = Window(tables), tables.rng
    calls = [*window.aggregates(0.05), rng.choice(["max(t.x)", "count(t.x)", "count(*)"])]
    groups, pairs = rng.choice(GROUPS), window.pairs(rng.choice(["JOIN", "LEFT JOIN"]))
    pairs += rng.choice(["", "", " JOIN (VALUES (0), (1), (1)) v (g) ON v.g = t.g"])
    sql = (f"SELECT {groups}, {', '.join(calls)} FROM {pairs} GROUP BY {groups}" if groups
           else f"SELECT {', '.join(calls)} FROM {pairs}")
    return Question(sql, [sql])


def first_and_last(tables):
    """Ties go by written order."""
    window = Window(tables)
    ours = ["first(q.id, q.ts2)", "last(q.s, q.ts)", "sum(q.v)"]
    theirs = ["(array_agg(q.id ORDER BY q.ts2, q.id) FILTER (WHERE q.ts2 IS NOT NULL))[1]",
              "(array_agg(q.s ORDER BY q.ts DESC, q.id DESC))[1]", "sum(q.v)"]
    grouped = f"SELECT t.id, {', '.join(ours)} FROM {window.pairs('LEFT JOIN')} GROUP BY t.id"
    return Question(subqueries(window, theirs)[0], [*subqueries(window, ours), grouped])


def series(tables):
    """The order of the rows shows in the result."""
    window = Window(tables)
    ours = ["round(ema(q.v, 0.5 ORDER BY q.ts)::numeric + 0.0000001, 4)"]
    grouped = (f"WITH t AS (SELECT DISTINCT {ALL_LEFT_COLUMNS} FROM t) SELECT t.id, {ours[0]} "
               f"FROM {window.pairs('LEFT JOIN')} GROUP BY {ALL_LEFT_COLUMNS}")
    rows = window.subquery(["*"])
    stored = f"SELECT t.id, (WITH q AS MATERIALIZED {rows} SELECT {ours[0]} FROM q) FROM t"
    return Question(None, [*subqueries(window, ours), grouped, stored])


QUESTIONS = [series, aggregates_of_each_row, aggregates_of_each_row, subquery_with_conditions,
             grouped_by_left_row, grouped_otherwise, first_and_last]

"""Questions for time_joins_property.py about all the rows within a range, for every join type."""

from closest_questions import CONDITIONS, KEYS, MIRRORED
from time_join_tables import Question

# Left rows as intervals, some of which end before they start.
PERIODS = "(SELECT *, lead(ts, 2) OVER (ORDER BY id) AS ts2 FROM t) t"
VERSIONS = ("(SELECT id, k, g, ts, lead(ts) OVER (PARTITION BY k ORDER BY ts, id) AS ts2, "
            "seq, v, s FROM q) q")
RANGE_TYPES = {"timestamp": "tsrange", "timestamptz": "tstzrange", "date": "daterange",
               "bigint": "int8range"}


def compared(rng, right, op, left):
    return rng.choice([f"{right} {op} {left}", f"{left} {MIRRORED[op]} {right}"])


def strict_or_not(rng, op):
    return op + rng.choice(["", "="])


def shifted(tables, time):
    return tables.rng.choice([time, f"{time} {tables.rng.choice('+-')} {tables.distance()}"])


def joins_on(tables, bounds, left="t", right=None):
    """One join type, in each of its spellings."""
    rng = tables.rng
    right = right or rng.choice(["q", "q", "q", "q_union q", "q_view q"])
    others = rng.sample(CONDITIONS, rng.choice([0, 0, 0, 1, 2]))
    kind = rng.choice(["inner", "inner", "left", "left", "full", "semi", "anti", "mark"])
    # PostgreSQL has a full join only on an equality.
    keys = rng.choice(KEYS[:2] if kind == "full" else KEYS)
    conjuncts = [*keys, *bounds, *others]
    rng.shuffle(conjuncts)
    on = " AND ".join(conjuncts)
    pairs, rows = "SELECT t.id, t.k, q.id, q.s FROM", f"SELECT t.id, t.k FROM {left}"
    subquery = f"(SELECT q.id, q.s FROM {right} WHERE {on})"
    spellings = {
        "inner": [f"{pairs} {left} JOIN {right} ON {on}", f"{pairs} {right}, {left} WHERE {on}",
                  f"{pairs} {left}, LATERAL {subquery} q"],
        "left": [f"{pairs} {left} LEFT JOIN {right} ON {on}",
                 f"{pairs} {right} RIGHT JOIN {left} ON {on}",
                 f"{pairs} {left} LEFT JOIN LATERAL {subquery} q ON true"],
        "full": [f"{pairs} {left} FULL JOIN {right} ON {on}",
                 f"{pairs} {right} FULL JOIN {left} ON {on}"],
        "semi": [f"{rows} WHERE EXISTS {subquery}",
                 f"SELECT DISTINCT t.id, t.k FROM {left} JOIN {right} ON {on}"],
        "anti": [f"{rows} WHERE NOT EXISTS {subquery}",
                 f"{rows} LEFT JOIN {right} ON {on} WHERE q.id IS NULL"],
        "mark": [f"SELECT t.id, EXISTS {subquery} FROM {left}"],
    }[kind]
    if kind == "left" and rng.random() < 0.4:
        spellings = [f"{pairs} {right} LEFT JOIN {left} ON {on}"]
    return Question(spellings[0], spellings)


def bound(tables, right, op, left):
    """With a constant on either side, or both."""
    rng = tables.rng
    right = shifted(tables, right) if rng.random() < 0.3 else right
    return compared(rng, right, strict_or_not(rng, op), shifted(tables, left))


def band(tables):
    rng = tables.rng
    before, after = f"t.ts - {tables.distance()}", f"t.ts + {tables.distance()}"
    return joins_on(tables, rng.choice([
        [f"q.ts BETWEEN {before} AND {after}"],
        [f"t.ts BETWEEN q.ts - {tables.distance()} AND q.ts + {tables.distance()}"],
        [f"q.ts BETWEEN SYMMETRIC {after} AND {before}"],
        [f"(q.ts BETWEEN {before} AND t.ts OR q.ts > {after} AND q.ts < {shifted(tables, after)})"],
        [bound(tables, "q.ts", ">", before), bound(tables, "q.ts", "<", after)]]))


def band_by_difference(tables):
    rng = tables.rng
    if (tables.left_type, tables.right_type) == ("timestamp", "date"):
        return band(tables)
    first, second = rng.sample(["t.ts", "q.ts"], 2)
    difference, limit = f"{first} - {second}", tables.distance()
    less, greater = strict_or_not(rng, "<"), strict_or_not(rng, ">")
    choices = [[f"{difference} {less} {limit}", f"{difference} {greater} -{tables.distance()}"],
               [f"{difference} {less} {limit}", f"{first} {greater} {second}"]]
    if "interval" in limit:
        seconds = rng.choice(["0", "1800", "5400.5", "86400"])
        choices += [[f"abs(extract(epoch FROM {difference})) {less} {seconds}"],
                    [f"abs(extract(epoch FROM {difference}) / 60) {less} 30"],
                    [f"1000 * extract(epoch FROM {difference})::float8 BETWEEN 0 AND 5400000"],
                    [f"extract(epoch FROM {difference}) / -3600 BETWEEN -1 AND 2"],
                    [f"date_part('epoch', {difference}) BETWEEN -1800 AND {seconds}"]]
    else:
        choices += [[f"abs({difference}) {less} {limit}"]]
    return joins_on(tables, rng.choice(choices))


def any_bounds(tables):
    """One to three, on any columns and in any directions."""
    rng = tables.rng
    return joins_on(tables, [bound(tables, rng.choice(["q.ts", "q.ts", "q.ts2"]), rng.choice("<>"),
                                   "t.ts") for _ in range(rng.choice([1, 1, 2, 3]))])


def open_end(tables, time, op, end, other):
    """`time op end`, where a NULL end, or some other test of its row, may leave it open."""
    rng = tables.rng
    test = compared(rng, time, strict_or_not(rng, op), end)
    choices = [test, f"({end} IS NULL OR {test})", f"({test} OR {other} OR {end} IS NULL)",
               f"({test}) IS NOT FALSE", f"coalesce({test}, true)",
               f"{time} {strict_or_not(rng, op)} coalesce({end}, {time})"]
    if "int" not in tables.left_type:
        infinity = "'infinity'" if op == "<" else "'-infinity'"
        choices.append(f"{time} {strict_or_not(rng, op)} coalesce({end}, {infinity})")
    return rng.choice(choices)


def validity_intervals(tables):
    rng = tables.rng
    start = rng.choice([bound(tables, "q.ts", "<", "t.ts"), "q.ts <= t.ts",
                        open_end(tables, "t.ts", ">", "q.ts", "q.v = 1")])
    return joins_on(tables, [start, open_end(tables, "t.ts", "<", "q.ts2", "q.seq = 0")],
                    right=rng.choice([VERSIONS, None]))


def points_within_periods(tables):
    return joins_on(tables, [bound(tables, "q.ts", ">", "t.ts"),
                             open_end(tables, "q.ts", "<", "t.ts2", "t.x = 3")], left=PERIODS)


def overlapping_intervals(tables):
    rng = tables.rng
    choices = [[bound(tables, "q.ts", "<", "t.ts2"), bound(tables, "q.ts2", ">", "t.ts")],
               [compared(rng, "greatest(t.ts, q.ts)", strict_or_not(rng, rng.choice("<<>")),
                         "least(t.ts2, q.ts2)")],
               [rng.choice(["q.ts BETWEEN SYMMETRIC t.ts AND t.ts2",
                            "t.ts BETWEEN SYMMETRIC q.ts AND q.ts2"])],
               [open_end(tables, "q.ts", "<", "t.ts2", "t.x = 3"),
                open_end(tables, "t.ts", "<", "q.ts2", "q.seq = 0")]]
    if tables.left_type == tables.right_type and "timestamp" in tables.left_type:
        choices.append(["(t.ts, t.ts2) OVERLAPS (q.ts, q.ts2)"])
    kind = RANGE_TYPES.get(tables.left_type)
    if kind and tables.left_type == tables.right_type:
        left, right = (f"{kind}(least({side}.ts, {side}.ts2), {side}.ts2, "
                       f"'{rng.choice('[(')}{rng.choice('])')}')" for side in "tq")
        choices += [[f"{left} && {right}"], [f"{left} @> q.ts"], [f"t.ts <@ {right}"]]
    return joins_on(tables, rng.choice(choices), PERIODS, rng.choice([VERSIONS, None]))


def band_of_numbers(tables):
    rng = tables.rng
    kind = rng.choice(["int2", "float4", "float8", "numeric", "numeric(8,2)"])
    left, right = f"(t.x / 4.0)::{kind}", f"(q.v / 4.0)::{kind}"
    if kind in ("float4", "float8", "numeric") and rng.random() < 0.5:
        left, right = (f"CASE {n} WHEN 0 THEN 'NaN' WHEN 1 THEN 'inf' WHEN 2 THEN '-inf' "
                       f"ELSE ({n} / 10.0)::{kind} END" for n in ["t.x", "q.v"])
    difference = " - ".join(rng.sample([left, right], 2))
    width = rng.choice(["0", "0.25", "1", "t.seq"])
    return joins_on(tables, rng.choice([
        [f"{right} BETWEEN {left} - {width} AND {left} + {width}"],
        [f"abs({right} - {left}) {strict_or_not(rng, '<')} {width}"],
        [f"{difference} BETWEEN {rng.choice(['-0.3', '0', '0.1'])} AND {width}"],
        [f"{difference} {strict_or_not(rng, rng.choice('<>'))} {width}"],
        [f"{left} >= {right}", f"{left} < {right} + q.seq"],
        ["(t.x, t.seq) > (q.v, q.seq)", "q.v > t.x - 3"]]))


def bounds_that_can_fail(tables):
    """They fail only for rows that another conjunct rejects."""
    rng = tables.rng
    bounds = rng.choice([["60 / q.v BETWEEN t.x - 2 AND t.x + 2", "q.v * t.id <> 0"],
                         ["q.v >= 60 / t.x", "q.v < 60 / t.x + 3", "t.x * q.id <> 0"],
                         ["q.seq <= t.x", "60 / q.v > t.x", "q.v * t.id <> 0"]])
    question = joins_on(tables, bounds)
    oracle = question.oracle.replace("/ q.v", "/ nullif(q.v, 0)")
    return Question(oracle.replace("/ t.x", "/ nullif(t.x, 0)"), question.spellings)


QUESTIONS = [band, band, band_by_difference, any_bounds, validity_intervals, validity_intervals,
             points_within_periods, overlapping_intervals, band_of_numbers, band_of_numbers,
             bounds_that_can_fail]

"""Questions for time_joins_property.py about the closest rows, each in many spellings."""

import re

from time_join_tables import Question

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
KEYS = [["q.k = t.k"], ["t.k = q.k", "q.g = t.g"], ["q.g IS NOT DISTINCT FROM t.g"], []]
CONDITIONS = ["q.v > 4", "t.x > 3", "q.v <> t.x", "q.v > t.x", "q.v + q.seq <= t.x",
              "q.v <> 0 AND 100 / q.v > 7", "q.ts2 <= t.ts", "(q.v < t.x OR q.seq = t.seq)"]
TIE_KEYS = [[], [], ["q.seq DESC"], ["q.seq NULLS FIRST", "q.s DESC"]]
ALL_LEFT_COLUMNS = "t.id, t.k, t.g, t.ts, t.seq, t.x"


class Search:
    """A random way to relate q to t by keys and time."""

    def __init__(self, tables, left_time=None):
        self.rng = rng = tables.rng
        self.source = rng.choice(["q", "q", "q", "q_union q", "q_view q"])
        self.op = rng.choice(list(MIRRORED))
        self.is_backward = self.op[0] == "<"
        self.direction = "DESC" if self.is_backward else "ASC"
        shift = f"t.ts {rng.choice('+-')} {tables.distance()}"
        self.left_time = left_time or rng.choice(["t.ts", "t.ts", "t.ts", shift])
        self.bound = self.compare("q.ts", self.op, self.left_time)
        self.keys = rng.choice(KEYS)
        self.others = rng.sample(CONDITIONS, rng.choice([0, 0, 1, 2]))
        self.far_bound = []
        if rng.random() < 0.3:
            far = f"{self.left_time} {'-' if self.is_backward else '+'} {tables.distance()}"
            op = MIRRORED[self.op[0]] + rng.choice(["", "="])
            self.far_bound = [self.compare("q.ts", op, far)]

    def compare(self, right, op, left):
        return self.rng.choice([f"{right} {op} {left}", f"{left} {MIRRORED[op]} {right}"])

    def condition(self):
        conjuncts = [*self.keys, self.bound, *self.others, *self.far_bound]
        self.rng.shuffle(conjuncts)
        return " AND ".join(conjuncts)

    def asof_conditions(self):
        """What follows the right side of an ASOF JOIN."""
        rest = [*self.keys, *(f"({each}) IS TRUE" for each in self.others)]
        far = [f"({each}) IS TRUE" for each in self.far_bound]
        keys = " AND ".join([*self.keys, *self.others, *self.far_bound])
        return [f"ON {' AND '.join([self.bound, *rest, *self.far_bound])}",
                f"ON {' AND '.join([*far, *rest, self.bound])}",
                f"MATCH_CONDITION ({self.bound}) {'ON ' + keys if keys else ''}"]

    def subquery(self, columns, order, tail="LIMIT 1"):
        return (f"(SELECT {columns} FROM {self.source} WHERE {self.condition()} "
                f"ORDER BY {', '.join(order)} {tail})")

    def pairs(self, join):
        return f"t {join} {self.source} ON {self.condition()}"


def lateral(subquery, join="LEFT JOIN", columns="t.id, c.*"):
    return f"SELECT {columns} FROM t {join} LATERAL {subquery} c ON true"


def first_rows(search, order, limit=1, offset=0):
    """Of tied rows, a subquery takes the first written."""
    join = search.rng.choice(["LEFT JOIN", "LEFT JOIN", "JOIN"])
    tail = f"LIMIT {limit} OFFSET {offset}"
    total_order = [*order, "q.id"]
    oracle = lateral(search.subquery("q.id, q.s", total_order, tail), join)
    spellings = [oracle, lateral(search.subquery("q.id, q.s", order, tail), join)]
    if offset == 0:
        spellings.append(
            f"SELECT id, q_id, s FROM (SELECT t.id, q.id AS q_id, q.s, row_number() OVER ("
            f"PARTITION BY t.id ORDER BY {', '.join(total_order)}) AS n FROM {search.pairs(join)}"
            f") pairs WHERE n <= {limit}")
    if (limit, offset) == (1, 0):
        spellings.append(f"SELECT DISTINCT ON (t.id) t.id, q.id, q.s FROM {search.pairs(join)} "
                         f"ORDER BY t.id, {', '.join(total_order)}")
        spellings.append(f"SELECT DISTINCT t.id, first_value(q.id) OVER w, first_value(q.s) OVER w "
                         f"FROM {search.pairs(join)} "
                         f"WINDOW w AS (PARTITION BY t.id ORDER BY {', '.join(total_order)})")
    if limit == 1 and (offset == 0 or join == "LEFT JOIN"):
        elements = (f"(array_agg({column} ORDER BY {', '.join(total_order)}))[{offset + 1}]"
                    for column in ["q.id", "q.s"])
        spellings.append(f"SELECT t.id, {', '.join(elements)} FROM {search.pairs(join)} "
                         "GROUP BY t.id")
    if limit == 1 and join == "LEFT JOIN":
        spellings.append(f"SELECT t.id, {search.subquery('q.id', order, tail)}, "
                         f"{search.subquery('q.s', order, tail)} FROM t")
    return Question(oracle, spellings)


def random_limit(rng):
    return rng.choice([(1, 0), (1, 0), (1, 0), (2, 0), (9, 0), (1, 1), (3, 2)])


def closest_rows(tables):
    search = Search(tables)
    order = [f"q.ts {search.direction}", *tables.rng.choice(TIE_KEYS)]
    return first_rows(search, order, *random_limit(tables.rng))


def as_known_at_the_time(tables):
    """The bound is on one time, and the order on another."""
    search, rng = Search(tables), tables.rng
    first = rng.choice(["q.ts2 DESC", "q.ts2 DESC NULLS LAST", "q.ts2", "q.s", "q.v - t.x"])
    return first_rows(search, [first, f"q.ts {search.direction}"], *random_limit(rng))


def last_row_of_key(tables):
    search, rng = Search(tables), tables.rng
    search.bound, search.far_bound, search.keys = "true", [], rng.choice(KEYS[:3])
    # It takes few left rows for this to be an ASOF join.
    few = rng.choice(["t", "(SELECT * FROM t ORDER BY id LIMIT 1) t"])
    order = f"q.ts {search.direction} NULLS {rng.choice(['FIRST', 'LAST'])}"
    question = first_rows(search, [order, *rng.choice(TIE_KEYS)], *random_limit(rng))
    oracle, *spellings = (re.sub(r"FROM t(?![.\w])", f"FROM {few}", sql)
                          for sql in [question.oracle, *question.spellings])
    return Question(oracle, spellings)


def asof_join(tables):
    """Of tied rows, ASOF JOIN and `last` take the last written."""
    search = Search(tables)
    oracle = lateral(search.subquery("q.id", [f"q.ts {search.direction}", "q.id DESC"]))
    spellings = [f"SELECT t.id, q.id FROM t ASOF JOIN {search.source} {condition}"
                 for condition in search.asof_conditions()]
    if search.is_backward:
        spellings += [f"SELECT t.id, (SELECT last(q.id, q.ts) FROM {search.source} "
                      f"WHERE {search.condition()}) FROM t",
                      f"SELECT t.id, last(q.id, q.ts) FROM {search.pairs('LEFT JOIN')} "
                      "GROUP BY t.id"]
    return Question(oracle, [oracle, *spellings])


def joining_back(tables):
    """Every row at the closest time."""
    search = Search(tables)
    extreme = f"{'max' if search.is_backward else 'min'}(q.ts)"
    time = f"(SELECT {extreme} FROM {search.source} WHERE {search.condition()})"
    keys = " AND ".join([*(key.replace("q.", "r.") for key in search.keys), "true"])
    oracle = f"SELECT t.id, r.id FROM t JOIN q r ON {keys} AND r.ts = {time}"
    grouped = (f"(SELECT {ALL_LEFT_COLUMNS}, {extreme} AS at FROM {search.pairs('JOIN')} "
               f"GROUP BY {ALL_LEFT_COLUMNS})")
    return Question(oracle, [
        oracle, f"SELECT t.id, r.id FROM q r, t WHERE {time} = r.ts AND {keys}",
        f"SELECT t.id, r.id FROM t, LATERAL {time} m (at), q r WHERE {keys} AND r.ts = m.at",
        f"WITH m AS {grouped} SELECT t.id, r.id FROM m t JOIN q r ON {keys} AND r.ts = t.at",
        f"SELECT t.id, r.id FROM t JOIN q r ON {keys} WHERE r.ts IN {time}"])


def joining_back_among_joins(tables):
    search, rng = Search(tables), tables.rng
    time = (f"(SELECT {'max' if search.is_backward else 'min'}(q.ts) FROM {search.source} "
            f"WHERE {search.condition().replace('t.k', rng.choice(['t.k', 'r.k']))})")
    back = f"r.k = t.k AND r.ts {rng.choice(['=', 'IN', 'NOT IN'])} {time}"
    sql = rng.choice([
        f"SELECT t.id, r.id, d.n FROM t JOIN q r ON true {further_join(rng, 'r')} WHERE {back}",
        f"SELECT t.id, r.id FROM t LEFT JOIN q r ON {back}",
        f"SELECT t.id, (SELECT sum(r.id) FROM q r WHERE {back}) FROM t"])
    return Question(sql, [sql])


def further_join(rng, right="q"):
    """It repeats some rows and drops others, perhaps by their right columns."""
    key = rng.choice(["d.g = t.g", "d.g = t.g", f"d.k = {right}.k", f"d.g = {right}.seq"])
    return (f"{rng.choice(['JOIN', 'LEFT JOIN'])} (VALUES (1, 'hot', 0), (2, 'hot', 1), "
            f"(3, 'k70', 1)) d (n, k, g) ON {key}")


def closest_pairs_among_joins(tables):
    search, rng = Search(tables), tables.rng
    pairs = f"{search.pairs(rng.choice(['JOIN', 'LEFT JOIN']))} {further_join(rng)}"
    pairs += rng.choice(["", "", " WHERE q.v > d.n", " WHERE q.v > 3"])
    order = f"q.ts {search.direction}, q.id, d.n"
    sql = rng.choice([
        f"SELECT DISTINCT ON (t.id) t.id, q.id, d.n FROM {pairs} ORDER BY t.id, {order}",
        f"SELECT * FROM (SELECT t.id, q.id, d.n, row_number() OVER (PARTITION BY t.id "
        f"ORDER BY {order}) FROM {pairs}) p (a, b, c, number) WHERE number <= 2",
        f"SELECT t.id, d.n, {'max' if search.is_backward else 'min'}(q.ts) FROM {pairs} "
        "GROUP BY t.id, d.n"])
    return Question(sql, [sql])


def first_rank(tables):
    search, rng = Search(tables), tables.rng
    pairs = search.pairs(rng.choice(["JOIN", "LEFT JOIN"]))
    pairs += rng.choice(["", "", f" {further_join(rng)}", " WHERE q.v > 3"])
    order = ", ".join([f"q.ts {search.direction}", *rng.choice(TIE_KEYS)])
    sql = (f"SELECT * FROM (SELECT t.id, q.id, {rng.choice(['rank', 'dense_rank'])}() OVER ("
           f"PARTITION BY {rng.choice(['t.id', 't.id', 't.k'])} ORDER BY {order}) FROM {pairs}) "
           f"p (a, b, place) WHERE place {rng.choice(['= 1', '< 2', '<= 2'])}")
    return Question(sql, [sql])


def sequence_numbers(tables):
    search = Search(tables, "t.ts")
    search.bound = search.compare("(q.ts, q.seq)", search.op, "(t.ts, t.seq)")
    search.others = [each for each in search.others if " OR " not in each]
    search.far_bound = []
    order = [f"q.ts {search.direction}", f"q.seq {search.direction} NULLS LAST", "q.id DESC"]
    oracle = lateral(search.subquery("q.id", order))
    return Question(oracle, [oracle, *(
        f"SELECT t.id, q.id FROM t ASOF JOIN {search.source} {condition}"
        for condition in search.asof_conditions()[1:])])


def markouts(tables):
    search = Search(tables, "t.ts + h.d")
    distances = [tables.distance() for _ in range(3)]
    offsets = tables.rng.choice([
        f"(VALUES {', '.join(f'({n}, {d})' for n, d in enumerate(distances))}) h (n, d)",
        f"unnest(ARRAY[{', '.join(distances)}, NULL]) WITH ORDINALITY h (d, n)"])
    left = f"t CROSS JOIN {offsets}"
    subquery = search.subquery("q.id", [f"q.ts {search.direction}", "q.id DESC"])
    oracle = f"SELECT t.id, h.n, c.id FROM {left} LEFT JOIN LATERAL {subquery} c ON true"
    return Question(oracle, [oracle, f"SELECT t.id, h.n, q.id FROM {left} "
                                     f"ASOF JOIN {search.source} {search.asof_conditions()[0]}"])


def closest_rows_within_subquery(tables):
    search = Search(tables)
    rows = search.subquery("q.id, q.v", [f"q.ts {search.direction}", "q.id"], "LIMIT 3")
    row = rows.replace("LIMIT 3", "LIMIT 1")
    oracle = tables.rng.choice([
        f"SELECT t.id, (SELECT sum(v) FROM {rows} r) FROM t",
        f"SELECT t.id, (SELECT array_agg(id) FROM {rows} r) FROM t",
        f"SELECT t.id, t.x IN (SELECT v FROM {rows} r) FROM t",
        f"SELECT t.id, r.id FROM t LEFT JOIN LATERAL {rows} r ON r.v > t.x",
        f"SELECT t.id, r.id FROM t LEFT JOIN LATERAL {row} r ON r.v > 9",
        f"SELECT array_agg(r.id) FROM (SELECT * FROM t ORDER BY x, id OFFSET 0) t "
        f"LEFT JOIN LATERAL {row} r ON true"])
    return Question(oracle, [oracle])


def shifted_right_time(tables):
    search = Search(tables)
    time = f"q.ts {tables.rng.choice('+-')} {tables.distance()}"
    search.bound = search.compare(time, search.op, search.left_time)
    return first_rows(search, [f"{tables.rng.choice(['q.ts', time])} {search.direction}"])


QUESTIONS = [closest_rows, closest_rows, as_known_at_the_time, last_row_of_key, asof_join,
             joining_back, sequence_numbers, markouts, closest_rows_within_subquery,
             shifted_right_time, joining_back_among_joins, closest_pairs_among_joins, first_rank]

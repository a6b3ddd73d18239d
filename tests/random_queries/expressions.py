"""Random expressions of a given kind, which neither fail nor depend on the order of rows."""

import re
from dataclasses import dataclass, replace

from schema import KINDS, LITERALS, SQL_TYPES

COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]

# {kind} stands for an operand of that kind, and {same} for one of the result's.
ANY_KIND = [
    "coalesce({same}, {same})", "nullif({same}, {same})", "greatest({same}, {same})",
    "least({same}, {same})", "CASE WHEN {bool} THEN {same} ELSE {same} END",
    "CASE WHEN {bool} THEN {same} WHEN {bool} THEN {same} END",
    "CASE {int} WHEN 1 THEN {same} WHEN {int} THEN {same} ELSE {same} END",
]
TEMPLATES = {
    "int": ["({int} + {int})", "({int} - {int})", "({int} * 2)", "({int} % 3)", "(- {int})",
            "({int} / nullif({int}, 0))", "abs({int})", "length({text})", "({numeric})::int",
            "({date} - {date})", "({bool})::int", "extract(day FROM {date})::int",
            "({int})::bigint", "strpos({text}, {text})", "length({bytea})",
            "cardinality({array})", "({array})[1]", "({jsonb} ->> 'n')::int",
            "extract(minute FROM {time})::int"],
    "numeric": ["({numeric} + {numeric})", "({numeric} - {int})", "({numeric} * {int})",
                "round({numeric} * {numeric}, 2)", "round({numeric} / nullif({numeric}, 0), 2)",
                "abs({numeric})", "({int})::numeric(12,2)", "({numeric})::numeric(20,2)",
                "({numeric})::text::numeric(18,2)"],
    "float": ["({float} + {float})", "({float} - {int})", "({float} * 2)", "floor({float})",
              "({int})::float8", "abs({float})"],
    "text": ["({text} || {text})", "upper({text})", "substr({text}, 2)", "left({text}, 1)",
             "({int})::text", "({numeric})::text", "concat({text}, {int})",
             "replace({text}, 'a', {text})", "to_char({date}, 'YYYY-MM')", "({uuid})::text",
             "jsonb_typeof({jsonb})", "({text})::varchar(2)"],
    "bool": ["({bool} AND {bool})", "({bool} AND {bool})", "({bool} OR {bool})",
             "({bool} OR {bool})", "(NOT {bool})", "({bool} IS TRUE)", "({bool} IS NOT FALSE)",
             "({text} LIKE 'a%')", "({text} NOT LIKE '%b_')", "({int} < {numeric})",
             "({int} = {numeric})", "({float} >= {int})", "({date} <= {timestamp})",
             "(({int}, {text}) < ({int}, {text}))", "(({int}, {int}) = ({int}, {int}))",
             "({int} = ANY (ARRAY[{int}, {int}]))", "({int} = ANY ({array}))",
             "({jsonb} ? 'n')"],
    "date": ["({date} + ({int})::int)", "({timestamp})::date"],
    "timestamp": ["({timestamp} + interval '1 day')", "date_trunc('hour', {timestamp})",
                  "({date})::timestamp", "({timestamp} - {int} * interval '90 minutes')",
                  "({timestamp} + {interval})", "({timestamptz} AT TIME ZONE 'Asia/Tokyo')"],
    "timestamptz": ["({timestamptz} - {interval})", "({timestamp} AT TIME ZONE 'UTC')"],
    "time": ["({time} + {interval})", "({timestamp})::time"],
    "interval": ["({interval} + {interval})", "(- {interval})", "({time} - {time})"],
    "uuid": ["md5({text})::uuid"],
    "bytea": ["({bytea} || {bytea})", "substr({bytea}, 2)"],
    "jsonb": ["to_jsonb({int})", "jsonb_build_object('n', {int})", "({jsonb} -> 'n')"],
    "array": ["ARRAY[({int})::int]", "({array} || {array})", "({array})[2:3]"],
}
AGGREGATES = {
    "int": ["count(*)", "count({int})", "count(DISTINCT {text})", "sum({int})::bigint",
            "sum(DISTINCT {int})::bigint", "min({int})", "max({int})"],
    "numeric": ["sum({numeric})", "min({numeric})", "round(avg({int}), 2)",
                "round(avg({numeric}), 2)"],
    "float": ["sum({float})", "max({float})"],
    "text": ["min({text})", "max({text})"],
    "bool": ["bool_and({bool})", "bool_or({bool})"],
    "interval": ["sum({interval})", "min({interval})"],
    "uuid": ["min({uuid}::text)::uuid"],
    "bytea": ["max({bytea}::text)::bytea"],
    "jsonb": ["to_jsonb(max({int}))"],
} | {kind: ["min({same})", "max({same})"]
     for kind in ("date", "timestamp", "timestamptz", "time", "array")}
FRAMES = ["UNBOUNDED PRECEDING", "1 PRECEDING", "BETWEEN 2 PRECEDING AND 1 FOLLOWING",
          "BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
          "BETWEEN 3 PRECEDING AND 1 PRECEDING", "CURRENT ROW"]
FRAMES_WITHOUT_CURRENT_ROW = FRAMES[4:6]
BOUNDED_FRAMES = [frame for frame in FRAMES if "UNBOUNDED" not in frame]
EXCLUSIONS = ["", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"]
DIRECTIONS = ["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]


@dataclass(frozen=True)
class Column:
    sql: str
    kind: str


@dataclass(frozen=True)
class Scope:
    """What an expression may read."""

    queries: object  # makes subqueries
    columns: tuple = ()
    outer: tuple = ()
    ctes: tuple = ()
    # In a grouped query `columns` are the keys, and aggregates read these.
    ungrouped: tuple = None
    # How many more levels of subquery are allowed.
    depth: int = 0

    def inner(self):
        outer = tuple(column for column in self.columns if re.fullmatch(r"[\w.]+", column.sql))
        return Scope(self.queries, (), outer + self.outer, self.ctes, None, self.depth - 1)


def literal(choices, kind):
    return f"NULL::{SQL_TYPES[kind]}" if choices.flip(0.05) else choices.among(LITERALS[kind])


def column(choices, columns, kind):
    matching = [column.sql for column in columns if column.kind == kind]
    return choices.among(matching) if matching else literal(choices, kind)


def leaf(choices, scope, kind):
    if choices.flip(0.15):
        return literal(choices, kind)
    is_correlated = scope.outer and choices.flip(0.2)
    return column(choices, scope.outer if is_correlated else scope.columns, kind)


def fill(choices, scope, template, kind, size):
    def operand(match):
        return expression(choices.part(), scope, kind if match[1] == "same" else match[1], size)

    return re.sub(r"\{([a-z]+)\}", operand, template)


def expression(choices, scope, kind, size=2):
    if scope.ungrouped is not None and (part := choices.maybe(0.4)):
        return aggregate(part, scope, kind)
    if scope.depth > 0 and (part := choices.maybe(0.25 if kind == "bool" else 0.06)):
        if kind == "bool":
            return scope.queries.predicate(part, scope)
        return scope.queries.scalar(part, scope, kind)
    if size > 0 and (part := choices.maybe(0.45)):
        templates = ANY_KIND if part.flip(0.2) else TEMPLATES[kind]
        return fill(part, scope, part.among(templates), kind, size - 1)
    if kind == "bool" and (part := choices.maybe(0.85)):
        return comparison(part, scope, size - 1)
    return leaf(choices, scope, kind)


def comparison(choices, scope, size):
    kind = choices.among([kind for kind in KINDS if kind != "bool"])
    left, right = (expression(choices.part(), scope, kind, size) for _ in range(2))
    one, other = literal(choices, kind), literal(choices, kind)
    operator, negation = choices.among(COMPARISONS), choices.pick("", "", "NOT ")
    return "(" + choices.pick(
        f"{left} {operator} {one}", f"{left} {operator} {one}", f"{left} {operator} {right}",
        f"{left} {operator} {right}", f"{left} IS {negation}NULL", f"{left} IS NULL",
        f"{left} IS {negation}DISTINCT FROM {right}", f"{left} {negation}IN ({one}, {other})",
        f"{left} {negation}BETWEEN {one} AND {other}",
        f"{left} {operator} {one} AND {left} {choices.among(COMPARISONS)} {other}") + ")"


def condition(choices, scope):
    """A conjunction, at times with a conjunct that is common to the branches of an OR."""
    conjuncts = [expression(part, scope, "bool")
                 for part in [choices.part(), *choices.some(0.3, 0.1)]]
    if part := choices.maybe(0.1):
        common, one, other = (comparison(part.part(), scope, 0) for _ in range(3))
        conjuncts.append(f"({common} AND {one} OR {other} AND {common})")
    return " AND ".join(conjuncts)


def aggregate(choices, scope, kind):
    rows = replace(scope, columns=scope.ungrouped, outer=(), ungrouped=None)
    if kind == "text" and choices.flip(0.3):
        value = leaf(choices, rows, "text")
        return f"string_agg({value}, ',' ORDER BY {value}{choices.among(DIRECTIONS)})"
    if choices.flip(0.05):
        call = choices.pick("mode()", "percentile_disc(0.5)")
        return f"{call} WITHIN GROUP (ORDER BY {leaf(choices, rows, kind)})"
    template = choices.among(AGGREGATES[kind])
    if choices.maybe(0.15):
        template = template.replace(")", ") FILTER (WHERE {bool})", 1)
    return fill(choices, rows, template, kind, 1)


def window_call(choices, scope, kind, total_order):
    """Calls that depend on the order of peers all use the window `total_order`."""
    scope = replace(scope, depth=0)
    # On many rows, PostgreSQL takes quadratic time for the other frames and exclusions.
    frames = BOUNDED_FRAMES if scope.queries.is_large else FRAMES
    peer_exclusions = [""] if scope.queries.is_large else EXCLUSIONS
    call = choices.among([call for call in AGGREGATES[kind] if "DISTINCT" not in call])
    if choices.flip(0.4):
        call = choices.pick(call, "lag({same})", "lead({same}, 2, {same})", "first_value({same})",
                            "last_value({same})", "nth_value({same}, 2)",
                            *(["row_number()", "ntile(3)"] if kind == "int" else []))
        frame, exclusion = choices.among(frames), choices.among(EXCLUSIONS)
        # Here PostgreSQL's value functions disagree with its own aggregates about the frame.
        if "_value" in call and "TIES" in exclusion and frame in FRAMES_WITHOUT_CURRENT_ROW:
            exclusion = " EXCLUDE GROUP"
        window = f"{total_order} ROWS {frame}{exclusion}"
    else:
        call = choices.pick(call, *(["rank()", "dense_rank()"] if kind == "int" else []))
        window = "".join(f"PARTITION BY {leaf(part, scope, part.among(KINDS))} "
                         for part in choices.some(0.6))
        if part := choices.maybe(0.7):
            key = leaf(part, scope, part.pick("int", "int", "numeric", "float"))
            window += f"ORDER BY {key}{part.among(DIRECTIONS)}"
            if frame := part.maybe(0.6):
                window += f" {frame.pick('RANGE', 'GROUPS')} {frame.among(frames)}"
                window += frame.among(peer_exclusions)
    return fill(choices, scope, call.replace(")", f") OVER ({window})", 1), kind, 1)

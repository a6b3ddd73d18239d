"""Random queries whose answers are determined, but for the order of their rows."""

from dataclasses import dataclass, replace

import large_table
from expressions import (COMPARISONS, DIRECTIONS, Column, Scope, aggregate, column, condition,
                         expression, fill, leaf, literal, window_call)
from schema import COLUMNS, KINDS, TABLES

# Only the outermost select list has these, where a value's scale cannot decide anything.
MIXED_SCALES = ["({numeric} * {numeric})", "({numeric} / nullif({int}, 0))", "({int} + 0.5)",
                "CASE WHEN {bool} THEN {int} ELSE {numeric} END", "coalesce({numeric}, 0)",
                "({timestamp} - {timestamp})", "ARRAY[{int}, {int}]", "ROW({int}, {text})"]


@dataclass
class Source:
    """An item of FROM."""

    sql: str
    columns: tuple
    is_table: bool = False


def some_kinds(choices):
    return ["int", *(part.among(KINDS) for part in choices.some(0.8, 0.5, 0.3))]


def named_columns(alias, kinds):
    return tuple(Column(f"{alias}.c{index}", kind) for index, kind in enumerate(kinds))


def column_list(kinds):
    return ", ".join(f"c{index}" for index in range(len(kinds)))


def order_by_all(choices, count):
    start = choices.among(range(count))
    return " ORDER BY " + ", ".join(f"{(start + i) % count + 1}{choices.among(DIRECTIONS)}"
                                    for i in range(count))


def equality(choices, one, other):
    kind = choices.pick("int", "int", "int", "int", "text", "numeric")
    if not all(any(column.kind == kind for column in side) for side in (one, other)):
        kind = "int"
    return f"{column(choices, one, kind)} = {column(choices, other, kind)}"


class Queries:
    """If `is_large`, the first source is the large table or a view of it. The others stay small
    and few, so that the work is linear in its rows."""

    def __init__(self, is_large=False):
        self.aliases = 0
        self.is_large = self.awaits_large_source = is_large

    def alias(self, prefix):
        self.aliases += 1
        return f"{prefix}{self.aliases}"

    def statement(self, choices):
        """The SQL, and whether it orders its rows."""
        kinds = some_kinds(choices)
        depths = (0, 1) if self.is_large else (0, 1, 1, 2, 2, 3)
        scope = Scope(self, depth=choices.among(depths))
        if part := choices.maybe(0.15):
            source = self.from_clause(part.part(), scope)
            scope = replace(scope, columns=source.columns)
            return f"SELECT {fill(part, scope, part.among(MIXED_SCALES), None, 1)} " \
                   f"FROM {source.sql}", False
        sql = self.query(choices.part(), scope, kinds)
        if part := choices.maybe(0.2):
            return f"SELECT * FROM ({sql}) q{order_by_all(part, len(kinds))}", True
        return sql, False

    def query(self, choices, scope, kinds):
        if part := choices.maybe(0.03):
            alias = self.alias("q")
            order = "".join(f", c{i}{part.among(DIRECTIONS)}" for i in range(1, len(kinds)))
            return (f"SELECT DISTINCT ON (c0) * FROM ({self.query(part, scope, kinds)}) "
                    f"{alias}({column_list(kinds)}) ORDER BY c0{order}")
        sql = ""
        if scope.depth > 0 and not self.awaits_large_source and (part := choices.maybe(0.12)):
            sql, scope = self.with_clause(part, scope)
        sql += self.select(choices.part(), scope, kinds)
        for part in choices.some(0.12, 0.03):
            operator = part.pick("UNION", "UNION", "INTERSECT", "EXCEPT") + part.pick("", " ALL")
            other = self.select(part, replace(scope, depth=scope.depth - 1), kinds)
            sql += f" {operator} {other}"
        if part := choices.maybe(0.12):
            sql += order_by_all(part, len(kinds))
            sql += part.pick("", " LIMIT 1", " LIMIT 3", " LIMIT 2 OFFSET 1", " OFFSET 2",
                             " LIMIT 0", " FETCH FIRST 2 ROWS WITH TIES")
        return sql

    def with_clause(self, choices, scope):
        name, kinds = self.alias("w"), some_kinds(choices)
        inner = replace(scope, depth=scope.depth - 1)
        body = self.query(choices.part(), inner, kinds)
        prefix = "WITH"
        if part := choices.maybe(0.25):
            prefix = "WITH RECURSIVE"
            first = "".join(f", c{i}{'::numeric' if kind == 'numeric' else ''}"
                            for i, kind in enumerate(kinds) if i > 0)
            rest = "".join(f", c{i}" for i in range(1, len(kinds)))
            body = (f"SELECT c0::bigint % 4{first} FROM ({body}) q({column_list(kinds)}) "
                    f"UNION{part.pick('', ' ALL')} SELECT c0 + 2{rest} FROM {name} WHERE c0 < 3")
        how = choices.pick("", "", "MATERIALIZED ", "NOT MATERIALIZED ")
        return (f"{prefix} {name}({column_list(kinds)}) AS {how}({body}) ",
                replace(scope, ctes=(*scope.ctes, (name, kinds))))

    def rows(self, choices, scope):
        """FROM and WHERE, and the scope that they give."""
        source = self.from_clause(choices.part(), scope)
        scope = replace(scope, columns=source.columns)
        conjuncts = [condition(part, scope) for part in choices.some(0.45)]
        if scope.outer and (part := choices.maybe(0.6)):
            conjuncts.append(equality(part, scope.columns, scope.outer))
        where = " WHERE " + " AND ".join(conjuncts) if conjuncts else ""
        return f"FROM {source.sql}{where}", scope

    def select(self, choices, scope, kinds):
        sql, scope = self.rows(choices.part(), scope)
        if part := choices.maybe(0.25):
            grouping, scope = self.group_by(part, scope, kinds)
            sql += grouping
        order = ", ".join(column.sql for column in scope.columns)
        total_order = f"ORDER BY {order}" if order else ""
        targets = []
        for kind in kinds:
            window, plain = choices.maybe(0.08), choices.part()
            # Grouping sets can give rows that have equal keys but different aggregates.
            if window and "GROUP BY DISTINCT" not in sql:
                targets.append(window_call(window, scope, kind, total_order))
            else:
                targets.append(expression(plain, scope, kind, plain.pick(0, 1, 2)))
        if kinds[0] == "int" and (part := choices.maybe(0.03)):
            targets[0] = f"generate_series(0, {leaf(part, scope, 'int')} % 3)"
        elif scope.ungrouped and order and kinds[0] == "int" and choices.maybe(0.15):
            targets[0] = f"grouping({order})"
        distinct = "DISTINCT " if choices.maybe(0.12) else ""
        return f"SELECT {distinct}{', '.join(targets)} {sql}"

    def group_by(self, choices, scope, kinds):
        keys = []
        for part in choices.some(0.8, 0.4):
            kind = part.among(kinds)
            key = column(part, scope.columns, kind)
            if any(key == column.sql for column in scope.columns):
                keys.append(Column(f"({key} % 2)" if kind == "int" and part.flip(0.2) else key,
                                   kind))
        listed = ", ".join(key.sql for key in keys)
        if keys and (part := choices.maybe(0.2)):
            listed = "DISTINCT " + part.pick(f"ROLLUP ({listed})", f"CUBE ({listed})",
                                             f"GROUPING SETS ({listed}, ())")
        scope = replace(scope, columns=tuple(keys), ungrouped=scope.columns)
        having = "".join(f" HAVING {condition(part, scope)}" for part in choices.some(0.3))
        return f" GROUP BY {listed or '()'}{having}", scope

    def from_clause(self, choices, scope):
        source = self.source(choices.part(), scope)
        joins = (0.3,) if self.is_large else (0.45, 0.2, 0.05 if scope.depth == 0 else 0)
        for part in choices.some(*joins):
            source = self.join(part, scope, source)
        if not self.is_large and (part := choices.maybe(0.08)):
            other = self.source(part, scope)
            source = Source(f"{source.sql}, {other.sql}", source.columns + other.columns)
        return source

    def join(self, choices, scope, left):
        kind = choices.pick("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
        if kind in ("JOIN", "LEFT JOIN") and scope.depth > 0 and (part := choices.maybe(0.2)):
            right = self.derived_table(part, replace(scope, columns=left.columns).inner())
            right.sql = "LATERAL " + right.sql
        else:
            right = self.source(choices.part(), scope)
        if part := choices.maybe(0.08):
            right = self.join(part, replace(scope, depth=0), right)
            right.sql = f"({right.sql})"
        both = left.columns + right.columns
        if left.is_table and right.is_table and (part := choices.maybe(0.15)):
            return Source(f"{left.sql} {kind} {right.sql} USING ({part.pick('k', 'id', 'k, s')})",
                          both)
        # PostgreSQL runs a FULL JOIN only on an equality.
        conjuncts = [equality(choices, left.columns, right.columns)]
        if kind != "FULL JOIN" and (part := choices.maybe(0.2)):
            conjuncts = [part.pick("true", conjuncts[0].replace("=", part.among(COMPARISONS)),
                                   conjuncts[0].replace("=", "IS NOT DISTINCT FROM"))]
        conjuncts += [condition(part, replace(scope, columns=both)) for part in choices.some(0.3)]
        return Source(f"{left.sql} {kind} {right.sql} ON {' AND '.join(conjuncts)}", both)

    def source(self, choices, scope):
        alias = self.alias("r")
        if scope.ctes and (part := choices.maybe(0.6)):
            name, kinds = part.among(scope.ctes)
            return Source(f"{name} {alias}", named_columns(alias, kinds))
        if scope.depth > 0 and (part := choices.maybe(0.3)):
            return self.derived_table(part, replace(scope, columns=()).inner())
        if self.awaits_large_source:
            return self.large_source(choices, alias)
        if part := choices.maybe(0.05):
            kinds = some_kinds(part)
            rows = ", ".join("(" + ", ".join(literal(part, kind) for kind in kinds) + ")"
                             for _ in range(part.pick(1, 3)))
            return Source(f"(VALUES {rows}) {alias}({column_list(kinds)})",
                          named_columns(alias, kinds))
        if part := choices.maybe(0.03):
            end = column(part, scope.outer, "int")
            return Source(f"generate_series(1, {end} % 4) {alias}(c0)",
                          named_columns(alias, ["int"]))
        columns = tuple(Column(f"{alias}.{name}", kind) for name, kind, _ in COLUMNS)
        return Source(f"{choices.among(TABLES)} {alias}", columns, is_table=True)

    def large_source(self, choices, alias):
        """Shows only some columns, since a window's total order reads all that it is shown."""
        self.awaits_large_source = False
        names = [(choices.among(large_table.names_of(kind)), kind) for _, kind, _ in COLUMNS]
        columns = tuple(Column(f"{alias}.{name}", kind) for name, kind in dict.fromkeys(names))
        return Source(f"{choices.among(large_table.RELATIONS)} {alias}", columns, is_table=True)

    def derived_table(self, choices, scope):
        alias, kinds = self.alias("q"), some_kinds(choices)
        return Source(f"({self.query(choices.part(), scope, kinds)}) {alias}({column_list(kinds)})",
                      named_columns(alias, kinds))

    def scalar(self, choices, scope, kind):
        if kind == "text" and (part := choices.maybe(0.2)):
            rows = self.derived_table(part, scope.inner())
            return f"ARRAY(SELECT c0 FROM {rows.sql} ORDER BY 1{part.among(DIRECTIONS)})::text"
        if part := choices.maybe(0.3):
            alias = self.alias("q")
            return (f"(SELECT c0 FROM ({self.query(part, scope.inner(), [kind])}) {alias}(c0) "
                    f"ORDER BY 1{choices.among(DIRECTIONS)} LIMIT 1)")
        if part := choices.maybe(0.2):
            alias = self.alias("r")
            columns = [Column(f"{alias}.{name}", of) for name, of, _ in COLUMNS]
            return (f"(SELECT {column(part, columns, kind)} FROM t0 {alias} "
                    f"WHERE {alias}.id = {leaf(part, scope.inner(), 'int')})")
        sql, inner = self.rows(choices.part(), scope.inner())
        grouped = replace(inner, columns=(), ungrouped=inner.columns)
        return f"(SELECT {aggregate(choices.part(), grouped, kind)} {sql})"

    def predicate(self, choices, scope):
        negation = choices.pick("", "NOT ")
        if choices.flip(0.4):
            return f"({negation}EXISTS ({self.query(choices.part(), scope.inner(), ['int'])}))"
        kinds = [choices.among(KINDS), *(part.among(KINDS) for part in choices.some(0.15))]
        tested = ", ".join(expression(choices.part(), replace(scope, depth=0), kind, 1)
                           for kind in kinds)
        test = choices.pick(f"{negation}IN", f"{negation}IN",
                            f"{choices.among(COMPARISONS)} {choices.pick('ANY', 'ALL')}")
        return f"(({tested}) {test} ({self.query(choices.part(), scope.inner(), kinds)}))"

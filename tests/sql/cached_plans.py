"""Runs a case's statement through a plan that was made earlier, for other values.

The statement is prepared, with parameters in place of the literals that it compares with. It is
planned after a change that is rolled back, which must leave no trace; then planned, and if harmless
run, with other values; and at last executed with its own, which must not plan it again.
"""

import contextlib
import itertools
import re
from http.client import HTTPConnection

import psycopg2
from psycopg2.extensions import TRANSACTION_STATUS_IDLE, TRANSACTION_STATUS_INERROR

FLAGS = ["--metrics-port", "0"]
SETTINGS = ["plan_cache_mode = force_generic_plan"]
# The rest read files or have side effects that depend on values, and are planned each time.
LEAST_REUSED_SHARE = 0.9

PREPARABLE = re.compile(r"[\s(]*(SELECT|WITH|VALUES|TABLE|INSERT|UPDATE|DELETE)\b", re.I)
# Several statements, SELECT INTO, and what would notice being prepared.
UNSUITED = re.compile(r";\s*\S|\$\d|(?<!INSERT )\bINTO\b|'now'|current_query"
                      r"|pg_(prepared_statements|stat_activity|settings)", re.I)
HAS_EFFECTS = re.compile(r"INSERT|UPDATE|DELETE|(next|set)val|set_config|setseed|random|pg_sleep"
                         r"|_backend", re.I)
# Quoted text and comments are matched only so that nothing inside them is.
LITERAL = re.compile(
    r"""(?P<before>\s(?:=|<>|<=?|>=?|LIKE|LIMIT|OFFSET|TOLERANCE)\s)"""
    r"""(?P<literal>\d{1,9}|'[^'\\]*')(?=\s*$|[,)]|\s+[A-Za-z])|'[^']*'|"[^"]*"|--.*""")

CHANGES = [
    "TRUNCATE {table}",
    "SET LOCAL TIME ZONE 'Asia/Kathmandu'",
    "ALTER TABLE {table} ADD rolled_back int",
    "SET LOCAL search_path = ''",
]


def with_parameters(sql):
    """The SQL with parameters, and the literal for each."""
    literals = []

    def replace(match):
        if not match["literal"]:
            return match[0]
        # GROUP BY must still find the expressions that it repeats.
        if match["literal"] not in literals:
            literals.append(match["literal"])
        return f"{match['before']}${literals.index(match['literal']) + 1}"

    return LITERAL.sub(replace, sql), literals


def listed(items):
    return f"({', '.join(items)})" if items else ""


def succeeds(connection, sql):
    try:
        connection.cursor().execute(sql)
    except psycopg2.Error as error:
        if connection.closed or error.pgcode in (None, "XX000"):
            raise
        return False
    return True


class CachedPlans:
    """For all the files of one run."""

    def __init__(self):
        self.names = (f"cached_{number}" for number in itertools.count())
        self.changes = itertools.cycle(CHANGES)
        self.rehearsed = self.reused = 0
        self.names_with_effects = set()

    @contextlib.contextmanager
    def prepared(self, server, connection, sql, may_fail):
        """Yields the SQL to run in place of `sql`."""
        if HAS_EFFECTS.search(sql):
            self.names_with_effects.update(re.findall(r"\b(?:VIEW|FUNCTION) (\w+)", sql))
        if not PREPARABLE.match(sql) or UNSUITED.search(sql):
            yield sql
            return
        name = next(self.names)
        if connection.info.transaction_status != TRANSACTION_STATUS_IDLE:
            # An error in a rehearsal would end the case's transaction.
            yield f"PREPARE {name} AS {sql}\n; EXECUTE {name}"
        else:
            literals = self.prepare(connection, name, sql, may_fail)
            if literals is None:
                yield sql
                return
            is_rehearsed = self.rehearse(connection, name, sql, literals)
            before = self.reused_plans(server)
            yield f"EXECUTE {name} {listed(literals)}"
            if is_rehearsed:
                self.rehearsed += 1
                self.reused += self.reused_plans(server) > before
        if connection.info.transaction_status != TRANSACTION_STATUS_INERROR:
            connection.cursor().execute(f"DEALLOCATE {name}")

    @staticmethod
    def prepare(connection, name, sql, may_fail):
        """Returns the literals that became parameters, or None if it cannot be prepared."""
        general, literals = with_parameters(sql)
        types = ["int" if literal.isdigit() else "unknown" for literal in literals]
        if not may_fail and succeeds(connection, f"PREPARE {name} {listed(types)} AS {general}"):
            return literals
        return [] if succeeds(connection, f"PREPARE {name} AS {sql}") else None

    def rehearse(self, connection, name, sql, literals):
        others = [str(int(literal) + 1) if literal.isdigit() else "NULL" for literal in literals]
        execute = f"EXECUTE {name} {listed(others)}"
        table = re.search(r"\b(?:FROM|INTO|UPDATE) ([a-z_]\w*)", sql)
        change = next(self.changes).format(table=table[1] if table else "nothing")
        # Another of the case's connections may have locked the table.
        succeeds(connection, f"BEGIN; SET LOCAL lock_timeout = 1; {change};"
                             f" SET LOCAL lock_timeout = DEFAULT; EXPLAIN {execute}")
        connection.cursor().execute("ROLLBACK")
        has_effects = HAS_EFFECTS.search(sql) or self.names_with_effects & set(re.split(r"\W", sql))
        return succeeds(connection, f"EXPLAIN {execute}" if has_effects else execute)

    @staticmethod
    def reused_plans(server):
        with contextlib.closing(HTTPConnection("127.0.0.1", server.metrics_port)) as monitor:
            monitor.request("GET", "/metrics")
            page = monitor.getresponse().read()
        return int(re.search(rb"^asofdb_reused_plans_total (\d+)", page, re.M)[1])

    def report(self):
        """Whether enough plans were reused."""
        print(f"{self.reused} of {self.rehearsed} statements reused a plan")
        return self.reused >= LEAST_REUSED_SHARE * self.rehearsed

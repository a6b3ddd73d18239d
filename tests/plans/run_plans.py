#!/usr/bin/python3
"""Checks the plans in *.test files, over the tables of schema.sql.

Records are separated by blank lines, and may follow lines of # comments:

    plan [fires=RULE,...] [not=RULE,...] [set=NAME:VALUE]...
    SQL
    ----
    what EXPLAIN (COSTS OFF) prints

Each query must also give the same rows with the optimizer off. With no files named, every rule
must have a record where it fires and one where it does not.
"""

import argparse
import difflib
import re
import sys
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.insert(0, str(FOLDER.parent / "sql"))

from servers import AsofServer  # noqa: E402


@dataclass
class Record:
    head: str
    sql: str
    plan: list

    def option(self, name):
        found = re.findall(rf" {name}=(\S+)", self.head.splitlines()[-1])
        return [value for values in found for value in values.split(",")]

    def text(self):
        return "\n".join([self.head, self.sql, "----", *self.plan]) + "\n"


def read_records(path):
    records = []
    for text in path.read_text().strip().split("\n\n"):
        parts = re.fullmatch(r"((?:#[^\n]*\n)*plan[^\n]*)\n(.*?)(?:\n----\n(.*))?", text, re.S)
        if not parts:
            raise ValueError(f"{path}: not a record:\n{text}")
        records.append(Record(parts[1], parts[2], (parts[3] or "").splitlines()))
    return records


def rows_of(cursor, sql):
    cursor.execute(sql)
    return cursor.fetchall()


def problems_of(record, cursor, regenerate):
    cursor.execute("RESET ALL")
    for setting in record.option("set"):
        cursor.execute("SET {} = '{}'".format(*setting.split(":")))
    trace = [row[0] for row in rows_of(cursor, f"EXPLAIN (RULES, COSTS OFF) {record.sql}")]
    fired = {line[len("Rule "):-1] for line in trace if line.startswith("Rule ")}
    plan = [line[2:] for line in trace[trace.index("Final plan:") + 1:]]
    if regenerate:
        record.plan = plan
    yield from (f"{rule} did not fire" for rule in record.option("fires") if rule not in fired)
    yield from (f"{rule} fired" for rule in record.option("not") if rule in fired)
    yield from list(difflib.unified_diff(record.plan, plan, lineterm=""))[2:]
    if "random()" not in record.sql:
        optimized = sorted(map(repr, rows_of(cursor, record.sql)))
        cursor.execute("SET enable_optimizer = off")
        if optimized != sorted(map(repr, rows_of(cursor, record.sql))):
            yield "the rows differ with the optimizer off"


def coverage_problems(records):
    declarations = (FOLDER.parents[1] / "planner/rules/rules.h").read_text()
    rules = set(re.findall(r"^(?:Node|Plan)Rule (\w+);", declarations, re.M))
    for option in ("fires", "not"):
        named = {rule for record in records for rule in record.option(option)}
        yield from (f"no record has {option}={rule}" for rule in sorted(rules - named))
        yield from (f"{option}={rule} names no rule" for rule in sorted(named - rules))


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--binary", required=True)
    parser.add_argument("--regenerate", action="store_true", help="write in the actual plans")
    arguments = parser.parse_args()
    files = {path: read_records(path) for path in arguments.paths or sorted(FOLDER.glob("*.test"))}
    records = [record for each in files.values() for record in each]
    failures = [] if arguments.paths else list(coverage_problems(records))
    with AsofServer(arguments.binary) as server:
        cursor = server.connect().cursor()
        cursor.execute((FOLDER / "schema.sql").read_text())
        for path, own in files.items():
            for record in own:
                if problems := list(problems_of(record, cursor, arguments.regenerate)):
                    failures.append("\n".join([f"{path.name}: {record.sql}", *problems, ""]))
            if arguments.regenerate:
                path.write_text("\n".join(record.text() for record in own))
    print(*failures, f"plans: {len(records)} checked, {len(failures)} failed", sep="\n")
    return not failures


if __name__ == "__main__":
    sys.exit(0 if main() else 1)

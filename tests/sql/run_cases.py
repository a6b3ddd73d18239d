#!/usr/bin/python3
"""Runs SQL case files against AsofDB, or checks or records their answers on PostgreSQL."""

import argparse
import contextlib
import difflib
import functools
import io
import math
import re
import shutil
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psycopg2

import cached_plans
import case_file
from postgres_server import postgres_server
from servers import AsofServer, PostgresDatabase

# Ways to run the same cases, all of which must give the same answers: server flags and settings.
MODES = {
    "default": ([], []),
    "no-optimizer": ([], ["enable_optimizer = off"]),
    "tiny-batches": (["--threads", "4"], ["debug_batch_rows = 3"]),
    "one-thread": (["--threads", "1"], ["enable_asof_operator = off"]),
    "many-threads": (["--threads", "64"], ["debug_batch_rows = 7"]),
    "spill": ([], ["debug_force_spill = on"]),
    # Also kills and restarts the server before the file's first query.
    "restart": ([], []),
    # Also prepares each statement, and runs it through a plan that was made for other values.
    "cached-plans": (cached_plans.FLAGS, cached_plans.SETTINGS),
}

FIRST_USER_OID = 16384
TYPE_NAMES = {
    16: "bool", 17: "bytea", 18: "char", 19: "name", 20: "int8", 21: "int2", 23: "int4", 25: "text",
    26: "oid", 114: "json", 700: "float4", 701: "float8", 1042: "bpchar", 1043: "varchar",
    1082: "date", 1083: "time", 1114: "timestamp", 1184: "timestamptz", 1186: "interval",
    1700: "numeric", 2249: "record", 2950: "uuid", 3802: "jsonb", 1007: "int4[]", 1009: "text[]",
    1016: "int8[]",
}


def type_name(oid):
    """The oid of an enum differs from one database to the next."""
    return "user" if oid >= FIRST_USER_OID else TYPE_NAMES.get(oid, oid)


@dataclass
class Outcome:
    error: psycopg2.Error = None
    count: int = -1
    separator: str = "----"
    rows: list = None


def execute(connection, sql, record):
    cursor = connection.cursor()
    try:
        if re.match(r"\s*COPY\b.*\b(STDIN|STDOUT)\b", sql, re.I | re.S):
            given = record.rows if record.words[0] == "statement" else []
            data = io.StringIO("".join(row + "\n" for row in given))
            cursor.copy_expert(sql, data)
            rows = [line or "(empty)" for line in data.getvalue().split("\n")[:-1]]
            return Outcome(count=cursor.rowcount, rows=rows)
        cursor.execute(sql)
    except psycopg2.Error as error:
        if connection.closed or not error.pgcode:
            raise
        return Outcome(error=error)
    if cursor.description is None:
        return Outcome(count=cursor.rowcount)
    columns = [f"{column.name}:{type_name(column.type_code)}"
               for column in cursor.description]
    rows = ["\t".join(map(case_file.format_value, row)) or "(no columns)" for row in cursor]
    return Outcome(count=cursor.rowcount, separator=" ".join(["----", *columns]), rows=rows)


def is_close(expected, actual):
    try:
        return expected == actual or math.isclose(float(expected), float(actual), rel_tol=1e-9)
    except ValueError:
        return False


def rows_difference(record, outcome):
    if outcome.rows is None:
        return "the statement returned no result set"
    if record.separator is None:
        return "no answer is recorded"
    expected, actual = record.rows, outcome.rows
    if "rowsort" in record.words:
        expected, actual = sorted(expected), sorted(actual)
    if "approx" in record.words:
        values = ["\t".join(rows).split("\t") for rows in (expected, actual)]
        if len(values[0]) == len(values[1]) and all(map(is_close, *values)):
            actual = expected
    if record.separator != "----":
        expected, actual = [record.separator, *expected], [outcome.separator, *actual]
    lines = list(difflib.unified_diff(expected, actual, lineterm="", n=0))[2:]
    return "\n".join(line for line in lines[:30] if not line.startswith("@@"))


def difference(record, outcome):
    """What is wrong with the outcome, or nothing."""
    error = outcome.error
    described = error and f"{error.pgcode} {error.diag.message_primary}"
    if record.words[:2] == ["statement", "error"]:
        if not error:
            return "the statement succeeded"
        code, text = record.words[2:3], " ".join(record.words[3:])
        is_expected = error.pgcode == code[0] if code else error.pgcode != "XX000"
        return None if is_expected and text in described else described
    if error:
        return described
    if record.words[:2] == ["statement", "count"]:
        return None if record.words[2:] == [str(outcome.count)] else f"count {outcome.count}"
    return rows_difference(record, outcome) if record.words[0] == "query" else None


def record_outcome(record, outcome):
    if record.words[:2] == ["statement", "error"] and outcome.error:
        record.words[2:3] = [outcome.error.pgcode]
    elif record.words[:2] == ["statement", "count"] and not outcome.error:
        record.words[2:] = [str(outcome.count)]
    elif record.words[0] == "query" and outcome.rows is not None:
        record.separator = outcome.separator
        record.rows = sorted(outcome.rows) if "rowsort" in record.words else outcome.rows


class FileRun:
    """One file on one new database. `target` is postgres or a mode."""

    def __init__(self, path, server, target, recording=False, plans=None):
        self.path, self.server, self.target, self.recording = path, server, target, recording
        self.plans = plans
        self.connections = {}
        self.may_restart = target == "restart"
        self.passed = self.failed = 0

    def run(self, records):
        for record in records:
            if record.words and self.target not in record.option("skipif"):
                self.run_record(record)
        for connection in self.connections.values():
            connection.close()

    def run_record(self, record):
        sql = record.sql(for_postgres=self.target == "postgres")
        self.consider_restart(record, sql)
        try:
            outcome = self.outcome_of(record, sql)
        except psycopg2.Error:
            print(f"{self.path}:{record.line}: lost the connection in\n{sql}")
            if self.target != "postgres":
                print(self.server.log())
            raise
        if self.recording:
            record_outcome(record, outcome)
        if problem := difference(record, outcome):
            self.failed += 1
            print(f"{self.path}:{record.line} [{self.target}]\n{sql[:600]}\n{problem}\n")
        else:
            self.passed += 1

    def outcome_of(self, record, sql):
        connection = self.connection(record)
        if not self.plans:
            return execute(connection, sql, record)
        may_fail = record.words[:2] == ["statement", "error"]
        with self.plans.prepared(self.server, connection, sql, may_fail) as prepared:
            return execute(connection, prepared, record)

    def consider_restart(self, record, sql):
        is_durable = re.match(r"\s*(CREATE (TABLE|VIEW|SCHEMA)|INSERT|COPY|UPDATE|DELETE)\b", sql)
        if self.may_restart and record.words[0] == "query":
            self.server.stop(signal.SIGKILL)
            self.server.start()
            self.connections = {}
        # A restart would lose a session's settings, transaction and sequence values.
        if record.words[0] == "query" or not is_durable or re.search("(?i)serial|identity", sql):
            self.may_restart = False

    def connection(self, record):
        name = tuple(record.option("connection"))
        if name not in self.connections:
            self.connections[name] = self.server.connect()
            for setting in MODES.get(self.target, ([], []))[1]:
                self.connections[name].cursor().execute(f"SET {setting}")
        return self.connections[name]


def run_files(paths, target, new_server, recording=False):
    passed = failed = 0
    plans = cached_plans.CachedPlans() if target == "cached-plans" else None
    for path in paths:
        records = case_file.read_records(path)
        if any(target in record.option("skipfile") for record in records):
            continue
        try:
            with new_server(path) as server:
                run = FileRun(path, server, target, recording, plans)
                run.run(records)
        except (psycopg2.Error, RuntimeError) as error:
            print(f"{path} [{target}]: {error}")
            failed += 1
            continue
        if recording:
            case_file.write_records(path, records)
        passed, failed = passed + run.passed, failed + run.failed
    print(f"{target}: {passed} passed, {failed} failed")
    return (not plans or plans.report()) and failed == 0 and passed > 0


@contextlib.contextmanager
def server_for(binary, mode, path):
    """Its file directory starts as a copy of the data files beside the case file."""
    with tempfile.TemporaryDirectory(prefix="asofdb-files-") as files:
        shutil.copytree(path.parent, files, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("*.slt"))
        with AsofServer(binary, "--file-dir", files, *MODES[mode][0]) as server:
            yield server


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, epilog=case_file.__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, default=[Path(__file__).parent / "cases"],
                        help="files or folders (default: all cases)")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--binary", help="run the cases against this asofdb")
    action.add_argument("--verify", action="store_true", help="run the cases against PostgreSQL")
    action.add_argument("--record", action="store_true", help="write in PostgreSQL's answers")
    parser.add_argument("--mode", action="append", choices=[*MODES, "all"], help="may repeat")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    paths = [file for path in arguments.paths
             for file in (sorted(path.rglob("*.slt")) if path.is_dir() else [path])]
    if not arguments.binary:
        with postgres_server(arguments.postgres_port) as port:
            return run_files(paths, "postgres", lambda _: PostgresDatabase(port),
                             arguments.record)
    modes = arguments.mode or ["default"]
    results = [run_files(paths, mode, functools.partial(server_for, arguments.binary, mode))
               for mode in (MODES if "all" in modes else modes)]
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)

#!/usr/bin/python3
"""Asks random questions about time in many spellings. Each must give the rows that it gives with
the optimizer off, and that PostgreSQL gives. A difference is printed with its seed.

A file of questions has a list QUESTIONS of functions from Tables to a Question.
"""

import random
import sys

import psycopg2

import beside_postgres
import closest_questions
import range_questions
import window_questions
from time_join_tables import Tables

QUESTIONS = [*closest_questions.QUESTIONS, *range_questions.QUESTIONS,
             *window_questions.QUESTIONS]
OUT_OF_RANGE = {"22003", "22008"}


def outcome(cursor, sql):
    """The rows, or else the error."""
    try:
        cursor.execute(sql)
    except psycopg2.DatabaseError as error:
        return error
    return sorted(map(repr, cursor.fetchall()))


def is_overflow(result):
    return isinstance(result, psycopg2.DatabaseError) and result.pgcode in OUT_OF_RANGE


def random_settings(rng):
    return (f"SET debug_batch_rows = {rng.choice([1, 3, 16, 2048])}; "
            f"SET debug_force_spill = {rng.choice(['off', 'off', 'on'])}; "
            f"SET debug_asof_strategy = {rng.choice(['auto', 'auto', 'seek', 'sort', 'sweep'])}; ")


def difference(actual, expected):
    if not isinstance(actual, list) or not isinstance(expected, list):
        return f"{str(actual)[:200]} instead of {str(expected)[:200]}"
    if actual == expected:
        return None
    extra, missing = sorted(set(actual) - set(expected)), sorted(set(expected) - set(actual))
    return f"{len(actual)} rows for {len(expected)}, with {extra[:2]} and without {missing[:2]}"


def faults_of(question, postgres, asofdb, rng):
    """Where a query overflows as written, a plan that computes less may succeed."""
    expected = outcome(postgres, question.oracle) if question.oracle else None
    for spelling in question.spellings:
        plain = outcome(asofdb, "SET enable_optimizer = off; RESET debug_batch_rows; "
                                f"RESET debug_force_spill; RESET debug_asof_strategy; {spelling}")
        sql = f"SET enable_optimizer = on; {random_settings(rng)}{spelling}"
        actual = outcome(asofdb, sql)
        if is_overflow(plain) and is_overflow(actual):
            continue
        if expected is None or is_overflow(expected):
            expected = plain
        for name, other in [("the optimizer off", plain), ("the oracle", expected)]:
            if not is_overflow(other) and (fault := difference(actual, other)):
                yield f"{sql}\n  beside {name}: {fault}"


def compare(postgres, asofdb, seeds):
    asofdb.execute("SET asof_require_equality = off")
    agrees = True
    for seed in seeds:
        rng = random.Random(seed)
        tables = Tables(rng)
        postgres.execute(tables.definitions(for_postgres=True))
        asofdb.execute(tables.definitions(for_postgres=False))
        if rng.random() < 0.5:
            asofdb.execute("CHECKPOINT")
        for ask in rng.sample(QUESTIONS, 8):
            for fault in faults_of(ask(tables), postgres, asofdb, rng):
                agrees = False
                print(f"seed {seed} ({tables.left_type}, {tables.right_type}): {fault}")
    return agrees


if __name__ == "__main__":
    sys.exit(beside_postgres.run(__doc__, compare, 30, "--threads", "3"))

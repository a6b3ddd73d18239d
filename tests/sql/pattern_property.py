#!/usr/bin/python3
"""Compares AsofDB with PostgreSQL on random patterns: regular expressions, SIMILAR TO and LIKE.

Each seed gives one pattern and a few texts. A difference is printed with its seed.
"""

import random
import sys

import psycopg2

import beside_postgres

QUERY_CANCELED = "57014"
TEXTS_PER_PATTERN = 8
# Few letters, so that a text matches in many ways.
ALPHABETS = ["ab", "ab", "aab ", "abc", "abA \n", "aéÉ ", "aя𝒜_-1", "kKKſsSıİiǅǆ"]
SETS = [".", ".", "[ab]", "[^a]", "[a-c]", "[^ ]", r"\w", r"\W", r"\s", r"\S", r"\d", r"\D",
        "[[:alpha:]]", "[[:upper:]]", "[^[:lower:]]", "[[:punct:]]", r"[\W1]", "[à-я]", "[j-t]"]
ASSERTIONS = ["^", "$", r"\m", r"\M", r"\y", r"\Y", r"\A", r"\Z", "[[:<:]]", "[[:>:]]"]
QUANTIFIERS = ["*", "*", "+", "+", "?", "{2}", "{0}", "{1}", "{1,1}", "{0,2}", "{1,3}", "{2,}"]
FLAGS = ["", "", "", "", "i", "i", "n", "p", "w", "x", "in"]
# Strung together at random, these are mostly malformed.
SCRAPS = [*"ab1 -,^$.*+?|(){}[]#\n\\:=", "(?", "(?:", "(?#", "(?=", "(?<!", r"\(", r"\)", r"\{",
          r"\}", "{1", "{1,", "2}", "256", r"\1", r"\10", r"\141", r"\x61", r"\u0062", r"\cA",
          r"\<", r"\>", r"\d", r"\y", r"\B", r"\é", "[^", "[a-", "[[:digit:]", "[[.a.]", "[[=a=]",
          "[[.hyphen.]", "[:", ":]"]
OPENERS = ["", "", "", "", "(?b)", "(?e)", "(?x)", "(?q)", "(?bx)", "(?in)", "***=", "***:"]


class RegexWriter:
    def __init__(self, rng, alphabet):
        self.rng, self.alphabet = rng, alphabet
        self.opened, self.closed = 0, []
        self.refers_back = rng.random() < 0.3

    def pattern(self):
        written = self.alternation(self.rng.choice([1, 2, 2, 3]))
        # With back references, PostgreSQL can overlook an empty match at the end of the text.
        return rf"(?!\Z)(?:{written})" if self.refers_back else written

    def alternation(self, depth, captures=True):
        branches = self.rng.choice([1, 1, 1, 2, 2, 3])
        return "|".join(self.branch(depth, captures) for _ in range(branches))

    def branch(self, depth, captures):
        length = self.rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4])
        return "".join(self.piece(depth, captures) for _ in range(length))

    def piece(self, depth, captures):
        chance = self.rng.random()
        if chance < 0.07:
            return self.rng.choice(ASSERTIONS)
        if chance < 0.11 and depth > 0:
            kind = self.rng.choice(["=", "!", "<=", "<!"])
            return f"(?{kind}{self.alternation(depth - 1, captures=False)})"
        atom = self.atom(depth, captures)
        if self.rng.random() < 0.5:
            return atom
        return atom + self.rng.choice(QUANTIFIERS) + self.rng.choice(["", "", "?"])

    def atom(self, depth, captures):
        chance = self.rng.random()
        if chance < 0.25 and captures and self.closed and self.refers_back:
            # Either form keeps a digit that follows out of the number.
            return self.rng.choice([r"(?:\{})", r"\{}(?#)"]).format(self.rng.choice(self.closed))
        if chance < 0.55 or depth == 0:
            return self.rng.choice(self.rng.choice([self.alphabet, self.alphabet, SETS]))
        if chance < 0.67:
            return f"(?:{self.alternation(depth - 1, captures)})"
        self.opened += captures
        number = self.opened
        inner = self.alternation(depth - 1, captures)
        self.closed += [number] * captures
        return f"({inner})"


def string_of(rng, pieces, most):
    return "".join(rng.choice(pieces) for _ in range(rng.randint(0, most)))


def regex_results(pattern, flags, start):
    """The select list, and its parameters. Marks around each group show where it lay."""
    return ("regexp_like(t, %(p)s, %(f)s), regexp_match(t, %(p)s, %(f)s),"
            r" regexp_replace(t, %(p)s, '<\&|\1|\2|\3|\4>', 'g' || %(f)s),"
            " regexp_instr(t, %(p)s, %(start)s, 1, 0, %(f)s, 1),"
            " regexp_split_to_array(t, %(p)s, %(f)s)",
            {"p": pattern, "f": flags, "start": start})


def make_query(seed):
    rng = random.Random(seed)
    alphabet = rng.choice(ALPHABETS)
    chance = rng.random()
    if chance < 0.7:
        pattern = RegexWriter(rng, alphabet).pattern()
        results, values = regex_results(pattern, rng.choice(FLAGS), rng.randint(1, 4))
    elif chance < 0.88:
        alphabet = "aab1 -*^$"
        pattern = rng.choice(OPENERS) + string_of(rng, SCRAPS, 6)
        results, values = regex_results(pattern, rng.choice([*FLAGS, *"beq"]), 1)
    elif chance < 0.95:
        pieces = [*alphabet, *"%%%_*+?|^.", '#"', '#"', "#%", "(a|ab)", "[ab]", "[^]%]", "{1,2}"]
        results = "t SIMILAR TO %(p)s ESCAPE '#', substring(t SIMILAR %(p)s ESCAPE '#')"
        values = {"p": string_of(rng, pieces, 6)}
    else:
        results = rng.choice(["t LIKE %(p)s", "t ILIKE %(p)s"])
        values = {"p": string_of(rng, [*alphabet, *"%%__\\"], 5)}
    most = 3 if "LIKE" in results else 10
    values["texts"] = [string_of(rng, alphabet, most) for _ in range(TEXTS_PER_PATTERN)]
    return (f"SELECT t, {results} FROM unnest(%(texts)s::text[]) WITH ORDINALITY AS u (t, n)"
            " ORDER BY n"), values


def answer(cursor, sql, values):
    """The rows, or the SQLSTATE."""
    try:
        cursor.execute(sql, values)
        return cursor.fetchall()
    except psycopg2.Error as error:
        if cursor.connection.closed:
            raise
        return "too complex" if "too complex" in str(error) else error.pgcode


def compare(postgres, asofdb, seeds):
    postgres.execute("SET statement_timeout = '1s'")
    asofdb.execute("SET statement_timeout = '30s'")
    differences = unanswered = 0
    for seed in seeds:
        sql, values = make_query(seed)
        expected = answer(postgres, sql, values)
        if expected in (QUERY_CANCELED, "too complex"):
            unanswered += 1
            continue
        actual = answer(asofdb, sql, values)
        if actual == expected:
            continue
        differences += 1
        if isinstance(expected, list) and isinstance(actual, list):
            expected, actual = next(pair for pair in zip(expected, actual) if pair[0] != pair[1])
        print(f"--seed {seed} --count 1: {values['p']!r} {values.get('f', '')}\n"
              f"  expected {expected}\n  got      {actual}", flush=True)
    print(f"{len(seeds)} patterns, {differences} differ, {unanswered} not answered by PostgreSQL")
    return differences == 0 and unanswered <= len(seeds) // 100


if __name__ == "__main__":
    sys.exit(beside_postgres.run(__doc__, compare, 1000))

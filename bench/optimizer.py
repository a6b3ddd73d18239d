"""Measures the optimizer: planning times, estimates, what each rule gains, and operator costs."""

import argparse
import json
import random
import re
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import beside_duckdb
import harness
import tpc

TABLES = """
CREATE TABLE customers (id int PRIMARY KEY, region int, name text);
INSERT INTO customers SELECT i, i % 1000, 'customer ' || i FROM generate_series(1, 500000) i;
CREATE TABLE orders AS
SELECT i AS id, (i * 7919::bigint % 500000 + 1)::int AS customer, i / 4000 AS day, i % 97 AS amount
FROM generate_series(1, 4000000) i;
CREATE TABLE returns AS SELECT id AS order_id, day, amount FROM orders WHERE id % 4 = 0;
CREATE TABLE trades AS SELECT i % 100 AS sym, i * 4 AS ts FROM generate_series(1, 1000000) i;
CREATE TABLE quotes AS
SELECT i % 100 AS sym, (i + i % 7 * 90) AS ts, i % 89 AS bid FROM generate_series(1, 4000000) i;
CHECKPOINT
"""
ASOF = "trades t ASOF JOIN quotes q USING (sym, ts)"
TOTALS = "(SELECT customer, sum(amount) AS total FROM orders GROUP BY customer)"
RULE_QUERIES = {
    "simplify_expressions": "SELECT sum(amount) FROM orders WHERE NOT (day < 990.5)",
    "push_predicates_down":
        "SELECT count(*) FROM (SELECT customer FROM orders GROUP BY customer) x WHERE customer < 9",
    "propagate_predicates":
        "SELECT count(*) FROM orders o WHERE day < 100"
        " AND (amount = 1 OR EXISTS (SELECT 1 FROM orders WHERE day = o.day AND id = o.id + 1))",
    "derive_filters_from_or":
        "SELECT count(*) FROM orders JOIN customers c ON customer = c.id"
        " WHERE (day = 1 AND region = 2) OR (day = 3 AND region = 4)",
    "filter_shared_cte":
        "WITH x AS (SELECT day, customer, sum(amount) FROM orders GROUP BY 1, 2)"
        " SELECT count(*) FROM x a JOIN x b USING (customer) WHERE a.day = 1 AND b.day = 126",
    "mark_join_to_semi":
        "SELECT count(*) FROM customers WHERE region = 1 AND id IN (SELECT customer FROM orders)",
    "single_join_to_left":
        "SELECT count(*) FROM orders"
        " WHERE (SELECT region FROM customers c WHERE c.id = customer) = 1",
    "inline_ctes":
        f"WITH x AS {TOTALS} SELECT sum(total) FROM x JOIN customers c ON customer = c.id"
        " WHERE region = 1",
    "unfold_derived_tables":
        "SELECT sum(net) FROM customers c JOIN (SELECT customer, o.amount - r.amount AS net"
        " FROM orders o JOIN returns r ON o.id = order_id) x ON customer = c.id WHERE region = 1",
    "reduce_outer_joins":
        "SELECT count(*) FROM orders LEFT JOIN customers c ON customer = c.id WHERE region = 1",
    "left_join_to_anti":
        "SELECT count(*) FROM customers c LEFT JOIN orders ON c.id = day WHERE day IS NULL",
    "order_joins":
        "SELECT count(*) FROM customers c, returns r, orders o"
        " WHERE o.id = order_id AND customer = c.id AND c.id < 10",
    "choose_build_side":
        "SELECT count(amount) FROM customers c LEFT JOIN orders ON customer = c.id"
        " WHERE region = 1",
    "move_aggregation":
        f"SELECT sum(total) FROM customers c JOIN {TOTALS} x ON customer = c.id WHERE region = 1",
    "prune_columns":
        "SELECT max(day) FROM (SELECT day, rank() OVER (ORDER BY customer) FROM orders) x",
    "remove_empty_inputs":
        "SELECT count(*) FROM (SELECT 1 FROM orders GROUP BY id) x, (SELECT 1 LIMIT 0) y",
    "remove_unused_joins":
        "SELECT sum(amount) FROM orders LEFT JOIN customers c ON customer = c.id",
    "remove_distinct": "SELECT count(*) FROM (SELECT DISTINCT id, name FROM customers) x",
    "remove_sorts": "SELECT sum(amount) FROM (SELECT * FROM orders ORDER BY customer) x",
    "use_top_n": "SELECT id FROM orders ORDER BY customer, id LIMIT 10",
    "bound_asof_time": f"SELECT sum(bid) FROM {ASOF} TOLERANCE 500 WHERE t.ts > 3900000",
    "remove_unused_asof_joins": f"SELECT count(*) FROM {ASOF}",
}


def explain(connection: Any, options: str, sql: str) -> Any:
    value = connection.execute(f"EXPLAIN ({options}, FORMAT JSON) {sql}").fetchone()[0]
    return (json.loads(value) if isinstance(value, str) else value)[0]


def seconds(connection: Any, sql: str, repeats: int) -> float:
    return harness.measure(lambda: connection.execute(sql).fetchall(), repeats)[0]


def measure_planning(connection: Any, arguments: argparse.Namespace) -> None:
    for i in range(60):
        columns = ", ".join(f"i % {7 + i + j} AS c{j}" for j in range(60))
        connection.execute(
            f"CREATE TABLE r{i} AS SELECT {columns} FROM generate_series(1, {100 + 37 * i}) i")

    def join(size: int, pairs: list[tuple[int, int]]) -> str:
        return (f"SELECT count(*) FROM {', '.join(f'r{i}' for i in range(size))} WHERE r0.c0 > 1"
                + "".join(f" AND r{a}.c{b} = r{b}.c{a}" for a, b in pairs))

    shapes = {
        "`SELECT 1`": "SELECT 1",
        "One filtered table": join(1, []),
        "Star of 12": join(12, [(0, i) for i in range(1, 12)]),
        "Chain of 60": join(60, [(i - 1, i) for i in range(1, 60)]),
        "Clique of 60": join(60, [(a, b) for b in range(60) for a in range(b)]),
    }
    rows = []
    for name, sql in shapes.items():
        times = [explain(connection, "SUMMARY", sql)["Planning Time"]
                 for _ in range(arguments.repeats)]
        rows.append([name, f"{statistics.median(times):.3f}"])
    harness.print_table(["Query", "Binding and planning (ms)"], rows)


def shuffle_from_lists(sql: str, shuffler: random.Random) -> str:
    def shuffled(found: re.Match[str]) -> str:
        tables = found[1].split(",")
        shuffler.shuffle(tables)
        return f"FROM {','.join(tables)} WHERE"

    return re.sub(r"\bFROM\s+([\w\s,]+?)\s+WHERE\b", shuffled, sql, flags=re.IGNORECASE)


def q_errors(connection: Any, sql: str) -> Iterator[float]:
    """Of the joins that ran to their end and that no join above filtered while they ran."""
    def walk(node: Any, is_filtered: bool) -> Iterator[float]:
        is_join = "Join Type" in node
        if is_join and node["Actual Loops"] and not is_filtered:
            estimated, actual = max(node["Plan Rows"], 1), max(node["Actual Rows"], 1)
            yield max(estimated / actual, actual / estimated)
        for index, child in enumerate(node.get("Plans", [])):
            yield from walk(child, is_filtered or (is_join and index == 0))

    return walk(explain(connection, "ANALYZE", sql)["Plan"], False)


def measure_estimates(connection: Any, arguments: argparse.Namespace) -> None:
    suite = tpc.read_suite(arguments, arguments.folder)
    for table, columns in suite["tables"].items():
        tpc.load_asofdb(connection, table, columns)
    shuffler = random.Random(1)
    errors = []
    varying = []
    for number, sql in suite["queries"].items():
        connection.execute(sql)  # so that the columns which it filters by can be sampled
        errors += [(error, number) for error in q_errors(connection, sql)]
        variants = [shuffle_from_lists(sql, shuffler) for _ in range(10)]
        costs = [explain(connection, "COSTS", each)["Plan"]["Total Cost"] for each in variants]
        if max(costs) > min(costs) * (1 + 1e-9):
            varying.append(number)
    worst, number = max(errors)
    print(f"q-error of {len(errors)} joins: median {statistics.median(e for e, _ in errors):.2f},"
          f" worst {worst:.1f} (query {number})")
    print(f"queries whose cost changes with the order of FROM: {', '.join(varying) or 'none'}")


def measure_rules(connection: Any, arguments: argparse.Namespace) -> None:
    connection.execute(TABLES)
    rows = []
    for rule, sql in RULE_QUERIES.items():
        times = []
        for disabled in ("", rule):
            connection.execute(f"SET disabled_rules = '{disabled}'")
            times.append(f"{seconds(connection, sql, arguments.repeats) * 1e3:.1f}")
        rows.append([f"`{rule}`", *times])
    harness.print_table(["Rule", "On (ms)", "Off (ms)"], rows)


def measure_costs(connection: Any, arguments: argparse.Namespace) -> None:
    """The constants of planner/join_order/cost_model.cpp."""
    rows = 2_000_000
    for name, count in [("big", rows), ("small", 1000), ("one", 1)]:
        connection.execute(
            f"CREATE TABLE {name} AS SELECT i * 7919::bigint % {count} * 1009 AS k,"
            f" i * 7919::bigint % 1000 * 1009 AS few, i AS v FROM generate_series(1, {count}) i")
    connection.execute("CHECKPOINT; SET enable_optimizer = off")
    join = "SELECT sum(b.v) FROM {} a {} JOIN {} b ON {}".format
    probes = [
        ("Read a value", "SELECT sum(k) FROM big", rows),
        ("Probe a small table", join("big", "", "small", "a.few = b.k"), rows),
        ("Build a large table", join("small", "LEFT", "big", "a.k = b.k"), rows),
        ("Build a large table, and probe it", join("big", "", "big", "a.k = b.k"), rows),
        ("Test a pair", join("small", "", "small", "a.k + b.k < 0"), 1000 * 1000),
        ("Start a join", join("one", "", "one", "a.k = b.k"), 1),
        ("Group into few groups", "SELECT sum(c) FROM (SELECT count(*) c FROM big GROUP BY few) x",
         rows),
        ("Make a group", "SELECT sum(c) FROM (SELECT count(*) c FROM big GROUP BY k) x", rows),
        ("Sort, for each halving", "SELECT sum(v) FROM (SELECT v FROM big ORDER BY k) x",
         rows * 21),
    ]

    def nanoseconds(sql: str) -> float:
        runs = [explain(connection, "ANALYZE, TIMING OFF", sql) for _ in range(arguments.repeats)]
        return 1e6 * statistics.median(float(run["Execution Time"]) for run in runs)

    overhead = nanoseconds("SELECT sum(v) FROM one")
    harness.print_table(["Step", "ns"], [[step, f"{(nanoseconds(sql) - overhead) / count:.1f}"]
                                         for step, sql, count in probes])


def main() -> int:
    parts = {"planning": measure_planning, "estimates": measure_estimates, "rules": measure_rules,
             "costs": measure_costs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--suite", choices=["tpch", "tpcds"], default="tpch", help="for estimates")
    parser.add_argument("--scale", type=float, default=1, help="for estimates")
    parser.add_argument("--generator", type=Path, help="as for tpc.py")
    parser.add_argument("--work-dir", type=Path, help="keep the TPC data here, and reuse it")
    arguments = parser.parse_args()

    kept = arguments.work_dir if arguments.part == "estimates" else None
    threads = 1 if arguments.part == "costs" else harness.THREADS
    with beside_duckdb.work_folder(kept, f"{arguments.suite}-{arguments.scale:g}") as folder:
        arguments.folder = folder
        with tpc.serve(arguments.binary, folder, threads) as connection:
            parts[arguments.part](connection, arguments)
    return 0


if __name__ == "__main__":
    sys.exit(main())

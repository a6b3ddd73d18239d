#!/usr/bin/python3
"""Checks the manual: its relative links lead somewhere, and its SQL examples run.

Each page's `sql` blocks run in order, on the tables of scripts/demo.sql. A plain block straight
after one is its result, with " | " between values. A block that is not for those tables has a line
<!-- not run: why --> before it.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
# Its SQL is for the benchmarks' tables.
NOT_RUN = {ROOT / "docs/performance.md"}

CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.MULTILINE | re.DOTALL)
EXAMPLE = re.compile(r"(?P<skip><!-- not run: [^\n]*-->\n)?```sql\n(?P<sql>.*?)```\n"
                     r"(?:```\n(?P<result>.*?)```)?", re.DOTALL)


def anchors_of(page):
    """As GitHub derives them from headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def link_faults(page):
    for link in re.findall(r"\]\(([^):]+)\)", CODE.sub("", page.read_text())):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors_of(target):
            yield f"the link {link} leads nowhere"


def run_script(binary, folder, sql, output=subprocess.DEVNULL):
    return subprocess.run([binary, "query", "--data-dir", "data", "--format", "json"], cwd=folder,
                          input=sql, stdout=output, stderr=subprocess.PIPE, text=True)


def as_psql_prints(value):
    return "ft"[value] if isinstance(value, bool) else str(value)


def as_lines(output):
    rows = json.loads(output, parse_int=str, parse_float=str)
    return "".join(" | ".join(map(as_psql_prints, row.values())) + "\n" for row in rows)


def example_faults(examples, binary, demo):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(demo, folder, dirs_exist_ok=True)
        for example in examples:
            sql, shown = example["sql"], example["result"]
            done = run_script(binary, folder, sql, subprocess.PIPE if shown else subprocess.DEVNULL)
            if done.returncode != 0:
                yield f"\n{sql}fails with\n{done.stderr}"
            elif shown and as_lines(done.stdout) != shown:
                yield f"\n{sql}gives\n{as_lines(done.stdout)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", required=True, type=Path, help="the asofdb to test")
    binary = parser.parse_args().binary.resolve()

    example_count = fault_count = 0
    with tempfile.TemporaryDirectory() as demo:
        run_script(binary, demo, (ROOT / "scripts/demo.sql").read_text()).check_returncode()
        for page in PAGES:
            examples = [each for each in EXAMPLE.finditer(page.read_text())
                        if not each["skip"] and page not in NOT_RUN]
            example_count += len(examples)
            for fault in [*link_faults(page), *example_faults(examples, binary, demo)]:
                print(f"{page.relative_to(ROOT)}: {fault}")
                fault_count += 1
    print(f"{len(PAGES)} pages, {example_count} examples, {fault_count} faults")
    return 1 if fault_count or not example_count else 0


if __name__ == "__main__":
    sys.exit(main())

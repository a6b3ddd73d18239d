#!/usr/bin/python3
"""Checks that each layer includes only itself and the layers below it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

USES: dict[str, list[str]] = {
    "common": [],
    "functions": ["common"],
    "storage": ["common"],
    "catalog": ["storage", "functions"],
    "planner": ["catalog"],
    "executor": ["planner"],
    "protocol": ["common"],
    "server": ["executor", "protocol"],
}

# Headers that are slow to compile, and the layers that may include them.
CONFINED: dict[str, set[str]] = {
    "asio": {"server"},
    "pg_query": {"planner", "server"},
}


def reachable(layer: str) -> set[str]:
    return {layer}.union(*map(reachable, USES[layer]))


def is_allowed(layer: str, header: str) -> bool:
    top = re.split(r"[/.]", header)[0]
    if top in CONFINED:
        return layer in CONFINED[top]
    return top in reachable(layer) if top in USES else top not in ("", "tests", "bench")


def violations(layer: str) -> list[str]:
    return [
        f"{path.relative_to(ROOT)}: {layer} may not include {header}"
        for path in sorted((ROOT / layer).rglob("*"))
        if path.suffix in (".h", ".cpp")
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M)
        if not is_allowed(layer, header)
    ]


if __name__ == "__main__":
    sys.exit("\n".join(line for layer in USES for line in violations(layer)) or 0)

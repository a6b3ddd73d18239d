#!/usr/bin/python3
"""Checks that each layer includes only itself and those below, and that class names are unique."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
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


def sources(layer: str) -> list[Path]:
    return sorted(path for path in (ROOT / layer).rglob("*") if path.suffix in (".h", ".cpp"))


def violations(layer: str) -> list[str]:
    return [
        f"{path.relative_to(ROOT)}: {layer} may not include {header}"
        for path in sources(layer)
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M)
        if not is_allowed(layer, header)
    ]


def linked_classes(path: Path) -> Iterator[str]:
    """The qualified names of the classes defined outside anonymous namespaces."""
    scopes: list[str] = []
    for line in path.read_text().splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            scopes.append(opened.group(1))
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (found := re.match(r"(?:class|struct) (\w+)( final)? [{:]", line)) and all(scopes):
            yield "::".join([*scopes, found.group(1)])


def name_clashes() -> list[str]:
    """The linker would merge two classes of one name without a word."""
    places = defaultdict(list)
    for path in (path for layer in USES for path in sources(layer)):
        for name in linked_classes(path):
            places[name].append(str(path.relative_to(ROOT)))
    return [f"{name} is defined in {' and '.join(paths)}"
            for name, paths in places.items() if len(paths) > 1]


if __name__ == "__main__":
    problems = [line for layer in USES for line in violations(layer)] + name_clashes()
    sys.exit("\n".join(problems) or 0)

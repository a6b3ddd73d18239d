#!/usr/bin/python3
"""Checks the shape of the source: each layer includes only itself and those below, the subfolders
of a folder form no circle, class names are unique, and no switch over plan kinds has a default."""

import graphlib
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
    "transaction": ["catalog"],
    "planner": ["catalog"],
    "executor": ["planner", "transaction"],
    "protocol": ["common"],
    "server": ["executor", "protocol"],
}

# Headers that are slow to compile, and the layers that may include them.
CONFINED: dict[str, set[str]] = {
    "asio": {"server"},
    "pg_query": {"planner", "server"},
}

# The text of each file, by its path from the root.
Sources = dict[Path, str]


def read_sources() -> Sources:
    return {path.relative_to(ROOT): path.read_text()
            for layer in USES for path in sorted((ROOT / layer).rglob("*"))
            if path.suffix in (".h", ".cpp")}


def includes(sources: Sources) -> Iterator[tuple[Path, str]]:
    for path, text in sources.items():
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text, re.M):
            yield path, header


def reachable(layer: str) -> set[str]:
    return {layer}.union(*map(reachable, USES[layer]))


def is_allowed(layer: str, header: str) -> bool:
    top = re.split(r"[/.]", header)[0]
    if top in CONFINED:
        return layer in CONFINED[top]
    return top in reachable(layer) if top in USES else top not in ("", "tests", "bench")


def upward_includes(sources: Sources) -> list[str]:
    return [f"{path}: {path.parts[0]} may not include {header}"
            for path, header in includes(sources) if not is_allowed(path.parts[0], header)]


def sibling_folders(a: Path, b: Path) -> tuple[Path, Path] | None:
    """The two subfolders of one folder that hold these files, if there are such. A folder's own
    files are what its subfolders share or what joins them, so they stand on neither side."""
    for depth, (first, second) in enumerate(zip(a.parent.parts, b.parent.parts), 1):
        if first != second:
            return (Path(*a.parts[:depth]), Path(*b.parts[:depth])) if depth > 1 else None
    return None


def folder_circles(sources: Sources) -> list[str]:
    uses: dict[Path, dict[Path, str]] = defaultdict(dict)  # with an include that shows each
    for path, header in includes(sources):
        if folders := sibling_folders(path, Path(header)):
            uses[folders[0]].setdefault(folders[1], f"{path} includes {header}")
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        steps = [uses[user][used] for used, user in zip(circle, circle[1:])]
        return ["\n  ".join(["these folders include each other:", *steps])]
    return []


def linked_classes(text: str) -> Iterator[str]:
    """The qualified names of the classes defined outside anonymous namespaces."""
    scopes: list[str] = []
    for line in text.splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            scopes.append(opened.group(1))
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (found := re.match(r"(?:class|struct) (\w+)( final)? [{:]", line)) and all(scopes):
            yield "::".join([*scopes, found.group(1)])


def name_clashes(sources: Sources) -> list[str]:
    """The linker would merge two classes of one name without a word."""
    places = defaultdict(list)
    for path, text in sources.items():
        for name in linked_classes(text):
            places[name].append(str(path))
    return [f"{name} is defined in {' and '.join(paths)}"
            for name, paths in places.items() if len(paths) > 1]


def defaults_over_plan_kinds(sources: Sources) -> list[str]:
    """With no default, the compiler names every switch that a new kind of node must be added to.
    clang-format indents a switch's labels alike, and what lies between them further."""
    pattern = re.compile(r"^( +)case PlanKind::.*\n(?:(?:\1.*)?\n)*?\1default:", re.M)
    return [f"{path}: a switch over plan kinds has a default"
            for path, text in sources.items() if pattern.search(text)]


if __name__ == "__main__":
    checks = (upward_includes, folder_circles, name_clashes, defaults_over_plan_kinds)
    found = read_sources()
    sys.exit("\n".join(line for check in checks for line in check(found)) or 0)

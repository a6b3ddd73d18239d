"""The parts of a Markdown page that a program writes, each between two comments."""

import re
from pathlib import Path

Table = dict[str, dict[str, str]]  # by the row's first cell, then by the column's heading


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"(<!-- {re.escape(name)} -->\n)(.*?)(<!-- end -->)", re.DOTALL)


def read(page: Path, name: str) -> str:
    if not (found := _pattern(name).search(page.read_text())):
        raise SystemExit(f"{page} has no <!-- {name} -->")
    return found.group(2).strip()


def write(page: Path, name: str, text: str) -> None:
    read(page, name)
    page.write_text(_pattern(name).sub(
        lambda found: f"{found.group(1)}\n{text.strip()}\n\n{found.group(3)}", page.read_text()))


def read_table(page: Path, name: str) -> Table:
    header, _, *rows = [[cell.strip() for cell in line.strip("|").split("|")]
                        for line in read(page, name).splitlines() if line.startswith("|")]
    return {row[0]: dict(zip(header, row)) for row in rows}

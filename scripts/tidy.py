#!/usr/bin/python3
"""Runs clang-tidy on each translation unit of a finished build, but for those that have passed
before with the same sources, flags and configuration."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"


@cache
def file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(build: Path, command: str) -> str:
    """Covers every file that the compiler read for this command."""
    words = command.split()
    listed = subprocess.check_output(
        ["ninja", "-C", str(build), "-t", "deps", words[words.index("-o") + 1]], text=True)
    inputs = [build / line.strip() for line in listed.splitlines()[1:] if line]
    if not inputs:
        sys.exit(f"{build} is not fully built")
    digest = hashlib.sha256(command.encode())
    for path in [ROOT / ".clang-tidy", *inputs]:
        digest.update(file_digest(path))
    return digest.hexdigest()


def passes(build: Path, unit: dict[str, str]) -> bool:
    stamp = build / "tidy-passed" / fingerprint(build, unit["command"])
    if stamp.exists():
        return True
    result = subprocess.run([TIDY, "-p", str(build), "--quiet", unit["file"]],
                            capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main(build: Path) -> bool:
    units = [unit for unit in json.loads((build / "compile_commands.json").read_text())
             if "/generated/" not in unit["file"]]
    (build / "tidy-passed").mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(build, unit), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} translation units are clean")
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else 1)

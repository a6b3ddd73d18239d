"""Runs the benchmarks, each of which checks its answers, and writes their figures into
docs/performance.md, its chart and the README. Fails on a wrong answer or a missed target."""

import argparse
import subprocess
import sys
from pathlib import Path

import chart
import doc_figures
import harness
import headline

BENCH = Path(__file__).resolve().parent
PAGE = BENCH.parent / "docs/performance.md"

# By the name of the table in the page. Each runs in a process of its own, which frees its memory.
BENCHMARKS = {
    "asof": ["asof"],
    "asof-variants": ["asof", "variants", "--scale", "0.2"],
    "asof-growth": ["asof_growth"],
    "asof-nanoseconds": ["asof_nanoseconds"],
    "late-rows": ["late_rows"],
    "spellings": ["spellings", "--no-peers", "--keys"],
    "as-known": ["spellings", "--rows", "0", "--keys", "100", "1000"],
    "window-join": ["window_join"],
    "timeseries": ["timeseries"],
    "rolling": ["rolling"],
    "gap-filling": ["gap_filling"],
    "tsbs": ["tsbs"],
    "tpch-1": ["tpc", "tpch"],
    "tpch-10": ["tpc", "tpch", "--scale", "10"],
    "readers": ["readers"],
    "keyed": ["keyed"],
    "foreign-keys": ["foreign_keys"],
    "lookups": ["lookups"],
    "views": ["views"],
    "partitioned": ["partitioned"],
    "history": ["history"],
    "server": ["server"],
    "frames": ["frames"],
    "serial-share": ["serial_share"],
    "sharing": ["fairness", "--parts", "sharing"],
    "stopping": ["fairness", "--parts", "stopping", "lists"],
}
CAN_KEEP_DATA = {"timeseries", "rolling", "gap_filling", "tpc", "readers"}


def run_benchmark(name: str, arguments: argparse.Namespace) -> str:
    program, *options = BENCHMARKS[name]
    options += ["--binary", str(arguments.binary)]
    if arguments.work_dir and program in CAN_KEEP_DATA:
        options += ["--work-dir", str(arguments.work_dir)]
    print(f"{name}:\n", flush=True)
    result = subprocess.run([sys.executable, "-B", BENCH / f"{program}.py", *options],
                            stdout=subprocess.PIPE, text=True)
    print(result.stdout, flush=True)
    if result.returncode != 0:
        raise SystemExit(f"{name} failed, so its figures were not written")
    return result.stdout


def write_summaries() -> bool:
    """Returns whether every target is met."""
    ratios = headline.Ratios(PAGE)
    doc_figures.write(BENCH.parent / "README.md", "headline", ratios.headline())
    chart.draw(ratios.leads(), PAGE.with_suffix(".svg"))
    print(ratios.target_table())
    return all(target.is_met() for target in ratios.targets())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS),
                        help="run these, and keep the page's figures for the rest")
    parser.add_argument("--binary", type=Path, default=harness.DEFAULT_BINARY)
    parser.add_argument("--work-dir", type=Path, help="keep generated data here, and reuse it")
    arguments = parser.parse_args()
    for name in arguments.only:
        doc_figures.write(PAGE, name, run_benchmark(name, arguments))
    return 0 if write_summaries() else 1


if __name__ == "__main__":
    sys.exit(main())

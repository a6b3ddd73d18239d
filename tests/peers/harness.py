"""Runs `asofdb query` on files in a folder of each test's own. scripts/test-peers starts these."""

import json
import os
import random
import subprocess
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

BINARY = os.environ["ASOFDB_BINARY"]
SEED = int(os.environ.get("ASOFDB_SEED", "1"))
TIMEOUT_SECONDS = 120


class PeerTest(unittest.TestCase):
    """Each test has an empty `folder`, where relative paths start, and a seeded `random`."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.random = random.Random(f"{SEED} {self.id()}")

    def results(self, script, *flags):
        """The rows of each query in the script, as dictionaries.

        Booleans and JSON are Python's, numbers are int or Decimal, and the rest is text.
        """
        done = self._run(script, flags)
        self.assertEqual(done.returncode, 0, f"{done.stderr} (ASOFDB_SEED={SEED})")
        decoder = json.JSONDecoder(parse_float=Decimal)
        results, rest = [], done.stdout
        while rest := rest.lstrip():
            rows, end = decoder.raw_decode(rest)
            results.append(rows)
            rest = rest[end:]
        return results

    def rows(self, script, *flags):
        """Those of the script's only query."""
        [rows] = self.results(script, *flags)
        return rows

    def error(self, script, *flags):
        """What the script, which must fail, reports."""
        done = self._run(script, flags)
        self.assertEqual(done.returncode, 1, f"{done.stderr} (ASOFDB_SEED={SEED})")
        return done.stderr

    def _run(self, script, flags):
        return subprocess.run(
            [BINARY, "query", "--format", "json", *flags], input=f"SET TIME ZONE 'UTC'; {script}",
            cwd=self.folder, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS)

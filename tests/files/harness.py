"""Runs `asofdb query` on files in a folder of each test's own. ASOFDB_BINARY names the program."""

import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BINARY = os.path.abspath(os.environ["ASOFDB_BINARY"])
TIMEOUT_SECONDS = 120
QUERY = [BINARY, "query", "--format", "csv"]
# Root passes every check of permissions unless it gives up these capabilities.
UNPRIVILEGED = (["setpriv", "--bounding-set=-dac_override,-dac_read_search,-chown,-fowner"]
                if os.geteuid() == 0 else [])


class FileTest(unittest.TestCase):
    """Each test has an empty `folder`, where relative paths start."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def names(self):
        """Of all files, hidden ones too."""
        return sorted(str(path.relative_to(self.folder))
                      for path in self.folder.rglob("*") if not path.is_dir())

    def run_sql(self, sql, *flags, launcher=()):
        return subprocess.run([*launcher, *QUERY, *flags, "-c", sql], cwd=self.folder,
                              capture_output=True, text=True, timeout=TIMEOUT_SECONDS)

    def rows(self, sql, *flags, **options):
        """The lines below the header of the one query among the statements."""
        done = self.run_sql(sql, *flags, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.splitlines()[1:]

    def error(self, sql, *flags, **options):
        done = self.run_sql(sql, *flags, **options)
        self.assertEqual(done.returncode, 1, f"{sql}\n{done.stdout[:500]}{done.stderr}")
        return done.stderr

    def start(self, sql, *flags, **streams):
        process = self.enterContext(
            subprocess.Popen([*QUERY, *flags, "-c", sql], cwd=self.folder, **streams))
        self.addCleanup(process.kill)
        return process

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

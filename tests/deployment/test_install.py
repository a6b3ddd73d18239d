#!/usr/bin/python3
"""Checks what `cmake --install` leaves below a prefix.

usage: test_install.py CMAKE BUILD_DIRECTORY
"""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CMAKE, BUILD = sys.argv.pop(1), sys.argv.pop(1)


class InstallTest(unittest.TestCase):
    def test_installs_a_working_program_below_the_prefix(self):
        stage = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="asofdb-")))
        subprocess.check_output([CMAKE, "--install", BUILD, "--prefix", "/opt/ticks"],
                                env=os.environ | {"DESTDIR": str(stage)})
        self.assertEqual([path.name for path in stage.iterdir()], ["opt"])

        prefix = stage / "opt/ticks"
        unit = (prefix / "lib/systemd/system/asofdb.service").read_text()
        self.assertIn("\nExecStart=/opt/ticks/bin/asofdb serve ", unit)
        self.assertTrue((prefix / "share/doc/asofdb/docs/operations.md").exists())
        answer = subprocess.check_output(
            [prefix / "bin/asofdb", "query", "--config",
             prefix / "share/doc/asofdb/config/asofdb.toml", "--data-dir", stage / "data",
             "--format", "csv", "-c", "SELECT 6 * 7 AS n"], text=True)
        self.assertEqual(answer, "n\n42\n")


if __name__ == "__main__":
    unittest.main()

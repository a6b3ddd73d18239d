#!/usr/bin/python3
"""Runs the tests of several sessions against AsofDB or, to check the tests, against PostgreSQL."""

import argparse
import sys
import unittest
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.append(str(FOLDER.parent / "sql"))

from postgres_server import postgres_server  # noqa: E402
from servers import AsofServer  # noqa: E402
from sessions import SessionTest  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="the asofdb to test, or else PostgreSQL")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    parser.add_argument("names", nargs="*", help="such as test_row_locks.Queues")
    arguments = parser.parse_args()
    loader = unittest.TestLoader()
    suite = (loader.loadTestsFromNames(arguments.names) if arguments.names
             else loader.discover(str(FOLDER)))
    with (AsofServer(arguments.binary) if arguments.binary
          else postgres_server(arguments.postgres_port)) as server:
        SessionTest.port = server.port if arguments.binary else server
        return 0 if unittest.TextTestRunner().run(suite).wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/python3
"""Runs real clients against AsofDB, over TLS with a password, and against PostgreSQL."""

import argparse
import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "sql"))
from postgres_server import postgres_server  # noqa: E402
from servers import AsofServer  # noqa: E402


def make_certificate(folder):
    certificate, key = f"{folder}/certificate.pem", f"{folder}/key.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
         "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
         "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", help="as unittest names them (default: all)")
    parser.add_argument("--binary", required=True, type=Path, help="the asofdb to test")
    parser.add_argument("--python", default=sys.executable, help="whose Python clients to use")
    parser.add_argument("--postgres-port", type=int, help="use a running PostgreSQL on loopback")
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:
        certificate, key = make_certificate(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres_port = stack.enter_context(postgres_server(options.postgres_port))
        server = stack.enter_context(AsofServer(
            options.binary.resolve(), "--tls-certificate", certificate, "--tls-key", key,
            "--require-tls"))
        password = secrets.token_hex(8)
        with contextlib.closing(server.connect()) as connection:
            connection.cursor().execute("ALTER ROLE postgres PASSWORD %s", [password])
        environment = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        environment.update(ASOFDB_PORT=str(server.port), POSTGRES_PORT=str(postgres_port),
                           ASOFDB_CERTIFICATE=certificate, PGPASSWORD=password, LC_ALL="C.UTF-8")
        # In a process of their own, since `servers` turns off psycopg2's conversions.
        command = [os.path.abspath(options.python), "-B", "-m", "unittest", *options.tests]
        return subprocess.run(command, cwd=HERE, env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())

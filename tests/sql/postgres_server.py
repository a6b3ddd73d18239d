"""A throwaway PostgreSQL on loopback, as the tests' oracle and the benchmarks' peer."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

POSTGRES_BIN = Path("/usr/lib/postgresql/15/bin")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def postgres_server(port: int | None = None, is_durable: bool = False,
                    locale: str = "C.UTF-8", shared_buffers: str = "128MB") -> Iterator[int]:
    """Yields the port of a PostgreSQL in UTC: `port`, or else a new one."""
    if port:
        yield port
        return
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if user:
            shutil.chown(folder, user)

        def run(program: str, *args: str) -> None:
            subprocess.run([POSTGRES_BIN / program, "-D", f"{folder}/data", *args], user=user,
                           cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-A", "trust", f"--locale={locale}", "-E", "UTF8",
            "--no-sync")
        options = f"-p {port} -k {folder} -c listen_addresses=127.0.0.1 -c timezone=UTC"
        options += f" -c shared_buffers={shared_buffers}"
        if not is_durable:
            options += " -c fsync=off -c jit=off -c max_parallel_workers_per_gather=0"
        run("pg_ctl", "-l", f"{folder}/log", "-o", options, "start")
        try:
            yield port
        finally:
            run("pg_ctl", "-m", "immediate", "stop")

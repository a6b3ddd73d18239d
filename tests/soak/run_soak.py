#!/usr/bin/python3
"""Keeps a server busy with reads, writes, cancels and disconnects, and checks every answer.

The seed fixes each client's stream of choices, but not how the clients interleave.
"""

import argparse
import asyncio
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import asyncpg

import tables
from client import Client, Shared, connect
from gauges import Gauges, medians_of_parts
from model import WrongAnswer, expect, expect_rows, fetch

sys.path.append(str(Path(__file__).resolve().parent.parent / "sql"))

from servers import AsofServer  # noqa: E402

# Of resident memory, from the second quarter of the run to the last. The first warms up.
MAX_GROWTH = 1.1


def make_certificate(folder):
    """Returns the server's flags for it."""
    certificate, key = f"{folder}/server.crt", f"{folder}/server.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost",
                    "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return ["--tls-certificate", certificate, "--tls-key", key]


async def keep_busy(server, gauges, arguments):
    """Returns the clients, and samples of the resident memory."""
    stop = asyncio.Event()
    samples = []
    async with (asyncpg.create_pool(host="127.0.0.1", port=server.port, user="postgres", ssl=False,
                                    min_size=0, max_size=4) as administrators,
                asyncio.TaskGroup() as group):
        shared = Shared(server.port, administrators)
        clients = [Client(shared, number, arguments.seed) for number in range(arguments.busy)]
        for client in clients:
            group.create_task(client.run(stop))
        end = time.monotonic() + arguments.seconds
        while time.monotonic() < end:
            await asyncio.sleep(0.25)
            samples.append(gauges.resident_megabytes())
        stop.set()
    for title, counts in [("completed", shared.completed), ("interrupted", shared.interrupted)]:
        print(f"{counts.total():,} {title}:", ", ".join(f"{count:,} {name}"
                                                        for name, count in counts.most_common()))
    return clients, samples


async def verify_data(connection, clients):
    """Returns a digest of every table."""
    for client in clients:
        for fact in client.own.facts:
            await fact.verify(connection)
    await expect_rows(connection, [(tables.ACCOUNTS * tables.OPENING_BALANCE, 0)], """
        SELECT sum(balance), (SELECT count(*) FROM events WHERE client < 0) FROM accounts""")
    names = await fetch(connection, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return {name: await fetch(connection, f"SELECT md5(string_agg(t::text, '')) FROM {name} t")
            for [name] in names}


async def expect_holdings(gauges, connection, base):
    # What is left of the data in memory is a unique key's index, or a table's tail.
    for table, key in await fetch(connection, """
            SELECT conrelid::regclass::text, conname FROM pg_constraint WHERE contype = 'p'"""):
        await connection.execute(f"ALTER TABLE {table} DROP CONSTRAINT {key}")
    await connection.execute("CHECKPOINT")
    await connection.close()  # its prepared statements are charged
    deadline = time.monotonic() + 30
    while (excess := gauges.excess_over(base)) and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    expect("what the server holds beyond its base", excess, {})


def expect_no_growth(samples):
    _, early, _, late = medians_of_parts(samples, 4)
    if late > early * MAX_GROWTH:
        raise WrongAnswer(f"resident memory grew from {early:.0f} MB to {late:.0f} MB")


def stop_and_check(server, binary):
    expect("the exit status", server.stop(), 0)
    log = (server.folder / "log").read_text(errors="replace")
    complaints = re.findall(r"^.*\b(?:error|warning)\b.*$", log, re.M)
    # Clients make statements fail on purpose, and check the errors themselves.
    failed_statement = re.compile(r"\S+ warning: session \d+, .* \(\w{5}\)(, in statement: |$)")
    expect("the log's complaints",
           [line for line in complaints if not failed_statement.match(line)], [])
    subprocess.run([binary, "check", "--data-dir", server.folder / "data"], check=True)


def mute_asyncpg_leftovers():
    """It reports a connection that is lost within executemany twice more, beside raising."""
    def on_loop_error(loop, context):
        if not isinstance(context.get("exception"), asyncpg.ConnectionDoesNotExistError):
            loop.default_exception_handler(context)

    def on_unraisable(report):
        if report.exc_type is not asyncpg.InternalClientError:
            sys.__unraisablehook__(report)

    asyncio.get_running_loop().set_exception_handler(on_loop_error)
    sys.unraisablehook = on_unraisable


async def soak(server, arguments):
    mute_asyncpg_leftovers()
    gauges = Gauges(server)
    base = gauges.holdings()
    observer = await connect(server.port)
    idle = [await connect(server.port) for _ in range(arguments.idle)]
    for name in ["sessions", "open files"]:
        base[name] += len(idle)
    await observer.execute(tables.SETUP)

    clients, samples = await keep_busy(server, gauges, arguments)
    if not arguments.ignore_growth:
        print("resident MB, the median of each tenth:",
              *(f"{median:.0f}" for median in medians_of_parts(samples, 10)),
              f"(peak {max(samples):.0f})")
    metrics = gauges.metrics()
    print(", ".join(f"{metrics[name + '_total']:,.0f} {name}"
                    for name in ["statements", "commits", "checkpoints", "logins"]))
    digests = await verify_data(observer, clients)
    for connection in idle:
        expect("an idle session", await connection.execute("SELECT 1"), "SELECT 1")
    await expect_holdings(gauges, observer, base)

    stop_and_check(server, arguments.binary)
    server.start()
    observer = await connect(server.port)
    expect("the tables after a restart", await verify_data(observer, clients), digests)
    await observer.close()
    if not arguments.ignore_growth:
        expect_no_growth(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--idle", type=int, default=1000, help="connections")
    parser.add_argument("--busy", type=int, default=64, help=f"connections, to {tables.ACCOUNTS}")
    parser.add_argument("--memory-limit", default="512MB")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--ignore-growth", action="store_true",
                        help="of resident memory, which means nothing in a short or sanitized run")
    arguments = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with (tempfile.TemporaryDirectory() as folder,
          AsofServer(arguments.binary, "--metrics-port", "0", "--memory-limit",
                     arguments.memory_limit, *make_certificate(folder)) as server):
        try:
            asyncio.run(soak(server, arguments))
        except BaseException:
            print(f"Seed {arguments.seed} failed. The server's log ends:\n{server.log()}")
            raise
    print("passed")


if __name__ == "__main__":
    main()

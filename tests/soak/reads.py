"""Scenarios that read, each checking its answer."""

import asyncio

from model import WrongAnswer, expect, expect_rows, fetch
from tables import ACCOUNTS, BIDS, LATEST_BIDS, OPENING_BALANCE, QUOTES, SYMBOLS, TRADES


def some_range(client, size, longest):
    length = client.random.randint(SYMBOLS, longest)
    start = client.random.randrange(size - length + 1)
    return start, start + length


async def audit_accounts(client):
    await expect_rows(client.connection, [(ACCOUNTS, ACCOUNTS, ACCOUNTS * OPENING_BALANCE)],
                      "SELECT count(*), count(DISTINCT id), sum(balance) FROM accounts")


async def audit_batches(client):
    """Every client's batches are numbered down to 1, so a part of one shows."""
    await expect_rows(client.connection, [], """
        SELECT client, batch FROM events GROUP BY 1, 2
        HAVING min(item) <> 1 OR max(item) <> count(*)""")


async def verify_own_writes(client):
    await client.verify_facts()


async def read_repeatably(client):
    query = """SELECT (SELECT sum(balance * id) FROM accounts), count(*), sum(item + length(note))
               FROM events"""
    await client.connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
    first = await fetch(client.connection, query)
    await asyncio.sleep(client.random.uniform(0, 0.1))
    await expect_rows(client.connection, first, query)
    await client.connection.execute("COMMIT")


async def join_asof(client):
    start, end = some_range(client, TRADES, client.random.choice([20, TRADES]))
    bids = [bid for bid in LATEST_BIDS[start:end] if bid is not None]
    await expect_rows(client.connection, [(end - start, len(bids), sum(bids))], """
        SELECT count(*), count(bid), sum(bid) FROM trades t ASOF JOIN quotes USING (sym, ts)
        WHERE t.id >= $1 AND t.id < $2""", start, end)


async def aggregate(client):
    start, end = some_range(client, QUOTES, QUOTES)
    groups = [(f"S{first % SYMBOLS}", sum(BIDS[first:end:SYMBOLS]))
              for first in range(start, start + SYMBOLS)]
    await expect_rows(client.connection, sorted(groups), """
        SELECT sym, sum(bid) FROM quotes WHERE id >= $1 AND id < $2 GROUP BY 1 ORDER BY 1""",
                      start, end)


async def sum_the_hard_way(client):
    start, end = some_range(client, QUOTES, 30_000)
    query = client.random.choice([
        "SELECT sum(b.bid) FROM part a JOIN part b ON a.id::text = b.id::text",
        "SELECT sum(bid) FROM (SELECT max(bid) AS bid FROM part GROUP BY id::text) s",
        "SELECT max(total) FROM (SELECT sum(bid) OVER (ORDER BY bid, id) AS total FROM part) s",
        "SELECT sum(bid) FROM (SELECT bid FROM part ORDER BY bid, sym OFFSET 0) s"])
    await expect_rows(client.connection, [(sum(BIDS[start:end]),)],
                      f"WITH part AS (SELECT * FROM quotes WHERE id >= $1 AND id < $2) {query}",
                      start, end)


async def spill(client):
    await client.connection.execute("BEGIN; SET LOCAL debug_force_spill = on")
    await client.random.choice([sum_the_hard_way, sum_the_hard_way, join_asof])(client)
    await client.connection.execute("COMMIT")


async def use_much_memory(client):
    rows = client.random.randint(1, 400_000)
    await expect_rows(client.connection, [(rows, 0)], """
        SELECT count(*), count(*) FILTER (WHERE place + g <> $1::int + 1)
        FROM (SELECT g, row_number() OVER (ORDER BY lpad(g::text, 60, '0') DESC) AS place
              FROM generate_series(1, $1::int) g) s""", rows)


async def read_part_of_a_portal(client):
    start, end = some_range(client, QUOTES, 3000)
    async with client.connection.transaction():
        portal = await client.connection.cursor("SELECT bid FROM quotes WHERE id >= $1", start)
        rows = await portal.fetch(1) + await portal.fetch(end - start - 1)
    expect("a portal's rows", [row[0] for row in rows], BIDS[start:end])


async def read_part_of_a_cursor(client):
    start, end = some_range(client, TRADES, 3000)
    holds = client.random.random() < 0.3
    await client.connection.execute(f"""
        BEGIN;
        DECLARE latest CURSOR {"WITH HOLD" if holds else ""} FOR
          SELECT bid FROM trades t ASOF JOIN quotes USING (sym, ts) ORDER BY t.id;
        MOVE {start + 1} IN latest;
        {"COMMIT" if holds else ""}""")
    await expect_rows(client.connection, [(bid,) for bid in LATEST_BIDS[start + 1:end]],
                      f"FETCH {end - start - 1} FROM latest")
    await client.connection.execute("CLOSE latest" if holds else "ROLLBACK")


async def execute_prepared(client):
    quote = client.random.randrange(QUOTES)
    await client.connection.execute("PREPARE bid_of (int) AS SELECT bid FROM quotes WHERE id = $1")
    await expect_rows(client.connection, [(BIDS[quote],)], f"EXECUTE bid_of({quote})")
    await client.connection.execute("DEALLOCATE bid_of")


async def copy_out(client):
    start, end = some_range(client, QUOTES, 20_000)
    received = bytearray()

    async def receive(data):
        received.extend(data)

    await client.connection.copy_from_query(
        f"SELECT bid FROM quotes WHERE id >= {start} AND id < {end}", output=receive)
    expect("COPY's rows", list(map(int, received.split())), BIDS[start:end])


async def read_system_views(client):
    await expect_rows(client.connection, [("active", 4, TRADES)], """
        SELECT (SELECT state FROM pg_stat_activity WHERE pid = pg_backend_pid()),
               (SELECT count(*) FROM information_schema.columns WHERE table_name = 'quotes'),
               (SELECT sum(row_count) FROM asofdb_blocks
                WHERE table_name = 'trades' AND column_name = 'id')""")


async def run_away(client):
    query = client.random.choice([
        "SELECT count(*) FROM quotes a, quotes b, trades c WHERE a.bid + b.bid + c.id < 0",
        "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n % 9 + 1 FROM r) SELECT sum(n) FROM r",
        "SELECT max(md5(repeat(g::text, 2000))) FROM generate_series(1, 1000000000) g",
        "SELECT g::text FROM generate_series(1, 10000000000) g ORDER BY 1 OFFSET 10000000000",
        "INSERT INTO events SELECT -1, 0, 0, 'never' FROM generate_series(1, 10000000000)",
        "SELECT pg_sleep(1000)"])
    await client.connection.execute(query)
    raise WrongAnswer(f"{query} came to an end")

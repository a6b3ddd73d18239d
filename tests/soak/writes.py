"""Scenarios that write. Each keeps the client's facts up to date, and the data's size steady."""

import asyncpg

from model import Fact, expect, expect_rows
from tables import ACCOUNTS

KEPT_BATCHES = 3


class OwnData:
    """The facts about what one client has written."""

    def __init__(self, number):
        self.table = f"own_{number}"
        self.payments = Fact(f"SELECT payments FROM accounts WHERE id = {number}", [(0,)])
        self.batches = Fact(f"""
            SELECT batch, count(*), count(*) FILTER (WHERE note <> 'note ' || item) FROM events
            WHERE client = {number} GROUP BY 1 ORDER BY 1""", [])
        self.columns = Fact(f"""
            SELECT column_name FROM information_schema.columns
            WHERE table_name = '{self.table}' ORDER BY ordinal_position""", [])
        self.facts = [self.payments, self.batches, self.columns]


async def commit_or_roll_back(client, fact, rows):
    if client.random.random() < 0.2:
        await client.connection.execute("ROLLBACK")
    else:
        await fact.change(rows, client.connection.execute("COMMIT"))


async def transfer(client):
    connection, fact = client.connection, client.own.payments
    amount = client.random.randint(-50, 50)
    is_repeatable = client.random.random() < 0.2
    await connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if is_repeatable else "BEGIN")
    try:
        await connection.execute(
            "UPDATE accounts SET balance = balance - $1, payments = payments + 1 WHERE id = $2",
            amount, client.number)
        await connection.execute("""
            INSERT INTO accounts VALUES ($2, $1, 0)
            ON CONFLICT (id) DO UPDATE SET balance = accounts.balance + excluded.balance""",
                                 amount, client.random.randrange(ACCOUNTS))
    except asyncpg.DeadlockDetectedError:  # two transfers took their rows in opposite orders
        await connection.execute("ROLLBACK")
    except asyncpg.SerializationError:
        if not is_repeatable:
            raise
        await connection.execute("ROLLBACK")
    else:
        await commit_or_roll_back(client, fact, [(fact.rows[0][0] + 1,)])


def insert_batch(client, batch, size):
    connection = client.connection
    way = client.random.randrange(3) if size < 100 else client.random.randrange(2)
    if way == 0:
        return connection.execute("""
            INSERT INTO events SELECT $1, $2, g, 'note ' || g FROM generate_series(1, $3::int) g""",
                                  client.number, batch, size)
    rows = [(client.number, batch, item, f"note {item}") for item in range(1, size + 1)]
    if way == 1:
        return connection.copy_records_to_table("events", records=rows)
    return connection.executemany("INSERT INTO events VALUES ($1, $2, $3, $4)", rows)


async def append_batch(client):
    connection, fact = client.connection, client.own.batches
    if len(fact.rows) > KEPT_BATCHES:
        await fact.change(fact.rows[1:], connection.execute(
            "DELETE FROM events WHERE client = $1 AND batch = $2", client.number, fact.rows[0][0]))
    batch = fact.rows[-1][0] + 1 if fact.rows else 1
    # The largest go straight into blocks, and the others through the log.
    size = client.random.randint(1, client.random.choice([1, 20, 20, 500, 12_000]))
    rows = [*fact.rows, (batch, size, 0)]
    if client.random.random() < 0.5:
        return await fact.change(rows, insert_batch(client, batch, size))
    await connection.execute("BEGIN")
    await insert_batch(client, batch, size)
    await connection.execute("SAVEPOINT undone")
    await insert_batch(client, batch + 1, 5)
    await connection.execute("ROLLBACK TO undone")
    await expect_rows(connection, rows, fact.query)
    await commit_or_roll_back(client, fact, rows)


async def define(client):
    connection, table, fact = client.connection, client.own.table, client.own.columns
    await connection.execute("BEGIN")
    if not fact.rows:
        await connection.execute(f"""
            CREATE TABLE {table} (id serial PRIMARY KEY, a int CHECK (a > 0));
            INSERT INTO {table} (a) SELECT generate_series(1, 1000);
            CREATE VIEW {table}_total AS SELECT sum(id) FROM {table}""")
        return await commit_or_roll_back(client, fact, [("id",), ("a",)])
    await expect_rows(connection, [(500_500,)], f"SELECT * FROM {table}_total")
    if len(fact.rows) == 2:
        await connection.execute(f"ALTER TABLE {table} ADD b int DEFAULT 7, ALTER a TYPE int8")
        return await commit_or_roll_back(client, fact, [*fact.rows, ("b",)])
    await expect_rows(connection, [(7000, 1000)], f"SELECT sum(b), max(a) FROM {table}")
    await connection.execute(f"DROP TABLE {table} CASCADE")
    await commit_or_roll_back(client, fact, [])


async def use_temporary_table(client):
    size = client.random.randint(1, 20_000)
    await client.connection.execute(f"""
        DROP TABLE IF EXISTS scratch;
        CREATE TEMP TABLE scratch AS SELECT generate_series(1, {size}) AS n""")
    tag = await client.connection.execute("DELETE FROM scratch WHERE n % 2 = 0")
    expect("the rows deleted", tag, f"DELETE {size // 2}")


async def maintain(client):
    await client.connection.execute(client.random.choice(["CHECKPOINT", "VACUUM events"]))

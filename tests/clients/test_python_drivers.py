import asyncio
import contextlib
import datetime
import decimal
import io

import asyncpg
import psycopg
import psycopg2

from harness import ClientTest, like_postgres

PARAMETERS = [None, True, 7, 2**40, 0.1, decimal.Decimal("-1.50"), "it's ä", [1, None, 3],
              ["a b", '"'], datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 4, 5, 6, 7),
              datetime.datetime(2024, 2, 29, tzinfo=datetime.timezone.utc),
              datetime.timedelta(days=-2, seconds=3)]
SELECT_PARAMETERS = "SELECT " + ", ".join(["%s"] * len(PARAMETERS))
EMPTY_COPY = "CREATE TEMP TABLE copied AS TABLE every_type LIMIT 0"


def around_reset(connection, reset):
    """What a session holds before and after it is made ready for its next user."""
    def state():
        cursor.execute("SELECT current_setting('TimeZone'), to_regclass('copied')::text,"
                       " (SELECT count(*) FROM pg_prepared_statements),"
                       " (SELECT count(*) FROM pg_cursors WHERE is_holdable)")
        return cursor.fetchone()

    connection.autocommit = True
    cursor = connection.cursor()
    cursor.execute(f"{EMPTY_COPY}; SET TimeZone = 'Asia/Tokyo'; PREPARE p AS SELECT 1;"
                   "DECLARE c CURSOR WITH HOLD FOR SELECT 1")
    before = state()
    reset()
    return before, state()


class Psycopg2(ClientTest):
    def connect(self, database):
        return self.enterContext(contextlib.closing(psycopg2.connect(database.url)))

    @like_postgres
    def test_values_and_descriptions(self, database):
        cursor = self.connect(database).cursor()
        cursor.execute(SELECT_PARAMETERS, PARAMETERS)
        parameters = cursor.fetchone()
        cursor.execute("TABLE every_type")
        row = [bytes(v) if isinstance(v, memoryview) else v for v in cursor.fetchone()]
        return parameters, row, [tuple(column) for column in cursor.description]

    @like_postgres
    def test_named_cursor(self, database):
        with self.connect(database).cursor("prices") as cursor:
            cursor.itersize = 7
            cursor.execute("SELECT price FROM trades WHERE symbol_id = ANY(%s) ORDER BY ts", [[1]])
            return cursor.fetchmany(3), list(cursor)

    @like_postgres
    def test_copy_and_rollback(self, database):
        connection = self.connect(database)
        cursor = connection.cursor()
        cursor.copy_expert("COPY symbols FROM STDIN", io.StringIO("9\tNEW\t\\N\n"))
        with self.assertRaises(psycopg2.errors.UniqueViolation) as caught:
            cursor.execute("INSERT INTO symbols VALUES (10, 'NEW')")
        connection.rollback()
        cursor.execute("TABLE symbols")
        return caught.exception.diag.message_primary, cursor.fetchall()

    @like_postgres
    def test_binary_copy(self, database):
        cursor = self.connect(database).cursor()
        cursor.execute(EMPTY_COPY)
        data = io.BytesIO()
        cursor.copy_expert("COPY every_type TO STDOUT (FORMAT binary)", data)
        cursor.copy_expert("COPY copied FROM STDIN (FORMAT binary)", io.BytesIO(data.getvalue()))
        cursor.execute("SELECT copied::text FROM copied")
        return data.getvalue(), cursor.fetchall()

    @like_postgres
    def test_reset(self, database):
        connection = self.connect(database)
        return around_reset(connection, connection.reset)


class Psycopg3(ClientTest):
    def connect(self, database):
        return self.enterContext(psycopg.connect(database.url))

    @like_postgres
    def test_values_in_text_and_binary(self, database):
        connection = self.connect(database)
        return [(connection.execute(SELECT_PARAMETERS, PARAMETERS, binary=binary).fetchall(),
                 connection.execute("TABLE every_type", binary=binary).fetchall())
                for binary in (False, True)]

    @like_postgres
    def test_named_cursor(self, database):
        with self.connect(database).cursor("prices") as cursor:
            cursor.execute("SELECT price FROM trades WHERE symbol_id = ANY(%s) ORDER BY ts", [[1]])
            cursor.scroll(5)
            return cursor.fetchmany(3), cursor.fetchall()

    @like_postgres
    def test_binary_copy(self, database):
        cursor = self.connect(database).execute(EMPTY_COPY)
        with cursor.copy("COPY every_type TO STDOUT (FORMAT binary)") as copy:
            data = b"".join(bytes(piece) for piece in copy)
        with cursor.copy("COPY copied FROM STDIN (FORMAT binary)") as copy:
            copy.write(data)
        return data, cursor.execute("TABLE copied").fetchall()

    @like_postgres
    def test_reset(self, database):
        connection = self.connect(database)
        return around_reset(connection, lambda: connection.execute("DISCARD ALL"))

    @like_postgres
    def test_pipeline_of_prepared_inserts(self, database):
        connection = self.connect(database)
        cursor = connection.execute("CREATE TEMP TABLE squares (n bigint)")
        with connection.pipeline():
            cursor.executemany("INSERT INTO squares VALUES (%s)", [[n * n] for n in range(300)])
        with contextlib.suppress(psycopg.errors.DivisionByZero), connection.transaction():
            connection.execute("DELETE FROM squares")
            connection.execute("SELECT 1 / %s", [0])
        return connection.execute("SELECT count(*), sum(n) FROM squares").fetchall()


def with_pool(observe):
    """Runs a coroutine method with a pool of one connection."""
    async def run(self, database):
        async with asyncpg.create_pool(database.url, min_size=1, max_size=1) as pool:
            return await observe(self, pool)
    return like_postgres(lambda self, database: asyncio.run(run(self, database)))


class Asyncpg(ClientTest):
    @with_pool
    async def test_values_and_array_parameters(self, pool):
        return (await pool.fetch("TABLE every_type"),
                await pool.fetch("SELECT code FROM symbols WHERE id = ANY($1)", [2, 3]),
                await pool.fetchrow("SELECT $1::numeric[], $2::date[]", [1, None], []))

    @with_pool
    async def test_inferred_parameter_types(self, pool):
        async with pool.acquire() as connection:
            statement = await connection.prepare(
                "SELECT price * $1, $2 || code FROM trades JOIN symbols ON id = symbol_id"
                " WHERE ts > $3 AND lot IN ($4, $5) LIMIT $6")
            return statement.get_parameters(), statement.get_attributes()

    @with_pool
    async def test_cursor(self, pool):
        async with pool.acquire() as connection, connection.transaction():
            cursor = await connection.cursor("SELECT price FROM trades ORDER BY ts")
            return await cursor.fetch(2), await cursor.forward(10), await cursor.fetchrow()

    @with_pool
    async def test_binary_copy(self, pool):
        async with pool.acquire() as connection:
            await connection.execute(EMPTY_COPY)
            rows = await connection.fetch("TABLE every_type")
            tag = await connection.copy_records_to_table("copied", records=rows)
            return tag, await connection.fetch("TABLE copied")

    @with_pool
    async def test_release_resets_the_session(self, pool):
        async with pool.acquire() as connection:
            await connection.execute("SET TimeZone = 'Asia/Tokyo'")
            inside = await connection.fetchval("SHOW TimeZone")
        return inside, await pool.fetchval("SHOW TimeZone")

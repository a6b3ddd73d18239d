"""A busy client, which runs random scenarios and has some of them interrupted."""

import asyncio
import collections
import random
import struct

import asyncpg

import reads
import writes

# Anything that takes longer has hung.
PATIENCE_SECONDS = 180
CANCEL_REQUEST_CODE = 80877102

# With how often each is chosen.
SCENARIOS = {
    reads.audit_accounts: 10, reads.audit_batches: 2, reads.verify_own_writes: 4,
    reads.read_repeatably: 3, reads.join_asof: 10, reads.aggregate: 8, reads.sum_the_hard_way: 3,
    reads.spill: 3, reads.use_much_memory: 0.5, reads.read_part_of_a_portal: 4,
    reads.read_part_of_a_cursor: 3, reads.execute_prepared: 4, reads.copy_out: 3,
    reads.read_system_views: 1, reads.run_away: 1,
    writes.transfer: 6, writes.append_batch: 12, writes.define: 3, writes.use_temporary_table: 2,
    writes.maintain: 0.3}

CANCELLED = (asyncpg.QueryCanceledError,)
# The internal error is how asyncpg takes a FATAL one that comes between statements.
DISCONNECTED = (asyncpg.AdminShutdownError, asyncpg.ConnectionDoesNotExistError,
                asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)


def connect(port, uses_tls=False):
    return asyncpg.connect(host="127.0.0.1", port=port, user="postgres",
                           ssl="require" if uses_tls else False, timeout=PATIENCE_SECONDS)


class Shared:
    """What the clients of one soak have in common."""

    def __init__(self, port, administrators):
        self.port = port
        self.administrators = administrators
        self.last_seconds = collections.defaultdict(lambda: 0.02)
        self.completed = collections.Counter()
        self.interrupted = collections.Counter()


class Client:
    def __init__(self, shared, number, seed):
        self.shared = shared
        self.number = number
        self.random = random.Random(f"{seed} {number}")
        self.own = writes.OwnData(number)
        self.connection = None

    async def run(self, stop):
        await self.connect()
        while not stop.is_set():
            [scenario] = self.random.choices(list(SCENARIOS), SCENARIOS.values())
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    if scenario is reads.run_away or self.random.random() < 0.25:
                        await self.play_interrupted(scenario)
                    else:
                        await self.play(scenario)
            except Exception as error:
                error.add_note(f"in {scenario.__name__}, by client {self.number}")
                raise
        await self.connection.close()

    async def connect(self):
        self.connection = await connect(self.shared.port, uses_tls=self.number % 4 == 0)

    async def verify_facts(self):
        for fact in self.own.facts:
            await fact.verify(self.connection)

    async def play(self, scenario):
        clock = asyncio.get_running_loop().time
        start = clock()
        await scenario(self)
        self.shared.last_seconds[scenario] = clock() - start
        self.shared.completed[scenario.__name__] += 1

    async def play_interrupted(self, scenario):
        """At a random moment of the time that it last took."""
        seconds = 0.3 if scenario is reads.run_away else self.shared.last_seconds[scenario]
        interrupt, errors = self.random.choice([
            (self.time_out, CANCELLED), (self.cancel_by_request, CANCELLED),
            (self.cancel_by_function, CANCELLED), (self.terminate, DISCONNECTED),
            (self.disconnect, DISCONNECTED)])
        process = self.connection.get_server_pid()
        task = await interrupt(self.play(scenario), self.random.uniform(0, seconds))
        await asyncio.wait([task])
        if isinstance(task.exception(), errors):
            self.shared.interrupted[interrupt.__name__] += 1
        else:
            task.result()
        if errors is DISCONNECTED:
            await self.replace_session(process)
        else:
            await self.reset_session()
        await self.verify_facts()

    async def time_out(self, play, delay):
        await self.connection.execute(f"SET statement_timeout = {1 + int(delay * 1000)}")
        return asyncio.create_task(play)

    async def cancel_by_request(self, play, delay):
        return await repeat_until_done(await started(play, delay), self.request_cancel)

    async def cancel_by_function(self, play, delay):
        return await repeat_until_done(await started(play, delay),
                                       lambda: self.signal("pg_cancel_backend"))

    async def terminate(self, play, delay):
        task = await started(play, delay)
        await self.signal("pg_terminate_backend")
        return task

    async def disconnect(self, play, delay):
        task = await started(play, delay)
        self.connection._transport.abort()  # asyncpg's own ways all send Terminate first
        return task

    async def request_cancel(self):
        """Not through asyncpg, which would hide how the statement ends."""
        key = self.connection._protocol.backend_pid, self.connection._protocol.backend_secret
        reader, writer = await asyncio.open_connection("127.0.0.1", self.shared.port)
        writer.write(struct.pack("!iiii", 16, CANCEL_REQUEST_CODE, *key))
        await reader.read()
        writer.close()

    async def signal(self, function):
        await self.shared.administrators.execute(
            f"SELECT {function}($1)", self.connection.get_server_pid())

    async def reset_session(self):
        while True:
            try:
                await self.connection.execute("ROLLBACK; RESET statement_timeout; CLOSE ALL")
                break
            except asyncpg.QueryCanceledError:
                continue
        if await self.connection.fetchval(
                "SELECT count(*) FROM pg_prepared_statements WHERE name = 'bid_of'"):
            await self.connection.execute("DEALLOCATE bid_of")

    async def replace_session(self, process):
        self.connection.terminate()
        await self.connect()
        while await self.connection.fetchval(
                "SELECT count(*) FROM pg_stat_activity WHERE pid = $1", process):
            await asyncio.sleep(0.01)


async def started(play, delay):
    task = asyncio.create_task(play)
    await asyncio.wait([task], timeout=delay)
    return task


async def repeat_until_done(task, cancel):
    """A cancel between two statements does nothing."""
    while not task.done():
        await cancel()
        await asyncio.wait([task], timeout=0.2)
    return task

"""What a client knows that the server must say."""

import asyncpg


class WrongAnswer(Exception):
    pass


def expect(what, found, expected):
    if found != expected:
        raise WrongAnswer(f"{what}: found {found!r:.400}, expected {expected!r:.400}")


class Fact:
    """The rows of a query over data that only one client changes."""

    def __init__(self, query, rows):
        self.query = query
        self.rows = rows
        # What the rows are instead if a commit whose answer never came took effect.
        self.doubtful_rows = None

    async def change(self, rows, commit):
        """Awaits `commit`, which is to make `rows` the answer."""
        self.doubtful_rows = rows
        try:
            await commit
        except asyncpg.PostgresError as error:
            if error.severity == "ERROR":
                self.doubtful_rows = None
            raise
        self.rows, self.doubtful_rows = rows, None

    async def verify(self, connection):
        """Also ends any doubt, so the session that raised it must have finished."""
        found = await fetch(connection, self.query)
        if found != self.doubtful_rows:
            expect(self.query, found, self.rows)
        self.rows, self.doubtful_rows = found, None


async def fetch(connection, query, *arguments):
    return [tuple(row) for row in await connection.fetch(query, *arguments)]


async def expect_rows(connection, rows, query, *arguments):
    expect(f"{query} {arguments}", await fetch(connection, query, *arguments), rows)

import contextlib

import psycopg2

from harness import ClientTest, like_postgres

LONG = "Long_" * 13
QUERIES = [
    f"SELECT 1 AS {LONG}, 2 AS {LONG[:63]}",
    f"SELECT 1 AS {'é' * 32}",
    f'SELECT 1 AS "{"a b " * 10}""{"c d " * 10}"',
    f"SELECT '{LONG}', $${LONG}$$ /* {LONG} */",
    f"SELECT /* ' */ 1 AS {LONG}, $$'$$ AS x{LONG}",
    f"SELECT E'\\'' AS {LONG}, '{'x' * 10000}'",
]


class LongNames(ClientTest):
    @like_postgres
    def test_notices_of_truncation(self, database):
        with contextlib.closing(psycopg2.connect(database.url)) as connection:
            for query in QUERIES:
                connection.cursor().execute(query)
            return connection.notices

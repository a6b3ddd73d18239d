import contextlib
import datetime
import decimal

import pyodbc

from harness import HOST, PASSWORD, ClientTest, like_postgres

pyodbc.pooling = False


def rows(cursor):
    return [tuple(row) for row in cursor]


class Odbc(ClientTest):
    def cursor(self, database, **options):
        connection = pyodbc.connect(
            driver="{PostgreSQL Unicode}", server=HOST, port=database.port, database=database.name,
            uid="postgres", pwd=PASSWORD, sslmode="prefer", commlog=0, **options)
        return self.enterContext(contextlib.closing(connection)).cursor()

    @like_postgres
    def test_catalog_functions(self, database):
        cursor = self.cursor(database)
        standard_columns = 18  # the driver's own include the table's oid
        return (rows(cursor.tables(schema="public")), rows(cursor.primaryKeys("trades")),
                rows(cursor.foreignKeys(foreignTable="trades")), rows(cursor.statistics("symbols")),
                [row[:standard_columns] for row in rows(cursor.columns("every_type"))])

    @like_postgres
    def test_values_and_parameters(self, database):
        cursor = self.cursor(database)
        query = "SELECT ts, price, ? FROM trades WHERE symbol_id = ? AND price < ? AND ts > ?"
        parameters = ["ä", 1, decimal.Decimal("9.5"), datetime.datetime(2024, 1, 1, 0, 3)]
        return rows(cursor.execute("TABLE every_type")), rows(cursor.execute(query, parameters))

    @like_postgres
    def test_an_error_undoes_only_its_statement(self, database):
        cursor = self.cursor(database)
        insert = "INSERT INTO market.quotes (symbol_id) VALUES (10 / ?)"
        cursor.execute(insert, 1)
        with self.assertRaises(pyodbc.DataError):
            cursor.execute(insert, 0)
        cursor.commit()
        cursor.execute(insert, 2)
        cursor.rollback()
        return rows(cursor.execute("SELECT symbol_id FROM market.quotes"))

    @like_postgres
    def test_declare_and_fetch(self, database):
        cursor = self.cursor(database, UseDeclareFetch=1, Fetch=7, autocommit=True)
        return rows(cursor.execute("SELECT price FROM trades WHERE symbol_id = ? ORDER BY ts", 2))

import os

from harness import PROGRAMS, ClientTest, Database, like_postgres, run

OBSERVATIONS = r"""
SHOW lc_collate;
SHOW lc_ctype;
SELECT datcollate, datctype FROM pg_database WHERE datname = current_database();
SELECT upper('é'), upper('é' COLLATE "C"), upper('é' COLLATE "C.utf8"), 'É' ILIKE 'é', 'é' ~ '\w';
"""


class Locales(ClientTest):
    def observe_new_database(self, port, options):
        server, database = Database(port, "postgres"), Database(port, f"locale_{os.getpid()}")
        server.psql(f"CREATE DATABASE {database.name} TEMPLATE template0 {options}")
        try:
            dump = run(PROGRAMS / "pg_dump", "--create", database.url).splitlines()
            creation = [line for line in dump if line.startswith("CREATE DATABASE")]
            return creation, database.psql(OBSERVATIONS)
        finally:
            server.psql(f"DROP DATABASE {database.name} WITH (FORCE)")

    @like_postgres
    def test_databases(self, database):
        return [self.observe_new_database(database.port, options)
                for options in ["", "LOCALE 'C'", "LOCALE 'POSIX'", "LOCALE 'C.utf8'",
                                "LC_CTYPE 'C'", "LC_COLLATE 'C' LC_CTYPE 'C.UTF-8'"]]

    @like_postgres
    def test_columns(self, database):
        database.psql('CREATE TABLE words (a text COLLATE "C", b text, c text COLLATE "C.utf8")')
        dump = run(PROGRAMS / "pg_dump", "--table", "words", database.url).splitlines()
        return [line for line in dump if "COLLATE" in line], database.psql(r"\d words")

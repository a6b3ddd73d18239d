import os

from harness import PROGRAMS, ClientTest, Database, like_postgres, run

OBSERVATIONS = r"""
SHOW lc_collate;
SHOW lc_ctype;
SELECT datcollate, datctype FROM pg_database WHERE datname = current_database();
SELECT upper('é'), upper('é' COLLATE "C"), upper('é' COLLATE "C.utf8"), 'É' ILIKE 'é', 'é' ~ '\w';
SELECT datlocprovider, daticulocale FROM pg_database WHERE datname = current_database();
"""

# What a database's locale decides where no collation is named.
TEXT_IN_USE = r"""
CREATE TABLE "Words" (w text, c text COLLATE "C", n name);
CREATE UNIQUE INDEX ON "Words" (upper(w));
INSERT INTO "Words" SELECT w, w, w
FROM unnest('{b,A,Zoo,äz,Af,ae,10,9,straße,STRASSE,i,İ}'::text[]) AS w ON CONFLICT DO NOTHING;
SELECT w, upper(w), w < 'B', c < 'B', n < 'B' FROM "Words" ORDER BY w;
SELECT min(w), max(w), max(c), array_agg(w ORDER BY n), array_agg(DISTINCT w) FROM "Words";
SELECT r FROM (SELECT ROW(1, w) AS r FROM "Words") AS rows ORDER BY r;
SELECT count(*) FROM "Words" AS a, "Words" AS b
WHERE b.c BETWEEN a.c AND 'b' OR b.c BETWEEN upper(a.c) AND 'Z';
SELECT w FROM "Words" WHERE upper(w) IN ('STRASSE', 'İ') ORDER BY 1;
PREPARE below (text) AS SELECT count(*) FROM "Words" WHERE w < $1;
EXECUTE below('b');
RESET ALL;
SELECT upper('ßi');
"""


class Locales(ClientTest):
    def observe_new_database(self, port, options, script=OBSERVATIONS + TEXT_IN_USE):
        server, database = Database(port, "postgres"), Database(port, f"locale_{os.getpid()}")
        server.psql(f"CREATE DATABASE {database.name} TEMPLATE template0 {options}")
        try:
            dump = run(PROGRAMS / "pg_dump", "--create", database.url).splitlines()
            creation = [line for line in dump if line.startswith("CREATE DATABASE")]
            return creation, database.psql(script)
        finally:
            server.psql(f"DROP DATABASE {database.name} WITH (FORCE)")

    @like_postgres
    def test_databases(self, database):
        return [self.observe_new_database(database.port, options)
                for options in ["", "LOCALE 'C'", "LOCALE 'POSIX'", "LOCALE 'C.utf8'",
                                "LC_CTYPE 'C'", "LC_COLLATE 'C' LC_CTYPE 'C.UTF-8'"]]

    @like_postgres
    def test_icu_databases(self, database):
        return [self.observe_new_database(
                    database.port, f"LOCALE_PROVIDER = icu LOCALE = 'C' ICU_LOCALE = '{locale}'")
                for locale in ["en-US", "sv", "tr_TR", "de-u-co-phonebk", "und-u-kn-true"]]

    def test_names_of_the_c_library(self):
        """PostgreSQL's machine may lack these locales, so its ICU gives the order."""
        order = "SELECT w FROM unnest('{b,A,Zoo,äz,a,B}'::text[]) AS w ORDER BY w"
        for name, tag in ("en_US.UTF-8", "en-US"), ("sv_SE.utf8", "sv-SE"):
            creation, rows = self.observe_new_database(self.asofdb.port, f"LOCALE '{name}'", order)
            self.assertIn(f"LOCALE_PROVIDER = libc LOCALE = '{name}'", creation[0])
            self.assertEqual(self.postgres.psql(f'{order} COLLATE "{tag}-x-icu"'), rows)

    @like_postgres
    def test_columns(self, database):
        database.psql("""
            CREATE TABLE words (a text COLLATE "C", b text, c text COLLATE "C.utf8",
                                d text[] COLLATE "de-DE-x-icu");
            CREATE INDEX ON words (a COLLATE "C", b COLLATE "und-x-icu" DESC, c COLLATE "default");
            CREATE UNIQUE INDEX ON words (b COLLATE "C" text_pattern_ops)""")
        dump = run(PROGRAMS / "pg_dump", "--table", "words", database.url).splitlines()
        return [line for line in dump if "COLLATE" in line], database.psql(r"\d words")

"""Enums, domains, ranges and generated columns survive pg_dump, and travel in binary."""

import subprocess

import psycopg
from psycopg.types.enum import EnumInfo, register_enum

from harness import HERE, PROGRAMS, TIMEOUT_SECONDS, ClientTest, Restores, like_postgres

EXPERIENCE = r"""
\set ON_ERROR_STOP off
SET TimeZone = 'UTC';
SELECT * FROM meters ORDER BY level;
SELECT * FROM urgent ORDER BY id;
BEGIN; INSERT INTO meters (id) VALUES (9) RETURNING *; ROLLBACK;
INSERT INTO meters (id, tag, level) VALUES (9, 'A', 'high'); \echo :SQLSTATE
INSERT INTO meters (id, part) VALUES (9, 1); \echo :SQLSTATE
INSERT INTO meters (id, usual) VALUES (9, 'high'); \echo :SQLSTATE
INSERT INTO meters (id, tag) VALUES (9, NULL); \echo :SQLSTATE
INSERT INTO meters (id, percent) VALUES (9, 1); \echo :SQLSTATE
SELECT attrelid::regclass, attname, format_type(atttypid, atttypmod), attgenerated, attcollation
FROM pg_attribute WHERE attrelid IN ('meters'::regclass, 'urgent'::regclass) AND attnum > 0
ORDER BY attrelid::regclass::text, attnum;
SELECT conname, convalidated, obj_description(oid, 'pg_constraint') FROM pg_constraint
WHERE contypid = 'share'::regtype ORDER BY 1;
\dT+ kinds.*
\dT+ public.*
"""
STORED = "id, tag, level, usual, sides, mac, place, read_at, valid, days, band, serials"


class UserTypes(Restores, ClientTest):
    compared = EXPERIENCE

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for database in cls.asofdb, cls.postgres:
            database.psql((HERE / "typed.sql").read_text())

    @staticmethod
    def piped(database, sql, data=b""):
        return subprocess.run([PROGRAMS / "psql", "-XAqc", sql, database.url], input=data,
                              capture_output=True, check=True, timeout=TIMEOUT_SECONDS).stdout

    @like_postgres
    def test_binary_copy(self, database):
        # An array's bytes have its element's oid, which differs between the servers.
        columns = STORED.replace("sides, ", "")
        written = self.piped(database, f"COPY meters ({columns}) TO STDOUT (FORMAT binary)")
        whole = self.piped(database, f"COPY meters ({STORED}) TO STDOUT (FORMAT binary)")
        return written, self.piped(database, f"""
            CREATE TEMP TABLE again (LIKE meters);
            COPY again ({STORED}) FROM STDIN (FORMAT binary);
            SELECT {STORED} FROM again ORDER BY id""", whole)

    @like_postgres
    def test_enum_parameters(self, database):
        with psycopg.connect(database.url) as connection:
            info = EnumInfo.fetch(connection, "kinds.level")
            register_enum(info, connection)
            high = info.enum["high"]
            return [[(level.name, count) for level, count in connection.execute(
                f"SELECT level, count(*) FROM meters WHERE level < {mark} GROUP BY 1 ORDER BY 1",
                [high], binary=mark == "%b")] for mark in ("%t", "%b")]

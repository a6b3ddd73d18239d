-- Uses what AsofDB refuses, wherever that could cost rows or open them.
CREATE ROLE reader;
CREATE FUNCTION is_small(n int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN n < 3; END';
CREATE FUNCTION twice(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN n * 2; END';
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
-- This one is restored, but cannot run.
CREATE FUNCTION wrapped(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT public.twice(n)';
CREATE FUNCTION parsed(n int) RETURNS int LANGUAGE sql IMMUTABLE RETURN twice(n);
-- A dump has one of these overloads in SQL after the refused function, and one before it.
CREATE FUNCTION admits(n int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN n < 3; END';
CREATE FUNCTION admits(n numeric) RETURNS bool LANGUAGE sql AS 'SELECT true';
CREATE FUNCTION allows(n int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN n < 3; END';
CREATE FUNCTION allows(n float8) RETURNS bool LANGUAGE sql AS 'SELECT true';

CREATE DOMAIN positive AS int NOT NULL DEFAULT twice(1) CHECK (twice(VALUE) > 0)
  CHECK (wrapped(VALUE) > 0);
CREATE TABLE with_domain (n positive, list positive[]);
CREATE TABLE with_default (n int NOT NULL DEFAULT twice(1), other int DEFAULT wrapped(1));
CREATE TABLE with_check (n int CHECK (twice(n) > 0) CHECK (wrapped(n) > 0) CHECK (parsed(n) > 0));
CREATE TABLE with_index (n int, during int4range, EXCLUDE USING gist (during WITH &&));
CREATE UNIQUE INDEX ON with_index (twice(n));
CREATE INDEX ON with_index (wrapped(n));
CREATE INDEX ON with_index (n) WHERE is_small(n);
CREATE TABLE with_trigger (n int);
CREATE TRIGGER touch BEFORE INSERT ON with_trigger FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TABLE with_generated (
  doubled positive GENERATED ALWAYS AS (twice(n)) STORED PRIMARY KEY, n int,
  is_secret bool NOT NULL GENERATED ALWAYS AS (wrapped(n) > 4) STORED,
  next int GENERATED ALWAYS AS (n + 1) STORED, note text DEFAULT 'kept',
  CHECK (is_secret IS NOT NULL));
CREATE TABLE with_key (n int) PARTITION BY LIST (is_small(n));
CREATE TABLE with_key_small PARTITION OF with_key FOR VALUES IN (true);
CREATE TABLE with_key_large PARTITION OF with_key DEFAULT;
CREATE TABLE banned (n int NOT NULL CHECK (n > 0), doubled int GENERATED ALWAYS AS (twice(n)) STORED);
CREATE TABLE banned_lately (reason text) INHERITS (banned);
CREATE TABLE banned_today () INHERITS (banned_lately);
CREATE TABLE documents (n int);

SELECT format('INSERT INTO %I (n) SELECT generate_series(1, 4)', relname) FROM pg_class
WHERE relname ~ '^(with_[a-z]+|documents)$' \gexec
INSERT INTO banned_lately VALUES (3, DEFAULT, 'spam');
INSERT INTO banned_today VALUES (4);

-- Each of these shows `reader` the rows 1 and 2 at most.
CREATE FUNCTION is_banned(n int) RETURNS bool LANGUAGE sql STABLE SECURITY DEFINER
  AS 'SELECT $1 IN (SELECT n FROM public.banned)';
CREATE VIEW shown_by_function AS SELECT n FROM documents WHERE is_small(n);
CREATE VIEW shown_by_later_overload AS SELECT n FROM documents WHERE admits(n);
CREATE VIEW shown_by_earlier_overload AS SELECT n FROM documents WHERE allows(n);
CREATE VIEW shown_by_wrapper AS SELECT n FROM documents WHERE wrapped(n) > 4 IS NOT TRUE;
CREATE VIEW shown_by_column AS SELECT n FROM with_generated WHERE is_secret IS NOT TRUE;
CREATE VIEW shown_by_parent AS SELECT n FROM documents EXCEPT SELECT n FROM banned;
CREATE VIEW shown_by_definer AS SELECT n FROM documents WHERE NOT is_banned(n);
CREATE VIEW shown_by_partitions AS
  SELECT n FROM documents WHERE n NOT IN (SELECT n FROM with_key WHERE n > 2);
CREATE MATERIALIZED VIEW shown_by_stored AS SELECT n FROM documents EXCEPT SELECT n FROM banned;
SELECT format('CREATE TABLE %I AS TABLE documents', name),
       format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', name),
       format('CREATE POLICY narrow ON %I AS %s USING (%s)', name, kind, condition),
       CASE kind WHEN 'restrictive' THEN format('CREATE POLICY wide ON %I USING (true)', name) END
FROM unnest('{permissive,restrictive}'::text[]) kind,
     (VALUES ('function', 'is_small(n)'), ('wrapper', 'wrapped(n) > 4 IS NOT TRUE'),
             ('parent', 'n NOT IN (SELECT b.n FROM banned b)'), ('definer', 'NOT is_banned(n)'),
             ('later_overload', 'admits(n)'), ('earlier_overload', 'allows(n)'),
             ('view', 'n IN (TABLE shown_by_function)'),
             ('column', 'n NOT IN (SELECT g.n FROM with_generated g WHERE is_secret)')
     ) conditions (cause, condition),
     concat_ws('_', 'shown', kind, cause) name \gexec
SELECT format('GRANT SELECT ON %I TO reader', relname) FROM pg_class WHERE relname ~ '^shown_' \gexec
GRANT SELECT ON banned, with_generated TO reader;

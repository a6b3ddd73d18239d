-- Functions and procedures of each form, and objects that depend on them.
CREATE SCHEMA lib;
CREATE FUNCTION lib.tidy(s text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE COST 2
RETURN lower(trim(s));
CREATE FUNCTION lib.total(VARIADIC v numeric[]) RETURNS numeric LANGUAGE sql
AS 'SELECT sum(e) FROM unnest(v) e';
CREATE TABLE fills (sym text CHECK (lib.tidy(sym) <> ''), n int, venue text DEFAULT lib.tidy(' X'));
CREATE UNIQUE INDEX ON fills (lib.tidy(sym), n);
INSERT INTO fills VALUES ('A', 1), ('a', 2), ('B', 3);

CREATE FUNCTION fills_of(symbol text) RETURNS SETOF fills STABLE SECURITY DEFINER
SET search_path = public, lib LANGUAGE sql
AS $$ SELECT * FROM fills WHERE tidy(sym) = symbol $$;
CREATE VIEW sizes AS SELECT f.sym, lib.total(f.n, 0.5) AS size FROM fills_of('a') f;
CREATE FUNCTION largest(n int DEFAULT 1) RETURNS TABLE (sym text, size numeric) ROWS 10
BEGIN ATOMIC SELECT * FROM sizes ORDER BY size DESC LIMIT largest.n; END;
CREATE PROCEDURE add_fill(symbol text, INOUT amount int)
BEGIN ATOMIC
  INSERT INTO fills (sym, n) VALUES (symbol, CASE WHEN amount > 0 THEN amount END);
  SELECT sum(n) FROM fills;
END;

COMMENT ON FUNCTION largest IS 'it''s sorted';
REVOKE EXECUTE ON FUNCTION fills_of FROM PUBLIC;
GRANT EXECUTE ON PROCEDURE add_fill TO pg_monitor;

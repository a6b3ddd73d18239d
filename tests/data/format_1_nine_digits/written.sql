-- What the directory holds, as the release of format 1 wrote it.
CREATE TABLE ticks (
  at timestamp(9),
  instant timestamptz(7),
  span interval(9),
  spelled text DEFAULT ('2025-01-01 00:00:00.0000007'::timestamp(9))::text,
  raw text CHECK (CAST(raw AS timestamp (8) without time zone) >= timestamp '2025-01-01 00:00:00.000001')
);
CREATE INDEX by_time ON ticks ((at::timestamp(9))) WHERE span::interval(9) > '1 second';
INSERT INTO ticks (at, instant, span)
VALUES ('9999-01-01 00:00:00.123456789', '1500-01-01 00:00:00.1234567+00', '3000000:00:00.0000007');
CREATE VIEW spellings AS SELECT
  at::timestamp(9) AS far, -- it's timestamp(9)
  TIMESTAMP /* nine /* it's */ digits */ (09) WITH TIME ZONE '2025-01-01 00:00:00.0000007+00' AS typed,
  E'it\'s timestamp(9)' AS escaped,
  '2025-01-01 00:00:00.0000007+00'::pg_catalog."timestamptz"(12) AS quoted,
  $x$it's $$ timestamp(9)$x$ AS "it's timestamp(9)",
  '0.0000007'::interval second(9) AS seconds,
  '{2025-01-01 00:00:00.0000007}'::_timestamp(9) AS list,
  'it''s interval(9)'::varchar(17) AS plain
FROM ticks;

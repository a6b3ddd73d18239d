CREATE SCHEMA market;
CREATE TABLE symbols (
  id serial PRIMARY KEY,
  code varchar(8) NOT NULL UNIQUE,
  lot integer DEFAULT 100
);
COMMENT ON TABLE symbols IS 'What is traded';
COMMENT ON COLUMN symbols.code IS 'The ticker';
CREATE TABLE trades (
  symbol_id integer REFERENCES symbols,
  ts timestamptz,
  price numeric(10, 2) NOT NULL,
  PRIMARY KEY (symbol_id, ts)
);
CREATE INDEX trades_by_price ON trades (price DESC);
CREATE TABLE market.quotes (symbol_id integer, ts timestamptz, bid double precision);
CREATE TABLE every_type (
  b boolean, i2 smallint, i4 integer, i8 bigint, f4 real, f8 double precision, n numeric, t text,
  c char(3), bytes bytea, d date, clock time, ts timestamp(3), tz timestamptz, span interval,
  u uuid, j json, jb jsonb, ints integer[], texts text[], ip inet, net cidr
);
CREATE VIEW large_trades AS SELECT ts, price FROM trades WHERE price > 90;

INSERT INTO symbols (code) VALUES ('AAA'), ('BBB');
INSERT INTO trades
SELECT n % 2 + 1, timestamptz '2024-01-01 00:00Z' + n * interval '1 minute', n + 0.25
FROM generate_series(1, 100) n;
INSERT INTO market.quotes VALUES (1, '2024-01-01 00:00Z', 1.5), (1, '2024-01-01 00:03Z', 2.5);
INSERT INTO every_type VALUES (
  true, -2, 3, 9007199254740993, 1.5, 0.1, -12345.678, E'tab\t and ä', 'ab', '\x00ff', '2024-02-29',
  '04:05:06.5', '2024-02-29 04:05:06.789', '2024-02-29 04:05:06+07', '2 days 3 seconds',
  'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"b": 1, "a": [2]}', '{"b": 1, "a": [2]}', '{1,NULL,3}',
  '{"a b",c}', '2001:db8::1/64', '10.1/16');
INSERT INTO every_type (b) VALUES (NULL);

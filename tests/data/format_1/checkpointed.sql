-- What the directory's manifest and first blocks hold. logged.sql followed, and then kill -9.
CREATE SCHEMA market;
CREATE TABLE market.trades (
  id serial PRIMARY KEY,
  ts timestamptz NOT NULL,
  day date,
  sym text CHECK (sym <> ''),
  price float8,
  ratio float8,
  amount numeric(12, 2),
  venue int2 DEFAULT 1,
  session int,
  note text,
  dropped bool
);
INSERT INTO market.trades (ts, day, sym, price, ratio, amount, session, note, dropped)
SELECT timestamptz '2024-01-02 09:30Z' + (g * 1000 + g * g % 997) * interval '1 millisecond',
       date '2024-01-02' + g * 7 % 200, (ARRAY['AAPL', 'MSFT', 'IBM', NULL])[1 + g * g % 7 % 4],
       100 + g * 37 % 1000 / 100.0, 1 / g::float8, g * 1.25, g / 200 * 1000003,
       'order number ' || g * 7919 || ' was filled in full', g % 2 = 0
FROM generate_series(1, 1000) g;
CREATE TABLE kinds (
  id int GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 10),
  trade int REFERENCES market.trades,
  l int8, r float4, n numeric, w numeric(30, 5), v varchar(4), c char(3), y bytea, tm time,
  t timestamp, iv interval, u uuid, j json, jb jsonb, a text[],
  UNIQUE NULLS NOT DISTINCT (trade)
);
INSERT INTO kinds VALUES
  (DEFAULT, 800, -9223372036854775808, 'NaN', 1.50, 1234567890123456789012345.6, 'é', 'a', '\x00ff',
   '24:00', '-infinity', '1 year 2 days -3 s', 'ffffffff-0000-0000-0000-000000000001', '{"a":  1}',
   '{"b": [1.0, null, "x"]}', '{a,NULL,""}');
INSERT INTO kinds DEFAULT VALUES;
CREATE VIEW market.volume AS SELECT sym, sum(amount) AS amount FROM market.trades GROUP BY sym;
CREATE INDEX ON market.trades (ts DESC);
COMMENT ON TABLE kinds IS 'a row of each type';
DELETE FROM market.trades WHERE id % 3 = 0;
VACUUM;
DELETE FROM market.trades WHERE id % 50 = 1;
CHECKPOINT;

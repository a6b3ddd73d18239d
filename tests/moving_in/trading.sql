-- A broker's orders, fills and quotes. Traders see their own desk, and risk sees no client's name.
CREATE ROLE broker;
CREATE ROLE trader;
CREATE ROLE ada LOGIN PASSWORD 'secret' IN ROLE trader;
CREATE ROLE "Björn" LOGIN PASSWORD 'secret' VALID UNTIL '2999-01-01' IN ROLE trader;
CREATE ROLE risk LOGIN PASSWORD 'secret';
CREATE ROLE feed LOGIN PASSWORD 'secret' IN ROLE pg_write_all_data, pg_read_server_files;
CREATE DATABASE trading OWNER broker;
ALTER ROLE risk SET work_mem = '256MB';
ALTER ROLE risk IN DATABASE trading SET enable_nestloop = off;
ALTER ROLE risk IN DATABASE trading SET search_path = market, public;

\connect trading
SET ROLE broker;
CREATE SCHEMA market;
CREATE SCHEMA "Back Office";
GRANT USAGE ON SCHEMA market TO PUBLIC;
ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO trader, risk;

CREATE TYPE side AS ENUM ('buy', 'sell');
CREATE TYPE "Order State" AS ENUM ('new', 'partly filled', 'filled', 'won''t fill');
CREATE FUNCTION market.is_isin(text) RETURNS boolean LANGUAGE sql IMMUTABLE
  AS $$ SELECT $1 ~ '^[A-Z]{2}[A-Z0-9]{9}[0-9]$' $$;
CREATE DOMAIN market.isin AS char(12) CHECK (market.is_isin(VALUE));
CREATE DOMAIN market.price AS numeric(14, 4) CHECK (VALUE > 0);
CREATE FUNCTION signed(side side, quantity bigint) RETURNS bigint LANGUAGE sql IMMUTABLE
  RETURN CASE side WHEN 'buy' THEN quantity ELSE -quantity END;
CREATE FUNCTION market.bps(a numeric, b numeric) RETURNS numeric LANGUAGE sql IMMUTABLE
  AS 'SELECT round((a - b) / b * 10000, 1)';
CREATE FUNCTION market.bps(a float8, b float8) RETURNS float8 LANGUAGE sql IMMUTABLE
  AS 'SELECT (a - b) / b * 10000';

CREATE TABLE market.venues (
  mic char(4) PRIMARY KEY, city text COLLATE "de-DE-x-icu", opens timetz, closes timetz,
  holidays daterange[], CHECK (opens < closes));
CREATE TABLE market.instruments (
  symbol text COLLATE "C" PRIMARY KEY, isin market.isin UNIQUE, venue char(4) REFERENCES market.venues,
  lots int8range NOT NULL DEFAULT '[1,10000]', terms jsonb);
CREATE INDEX ON market.instruments USING gin (terms);
CREATE TABLE market.quotes (
  symbol text COLLATE "C" NOT NULL, ts timestamp NOT NULL, bid market.price, ask market.price,
  mid numeric GENERATED ALWAYS AS ((bid + ask) / 2) STORED, CONSTRAINT not_crossed CHECK (bid <= ask)
) PARTITION BY RANGE (ts);
CREATE TABLE market.quotes_old PARTITION OF market.quotes FOR VALUES FROM (MINVALUE) TO ('2026-03-03');
CREATE TABLE market.quotes_new (
  ask market.price, bid market.price, feed text, ts timestamp NOT NULL, symbol text COLLATE "C" NOT NULL,
  mid numeric GENERATED ALWAYS AS ((bid + ask) / 2) STORED, CONSTRAINT not_crossed CHECK (bid <= ask));
ALTER TABLE market.quotes_new DROP feed, REPLICA IDENTITY FULL;
ALTER TABLE market.quotes ATTACH PARTITION market.quotes_new FOR VALUES FROM ('2026-03-03') TO ('2026-03-05');
CREATE UNIQUE INDEX ON market.quotes (symbol, ts DESC) INCLUDE (bid, ask);
CREATE UNLOGGED TABLE market.halts (symbol text COLLATE "C", during tsrange);
CREATE INDEX ON market.halts USING gist (during);

CREATE TABLE desks (who name PRIMARY KEY, desk text NOT NULL);
CREATE FUNCTION my_desk() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER SET search_path = public
  AS 'SELECT desk FROM desks WHERE who = session_user';
CREATE SEQUENCE order_numbers START 5000 INCREMENT 10;
CREATE TABLE orders (
  id bigint NOT NULL DEFAULT nextval('order_numbers'), desk text NOT NULL,
  client text COLLATE "und-x-icu", symbol text COLLATE "C" NOT NULL REFERENCES market.instruments,
  side side NOT NULL, quantity bigint NOT NULL CHECK (quantity > 0), limits numrange,
  state "Order State" NOT NULL DEFAULT 'new', PRIMARY KEY (id, desk)) PARTITION BY LIST (desk);
ALTER SEQUENCE order_numbers OWNED BY orders.id;
CREATE TABLE orders_cash PARTITION OF orders FOR VALUES IN ('cash', 'program');
CREATE TABLE orders_rest PARTITION OF orders DEFAULT;
CREATE INDEX ON orders (signed(side, quantity)) WHERE state IN ('new', 'partly filled');
CREATE TABLE fills (
  id bigserial, "order" bigint NOT NULL, desk text NOT NULL, ts timestamp NOT NULL,
  price market.price NOT NULL, quantity int NOT NULL,
  notional numeric(18, 2) GENERATED ALWAYS AS (price * quantity) STORED, PRIMARY KEY (id, ts),
  FOREIGN KEY ("order", desk) REFERENCES orders ON UPDATE CASCADE DEFERRABLE) PARTITION BY RANGE (ts);
CREATE TABLE "Back Office".settled PARTITION OF fills FOR VALUES FROM ('2026-01-01') TO ('2026-03-03');
CREATE TABLE fills_open PARTITION OF fills FOR VALUES FROM ('2026-03-03') TO (MAXVALUE);
CREATE TABLE "Back Office".journal (n int GENERATED ALWAYS AS IDENTITY, who name, entry jsonb, raw bytea);

CREATE FUNCTION market.quote_at(wanted text, moment timestamp, OUT bid numeric, OUT ask numeric) LANGUAGE sql STABLE
BEGIN ATOMIC
  SELECT q.bid, q.ask FROM market.quotes q WHERE symbol = wanted AND ts <= moment ORDER BY ts DESC LIMIT 1;
END;
CREATE FUNCTION market.listed(VARIADIC mics text[]) RETURNS SETOF text LANGUAGE sql STABLE
  AS 'SELECT symbol FROM market.instruments WHERE venue = ANY (mics) ORDER BY 1';
CREATE FUNCTION place(symbol text, side side, quantity bigint DEFAULT 100) RETURNS bigint LANGUAGE sql
  AS 'INSERT INTO orders (desk, symbol, side, quantity) VALUES (my_desk(), $1, $2, $3) RETURNING id';
CREATE PROCEDURE cancel(number bigint) LANGUAGE sql SECURITY DEFINER SET search_path = public AS $$
  UPDATE orders SET state = 'won''t fill' WHERE id = number AND desk = my_desk();
  INSERT INTO "Back Office".journal (who, entry) VALUES (session_user, jsonb_build_object('cancel', number));
$$;
REVOKE EXECUTE ON PROCEDURE cancel FROM risk;

CREATE VIEW positions WITH (security_invoker = on) AS
  SELECT o.desk, symbol, sum(signed(side, f.quantity)) AS position, sum(notional) AS turnover
  FROM orders o JOIN fills f ON (f."order", f.desk) = (o.id, o.desk) GROUP BY 1, 2;
CREATE VIEW slippage AS
  SELECT f.id, side, market.bps(f.price, CASE side WHEN 'buy' THEN q.ask ELSE q.bid END) AS bps
  FROM fills f JOIN orders o ON o.id = f."order", market.quote_at(o.symbol, f.ts) q;
CREATE VIEW market.coupons AS
  SELECT symbol, jsonb_path_query_array(terms, 'strict $.coupons[*] ? (@.rate >= 2).rate') AS rates
  FROM market.instruments WHERE terms @? '$.coupons';
CREATE MATERIALIZED VIEW market.bars AS
  SELECT symbol, date_bin('6 hours', ts, '2026-01-01') AS start, min(mid) AS low, max(mid) AS high
  FROM market.quotes GROUP BY 1, 2;
CREATE MATERIALIZED VIEW market.american AS SELECT symbol FROM market.listed('XNYS') symbol
  WITH NO DATA;

ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
ALTER TABLE fills ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_desk ON orders TO trader USING (desk = my_desk());
CREATE POLICY within_lots ON orders AS RESTRICTIVE FOR INSERT TO trader
  WITH CHECK (quantity <@ (SELECT lots FROM market.instruments i WHERE i.symbol = orders.symbol));
CREATE POLICY overview ON orders FOR SELECT TO risk USING (state > 'new');
CREATE POLICY own_desk ON fills TO trader USING (desk = (SELECT my_desk()));
CREATE POLICY large ON fills FOR SELECT TO risk, broker USING (notional > 2000);
GRANT SELECT ON ALL TABLES IN SCHEMA market TO trader, risk;
GRANT SELECT, INSERT, UPDATE (quantity, limits, desk), DELETE ON orders TO trader;
GRANT SELECT, INSERT ON fills TO trader;
GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO trader;
GRANT SELECT (id, desk, symbol, side, quantity, state) ON orders TO risk WITH GRANT OPTION;
GRANT SELECT ON fills, slippage TO risk;
GRANT SELECT ON positions TO trader, risk;

RESET ROLE;
INSERT INTO market.venues VALUES
  ('XSWX', 'Zürich', '09:00+01', '17:30+01', '{"[2026-04-03,2026-04-07)",empty}'),
  ('XNYS', 'new York', '09:30-05', '16:00-05', '{}'), ('XNSE', 'Ähmedabad', '09:15+05:30', '15:30+05:30', NULL);
INSERT INTO market.instruments VALUES
  ('NESN', 'CH0038863350', 'XSWX', DEFAULT, NULL), ('IBM', 'US4592001014', 'XNYS', '[10,500)', '{"adr": false}'),
  ('bond.30', NULL, 'XNYS', '[1000,)', '{"coupons": [{"rate": 1.5}, {"rate": 2.25}, {"rate": 3}]}');
INSERT INTO market.quotes (symbol, ts, bid, ask)
SELECT symbol, timestamp '2026-03-02' + n * interval '17 minutes 1.5 seconds', 100 + n * 37 % 101 / 16.0,
       100.25 + n * 37 % 101 / 16.0
FROM market.instruments, generate_series(0, 199) n;
INSERT INTO market.halts VALUES ('IBM', '[2026-03-02 10:00,2026-03-02 20:00)'), ('NESN', '(2026-03-03 12:00,)');
INSERT INTO desks VALUES ('ada', 'cash'), ('Björn', 'rates');
INSERT INTO orders (desk, client, symbol, side, quantity, limits, state)
SELECT (ARRAY['cash', 'rates', 'program'])[n % 3 + 1], (ARRAY['Émile', 'eve', 'Zoë', 'Eve', NULL])[n % 5 + 1],
       (ARRAY['NESN', 'IBM'])[n / 3 % 2 + 1], (enum_range(NULL::side))[n / 7 % 2 + 1], n * 10,
       numrange(99, 100 + n / 4.0), (enum_range(NULL::"Order State"))[n % 4 + 1]
FROM generate_series(1, 30) n;
INSERT INTO fills ("order", desk, ts, price, quantity)
SELECT id, desk, timestamp '2026-03-02 01:00' + (quantity * 7 + n * 200) * interval '1 minute',
       101.125 + n, quantity / 10 + n
FROM orders, generate_series(1, 3) n WHERE state <> 'new' ORDER BY id, n;
INSERT INTO "Back Office".journal (who, entry, raw) VALUES ('broker', '["opened", null]', '\x00ff5c');
REFRESH MATERIALIZED VIEW market.bars;
REFRESH MATERIALIZED VIEW market.american;

\connect trading ada
SELECT my_desk();
TABLE desks;
SELECT client, count(*), max(state) FROM orders GROUP BY 1 ORDER BY 1;
SELECT * FROM positions ORDER BY 1, 2;
SELECT * FROM slippage;
SELECT * FROM orders_rest;
SELECT * FROM "Back Office".settled;
SELECT f.id, q.* FROM fills f JOIN orders o ON o.id = "order", market.quote_at(symbol, ts) q ORDER BY 1;
SELECT f.id FROM fills f JOIN orders o ON o.id = "order" JOIN market.halts h ON h.symbol = o.symbol AND during @> ts ORDER BY 1;
SELECT count(*) FROM orders o JOIN fills f ON f."order" = o.id WHERE NOT limits @> price::numeric;
SELECT id FROM orders WHERE signed(side, quantity) < -100 AND state IN ('new', 'partly filled') ORDER BY 1;
SELECT place('IBM', 'sell');
SELECT place('IBM', 'buy', 500);
SELECT place('IBM', 'hold');
SELECT place(quantity => 7, side => 'buy', symbol => 'NESN');
CALL cancel(5020);
CALL cancel(5000);
UPDATE orders SET desk = 'rates' WHERE id = 5020;
UPDATE orders SET state = 'filled';
UPDATE orders SET quantity = quantity + 1, limits = limits * '[100,101]' WHERE id < 5060;
DELETE FROM orders WHERE id = 5020;
DELETE FROM orders WHERE state = 'new' AND id < 5200;
BEGIN;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO fills ("order", desk, ts, price, quantity) VALUES (1, 'cash', '2026-03-04', 99.99995, 3) RETURNING *;
INSERT INTO orders (id, desk, symbol, side, quantity) VALUES (1, 'cash', 'NESN', 'buy', 3);
COMMIT;
INSERT INTO fills (id, "order", desk, ts, price, quantity) VALUES (0, 1, 'cash', '2025-03-04', 1, 3);
INSERT INTO fills (id, "order", desk, ts, price, quantity) VALUES (0, 1, 'cash', '2026-03-04', 0, 3);
INSERT INTO orders (id, desk, symbol, side, quantity) VALUES (1, 'cash', 'NESN', 'buy', 4) ON CONFLICT (id, desk) DO UPDATE SET quantity = excluded.quantity RETURNING *;

\connect trading "Björn"
SELECT * FROM positions ORDER BY 1, 2;
COPY (SELECT id, client, limits, state FROM orders ORDER BY client DESC, id LIMIT 5) TO STDOUT;
MERGE INTO orders o USING (VALUES (5000, 5), (5020, 6)) v (id, more) ON o.id = v.id WHEN MATCHED THEN UPDATE SET quantity = quantity + more;
SELECT id FROM orders WHERE side = 'sell' ORDER BY id LIMIT 2 FOR UPDATE;

\connect trading risk
SELECT current_setting('enable_nestloop'), current_setting('work_mem');
SELECT client FROM orders;
SELECT o FROM orders o;
SELECT * FROM positions ORDER BY 1, 2;
SELECT side, count(*), min(bps), max(bps) FROM slippage GROUP BY 1 ORDER BY 1;
SELECT bps(101.5, 100), bps(101.5::float8, 100), pg_typeof(isin), isin FROM instruments ORDER BY symbol;
SELECT listed('XNYS', 'XSWX');
SELECT * FROM coupons;
SELECT city, opens, closes AT TIME ZONE 'UTC', holidays FROM venues ORDER BY city;
SELECT * FROM bars WHERE symbol = 'IBM' ORDER BY start LIMIT 3;
SELECT symbol, ts, mid - lag(mid) OVER (PARTITION BY symbol ORDER BY ts) FROM quotes ORDER BY ts DESC, symbol LIMIT 3;
SELECT 'US45920010'::isin;
CALL cancel(5000);
SELECT place('IBM', 'buy');
GRANT SELECT (symbol) ON orders TO feed;

\connect trading feed
COPY market.quotes (symbol, ts, bid, ask) FROM STDIN;
IBM	2026-03-02 00:00:01	99	99.5
IBM	2026-03-04 23:00	98	\N
\.
INSERT INTO market.quotes VALUES ('IBM', '2026-03-05', 1, 2);
INSERT INTO market.quotes VALUES ('IBM', '2026-03-04', 2, 1);
INSERT INTO market.quotes VALUES ('IBM', '2026-03-02', 1, 2);
SELECT count(*) FROM market.quotes;
SELECT count(symbol) FROM orders;
SELECT market.bps(1.0, 2.0);
TRUNCATE market.halts;

\connect trading postgres
UPDATE orders SET desk = 'rates' WHERE id = 5010;
SET ROLE broker;
SELECT count(*) FROM fills;
ALTER TABLE market.quotes DETACH PARTITION market.quotes_old;
ALTER TYPE side RENAME VALUE 'sell' TO 'short';
SELECT side, count(*) FROM slippage GROUP BY 1 ORDER BY 1;
CREATE FUNCTION fee(numeric) RETURNS numeric LANGUAGE sql RETURN $1 / 1000;
SELECT has_function_privilege('ada', 'fee(numeric)', 'EXECUTE'), has_function_privilege('feed', 'fee(numeric)', 'EXECUTE');
DROP FUNCTION market.quote_at;
DROP DOMAIN market.price;

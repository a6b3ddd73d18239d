-- The release with format 1 ran this in a new directory, and was killed before any checkpoint.
CREATE TABLE a (k bigint PRIMARY KEY, v text);
INSERT INTO a SELECT g, g::text FROM generate_series(1, 9000) g;
INSERT INTO a SELECT g, g::text FROM generate_series(9001, 9040) g;
DELETE FROM a WHERE k BETWEEN 21 AND 8990 OR k = 9030;
UPDATE a SET v = 'updated' WHERE k = 5;
CREATE TABLE b (k bigint, v text);
INSERT INTO b VALUES (0, 'truncated');
TRUNCATE b;
INSERT INTO b VALUES (1, NULL);
CREATE DATABASE market;
\connect market
CREATE TABLE quotes (id int PRIMARY KEY, sym text, ts bigint, bid int, UNIQUE (sym, bid));
INSERT INTO quotes VALUES (1, 'A', 0, 1), (2, 'B', 10, 2), (3, 'C', 20, 3);
INSERT INTO quotes SELECT g, chr(65 + g % 3), g / 3000 * 10, g FROM generate_series(4, 8999) g;
INSERT INTO quotes VALUES (9000, 'A', 10, 9000), (9001, 'B', 0, 9001), (9002, 'A', 10, 9002);
UPDATE quotes SET bid = -bid WHERE id IN (3, 3001);
DELETE FROM quotes WHERE id IN (9002, 8997);
ALTER TABLE quotes ADD venue text DEFAULT 'X';
INSERT INTO quotes VALUES (9003, 'C', 0, 9003, 'Y');
CREATE TABLE trades AS
SELECT sym, ts::bigint FROM unnest(ARRAY['A', 'B', 'C']) sym, generate_series(5, 25, 10) ts;
CREATE VIEW priced AS
SELECT t.sym, t.ts, q.id, q.bid, q.venue
FROM trades t ASOF JOIN quotes q ON t.sym = q.sym AND t.ts >= q.ts;

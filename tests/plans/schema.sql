-- Sizes differ enough that each plan has one clearly best join order.
CREATE TABLE t1 (c0 int, c1 int, s text, n numeric);
INSERT INTO t1 SELECT i, nullif(i % 50 - 5, 7), 'a' || i % 9, i % 4 FROM generate_series(1, 400) i;
CREATE TABLE t2 (c2 int, v int, s text, n numeric);
INSERT INTO t2 SELECT nullif(i % 40 - 5, 3), i % 7, 'a' || i % 5, i % 3 * 1.0
FROM generate_series(1, 60) i;
CREATE TABLE t3 (c3 int, w int);
INSERT INTO t3 SELECT i - 3, i % 3 FROM generate_series(1, 12) i;
CREATE TABLE t4 (c4 bigint, d date, label varchar(10));
INSERT INTO t4 SELECT i, date '2024-01-01' + i, 'a' || i FROM generate_series(1, 4) i;
CREATE TABLE item (id int PRIMARY KEY, kind int NOT NULL, name text);
INSERT INTO item SELECT i, i % 50, 'item ' || i FROM generate_series(1, 100) i;
CREATE TABLE sale (item int NOT NULL, shop int, qty int);
INSERT INTO sale SELECT i % 100 + 1, i % 12, i % 9 FROM generate_series(1, 1000) i;
CREATE TABLE history (item int, qty int);
INSERT INTO history SELECT i % 100 + 1, i % 9 FROM generate_series(1, 20000) i;
CREATE TABLE trades (sym text, ts timestamp, qty int);
INSERT INTO trades SELECT 's' || i % 3, timestamp '2024-01-01' + i * interval '7 minutes', i % 20
FROM generate_series(1, 30) i;
CREATE TABLE quotes (sym text, ts timestamp, bid int);
INSERT INTO quotes SELECT 's' || i % 3, timestamp '2024-01-01' + i * interval '2 minutes', i % 5 - 1
FROM generate_series(1, 100) i;
CREATE TABLE ticks WITH (time_column = 'ts') AS TABLE quotes;
CREATE VIEW unmatched WITH (security_barrier) AS
SELECT * FROM t1 WHERE NOT EXISTS (SELECT FROM t3 WHERE c3 = c1);
CREATE VIEW positive WITH (security_barrier) AS SELECT * FROM t1 WHERE c1 > 0;
CREATE FUNCTION doubled(a int) RETURNS int STRICT RETURN a * 2;
CREATE FUNCTION sales_in(place int) RETURNS SETOF sale LANGUAGE sql AS 'SELECT * FROM sale WHERE shop = place';

-- What only the directory's log holds.
ALTER TABLE market.trades DROP dropped, ADD source text DEFAULT 'added after the blocks';
UPDATE market.trades SET price = price + 1, source = NULL WHERE id % 100 = 2;
DELETE FROM market.trades WHERE id BETWEEN 500 AND 520;
INSERT INTO kinds (trade, l, r, n, w, v, c, y, tm, t, iv, u, j, jb, a)
SELECT 805, l, r, n, w, v, c, y, tm, t, iv, u, j, jb, a FROM kinds WHERE trade = 800;
CREATE TABLE bulk AS SELECT g FROM generate_series(1, 10000) g;
CREATE TABLE gone AS SELECT 1 AS one;
DROP TABLE gone;

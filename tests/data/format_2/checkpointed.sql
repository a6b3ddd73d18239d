-- What the directory's manifest and blocks hold. logged.sql followed, and then kill -9.
CREATE TABLE wallet (wei numeric(78, 0) PRIMARY KEY, rate numeric DEFAULT 1e50, history numeric[]);
INSERT INTO wallet
SELECT g * 1e70 + g, 1 / g::numeric(60, 50), ARRAY[g, -g * 1e40] FROM generate_series(1, 50) g;
INSERT INTO wallet VALUES (0, 1e20000, NULL);

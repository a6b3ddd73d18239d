-- A morning of made-up quotes and trades, the same in every run. Trading starts before the first
-- quote, so a few trades have no match.

INSERT INTO quotes
SELECT timestamp '2025-01-06 09:30:10' + n * interval '450.001 milliseconds',
       (ARRAY['ACME', 'BOLT', 'CRUX', 'NOVA', 'OPAL', 'ZINC'])[1 + n * n % 101 % 6],
       100 + n * 37 % 1000 * 0.01,
       100.05 + n * 37 % 1000 * 0.01
FROM generate_series(0, 19999) n;

INSERT INTO trades
SELECT timestamp '2025-01-06 09:30' + n * interval '1800.003 milliseconds',
       (ARRAY['ACME', 'BOLT', 'CRUX', 'NOVA', 'OPAL', 'ZINC'])[1 + n * n % 97 % 6],
       100 + n * 53 % 1000 * 0.01,
       100 * (1 + n % 20)
FROM generate_series(0, 4999) n;

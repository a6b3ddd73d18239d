-- One trading day of made-up quotes and trades, in time order.
CREATE TABLE quotes (ts timestamp, sym text, bid numeric(10,2), ask numeric(10,2));
INSERT INTO quotes
SELECT ts, sym, mid - 0.02, mid + 0.02
FROM (
  SELECT timestamp '2025-01-06 09:30' + n * interval '23.4 milliseconds' AS ts,
         (ARRAY['ACME', 'BOLT', 'CRUX', 'DUNE', 'ECHO'])[1 + k] AS sym,
         50 * (1 + k) + 5 * sin(n / 40000.0::float8 + k) + random() / 10 AS mid
  FROM (SELECT n, floor(random() * 5)::int AS k FROM generate_series(0, 999999) n) ticks
) mids;

CREATE TABLE trades (ts timestamp, sym text, price numeric(10,2), qty integer);
INSERT INTO trades
SELECT timestamp '2025-01-06 09:30:01' + n * interval '117 milliseconds',
       (ARRAY['ACME', 'BOLT', 'CRUX', 'DUNE', 'ECHO'])[1 + k],
       50 * (1 + k) + 5 * sin(n / 8000.0::float8 + k) + random() / 10,
       100 * (1 + floor(random() * 20))
FROM (SELECT n, floor(random() * 5)::int AS k FROM generate_series(0, 199999) n) ticks;

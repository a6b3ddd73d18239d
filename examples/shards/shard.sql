-- Run on each shard, with the range of symbols that it holds:
--   psql -h db0 -p 5433 -U postgres -v holds="sym < 'M'" -f shard.sql
--
-- Both tables are split by sym, the join's key, so every quote that a trade could match is on the
-- trade's own shard. The CHECKs refuse a row that was sent to the wrong one.

CREATE TABLE quotes (
  ts  timestamp NOT NULL,
  sym text NOT NULL CHECK (:holds),
  bid numeric(10,2),
  ask numeric(10,2)
);

CREATE TABLE trades (
  ts    timestamp NOT NULL,
  sym   text NOT NULL CHECK (:holds),
  price numeric(10,2),
  qty   integer
);

-- Coordinators cannot parse ASOF JOIN. They read this view as if it were a table.
CREATE VIEW priced_trades AS
SELECT ts, sym, t.price, t.qty, q.ts AS quoted_at, q.bid, q.ask
FROM trades t ASOF JOIN quotes q USING (sym, ts);

-- A group that has the key in it lies on one shard too. Trino hides a numeric column that has no
-- declared precision, hence the cast.
CREATE VIEW slippage AS
SELECT sym, time_bucket('1 hour', ts) AS hour, count(*) AS trades,
       avg(price - (bid + ask) / 2)::numeric(12,6) AS slippage
FROM priced_trades
GROUP BY sym, hour;

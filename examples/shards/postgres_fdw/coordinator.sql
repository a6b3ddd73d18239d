-- Run once on PostgreSQL, in a database with the locale C.UTF-8:
--   psql -v host0=db0 -v port0=5433 -v host1=db1 -v port1=5433 \
--     -v user=postgres -v password=... -f coordinator.sql

CREATE EXTENSION postgres_fdw;

-- async_capable reads the shards at the same time. The default fetch_size and batch_size would take
-- a round trip for each 100 rows read and for each row written.
CREATE SERVER shard0 FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
  host :'host0', port :'port0', dbname 'postgres',
  async_capable 'true', fetch_size '10000', batch_size '1000');
CREATE SERVER shard1 FOREIGN DATA WRAPPER postgres_fdw OPTIONS (
  host :'host1', port :'port1', dbname 'postgres',
  async_capable 'true', fetch_size '10000', batch_size '1000');

CREATE USER MAPPING FOR CURRENT_USER SERVER shard0 OPTIONS (user :'user', password :'password');
CREATE USER MAPPING FOR CURRENT_USER SERVER shard1 OPTIONS (user :'user', password :'password');

CREATE SCHEMA shard0;
CREATE SCHEMA shard1;
IMPORT FOREIGN SCHEMA public FROM SERVER shard0 INTO shard0;
IMPORT FOREIGN SCHEMA public FROM SERVER shard1 INTO shard1;

-- Each table and view of the shards becomes one partitioned table. The bounds are those of the
-- shards' CHECKs: PostgreSQL trusts them, and does not look at the rows.
CREATE TABLE quotes (LIKE shard0.quotes) PARTITION BY RANGE (sym);
ALTER TABLE quotes ATTACH PARTITION shard0.quotes FOR VALUES FROM (MINVALUE) TO ('M');
ALTER TABLE quotes ATTACH PARTITION shard1.quotes FOR VALUES FROM ('M') TO (MAXVALUE);

CREATE TABLE trades (LIKE shard0.trades) PARTITION BY RANGE (sym);
ALTER TABLE trades ATTACH PARTITION shard0.trades FOR VALUES FROM (MINVALUE) TO ('M');
ALTER TABLE trades ATTACH PARTITION shard1.trades FOR VALUES FROM ('M') TO (MAXVALUE);

CREATE TABLE priced_trades (LIKE shard0.priced_trades) PARTITION BY RANGE (sym);
ALTER TABLE priced_trades ATTACH PARTITION shard0.priced_trades FOR VALUES FROM (MINVALUE) TO ('M');
ALTER TABLE priced_trades ATTACH PARTITION shard1.priced_trades FOR VALUES FROM ('M') TO (MAXVALUE);

CREATE TABLE slippage (LIKE shard0.slippage) PARTITION BY RANGE (sym);
ALTER TABLE slippage ATTACH PARTITION shard0.slippage FOR VALUES FROM (MINVALUE) TO ('M');
ALTER TABLE slippage ATTACH PARTITION shard1.slippage FOR VALUES FROM ('M') TO (MAXVALUE);

-- Lets the shards compute groups, and joins, that have sym in their key.
ALTER DATABASE :"DBNAME" SET enable_partitionwise_aggregate = on;
ALTER DATABASE :"DBNAME" SET enable_partitionwise_join = on;
